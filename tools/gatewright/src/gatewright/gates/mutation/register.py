"""`baselines/mutation.json`: what became of each mutant of a package, and why a survivor is accepted."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from gatewright.core import files
from gatewright.core.config.section import Tier
from gatewright.core.errors import UsageError
from gatewright.core.workspace import Package
from gatewright.engines import loan
from gatewright.engines.mutation.mutant import Kind, Mutant, Outcome, Test

SCHEMA = 1
FILE = "baselines/mutation.json"
SURVIVORS = ("uncaught", "equivalent", "unreachable")
_NO_REASON = re.compile(r"\W*((todo|tbd|fixme|xxx)\b.*|n/?a|none)?\W*", re.IGNORECASE | re.DOTALL)

Status = Literal["caught", "chain", "timeout", "invalid", "uncaught", "equivalent", "unreachable"]


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """`by` is a test of the register's own package, unless `package` names another."""

    id: str
    file: str
    scope: str
    kind: Kind
    change: str
    status: Status
    tier: Tier | None = None
    by: str | None = None
    package: str | None = None
    reason: str | None = None

    @property
    def survives(self) -> bool:
        return self.status in SURVIVORS

    @property
    def is_reviewed(self) -> bool:
        return self.survives and not _NO_REASON.fullmatch(self.reason or "")

    def killer(self, owner: Package) -> Test | None:
        return Test(self.package or owner.name, self.by) if self.by else None


class _Stored(msgspec.Struct, forbid_unknown_fields=True):
    schema: int
    mutants: list[Entry]


Register = dict[str, Entry]


def path(package: Package) -> Path:
    return package.path / FILE


def read(package: Package) -> Register:
    return parse(files.read_text(path(package)), package.from_root(FILE)) if path(package).exists() else {}


def parse(text: str, source: str) -> Register:
    entries = files.parse_stored(text, _Stored, source, schema=SCHEMA).mutants
    if twice := [id for id, count in Counter(entry.id for entry in entries).items() if count > 1]:
        raise UsageError(f"{source} has two entries for {twice[0]}.", "Remove one.")
    return {entry.id: entry for entry in entries}


def render(entries: Iterable[Entry]) -> str:
    """In an order that no edit to the sources changes; for the same reason it holds no line numbers."""
    return files.pretty_json(_Stored(SCHEMA, sorted(entries, key=lambda e: (e.file, e.scope, e.kind, e.id))))


def entry_for(mutant: Mutant, outcome: Outcome, before: Entry | None) -> Entry:
    """A survivor keeps the status and the reason that it had. A new one has an empty reason."""
    site = (mutant.id, mutant.source.file, mutant.scope, mutant.kind, mutant.change)
    if outcome.fate == "survived":
        kept = before if before and before.survives else Entry(*site, "uncaught")
        return Entry(*site, kept.status, reason=kept.reason or "")
    test = outcome.by[0] if outcome.by else None
    elsewhere = test.package if test and test.package != mutant.source.package.name else None
    return Entry(*site, status_of(outcome), outcome.tier, test.id if test else None, elsewhere)


def status_of(outcome: Outcome) -> Status:
    if outcome.fate == "caught":
        return "chain" if outcome.tier in loan.FOR_TIER else "caught"
    return outcome.fate if outcome.fate in ("timeout", "invalid") else "uncaught"
