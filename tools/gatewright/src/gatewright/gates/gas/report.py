"""Gathers the packages' findings into one verdict: a table with the worst first, notes, and the receipt's details."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.catalogue import catalogue
from gatewright.engines.report import Check, ForkUse, NotRun
from gatewright.gates.gas import compare, judge, subjects
from gatewright.gates.gas.compare import Change
from gatewright.gates.gas.policy import Policy
from gatewright.gates.gas.settings import Settings
from gatewright.gates.verdict import Table, Verdict, listing, plural

_ORDER = ("over limit", "over budget", "vanished", "now skipped", "higher", "new", "lower", "same")


class Report:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.checks: list[Check] = []
        self.notes: list[str] = []
        self.tables: list[Table] = []
        self.fork: list[ForkUse] = []
        self.not_run = subjects.left_out(run)
        self.complete = True
        self.usage_error = False
        self._rows: list[Check] = []
        self._ungated: list[str] = []
        self._settings: dict[str, Settings] = {}
        self._several = len(run.workspace.of_kind("forge")) > 1

    def fail(self, package: Package, id: str, reason: str) -> None:
        self.checks.append(Check(package.name, id, "failed", reason))

    def note(self, package: Package, text: str) -> None:
        self.notes.append(f"{package.name}: {text}" if self._several else text)

    def add(self, package: Package, changes: Sequence[Change], settings: Settings, policy: Policy | None) -> None:
        self._settings[package.name] = settings
        self._rows += _located(self.run, package, changes, judge.checks(package.name, changes, policy))
        for change in changes:
            if change.status == "not gated" or (change.status == "kept" and change.entry.kind == "varying"):
                self._ungated.append(self._label(package.name, change.entry.id))
            elif change.status in ("kept", "skipped"):
                reason = f"{change.reason}; kept in the baseline" if change.reason else "skipped"
                self.not_run.append(NotRun(self._label(package.name, change.entry.id), reason))
        if guessed := compare.guessed(changes):
            self.note(
                package,
                f"Contracts share a name, so these rows were matched by size: {listing(guessed)}. "
                "`invoke gas.update` records their files.",
            )

    def verdict(self, title: str, **details: Any) -> Verdict:
        moved = sorted((row for row in self._rows if _figures(row)["status"] != "same"), key=_severity)
        statuses = Counter(_figures(row)["status"] for row in self._rows)
        counts = {status: statuses[status] for status in _ORDER if statuses[status]}
        return Verdict.of(
            [*self.checks, *moved, *(row for row in self._rows if _figures(row)["status"] == "same")],
            not_run=self.not_run,
            tables=[*([self._table(title, moved)] if moved else []), *self.tables],
            notes=[*self._summary(counts), *self.notes],
            fork=self.fork,
            complete=self.complete,
            usage_error=self.usage_error,
            details={
                **details,
                "entries": counts,
                "changes": [{"package": row.package, "id": row.id, **_figures(row)} for row in moved],
                "not_gated": sorted(self._ungated),
                "settings": self._settings,
            },
        )

    def _summary(self, counts: dict[str, int]) -> Iterator[str]:
        if counts:
            yield f"Entries: {', '.join(f'{number:,} {status}' for status, number in counts.items())}."
        if self._ungated:
            yield f"Not gated (fuzz, table or invariant): {plural(len(self._ungated), 'test')}, listed in the receipt."

    def _table(self, title: str, moved: Sequence[Check]) -> Table:
        rows = [[self._label(row.package, row.id), *_cells(**_figures(row))] for row in moved]
        return Table(title, ("entry", "before", "after", "gas", "change", "status"), rows)

    def _label(self, package: str, id: str) -> str:
        return f"{package}:{id}" if self._several else id


def _located(run: Run, package: Package, changes: Sequence[Change], checks: Iterator[Check]) -> Iterator[Check]:
    """Point each failure at its test, so that CI can annotate the line."""
    entries = {each.entry.id: each.entry for each in changes if each.after is not None and each.entry.file}
    lines = catalogue(run, package).lines
    for check in checks:
        if check.bad and (entry := entries.get(check.id)):
            contract, signature = (entry.taken_by or entry.id).split(":")[-2:]
            line = lines.get((f"{entry.file}:{contract}", signature.partition("(")[0]))
            check = replace(check, file=package.from_root(entry.file), line=line)
        yield check


def _figures(row: Check) -> dict[str, Any]:
    return row.data or {}


def _severity(row: Check) -> tuple[int, float, str, str]:
    figures = _figures(row)
    return _ORDER.index(figures["status"]), -judge.rise(figures["before"], figures["after"]), row.package, row.id


def _cells(status: str, before: int | None, after: int | None, **_: object) -> list[str]:
    sides = ["" if gas is None else f"{gas:,}" for gas in (before, after)]
    if before is None or after is None:
        return [*sides, "", "", status]
    return [*sides, f"{after - before:+,}", judge.percent(before, after), status]
