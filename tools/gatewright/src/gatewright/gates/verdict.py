"""What a gate decided. The terminal, Markdown, JUnit and the receipt are renderings of this one value."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import msgspec

from gatewright.core.errors import GatewrightError
from gatewright.engines.report import Check, ForkUse, NotRun

Outcome = Literal["passed", "failed", "skipped", "error", "interrupted"]


class Table(msgspec.Struct, frozen=True):
    """Plain text in rows, most important first: renderers escape it, and cut long tables at the end."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


class Skip(msgspec.Struct, frozen=True):
    """Why the plan foresees that a stage has nothing to do.

    `absent` means that the repository has nothing of the kind: a failure when the stage is asked for by
    name or is required. Other skips (no change, an empty shard, an optional fork) always exit with 0.
    """

    reason: str
    absent: bool = False


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    """`details` goes into the receipt; `tables` and `notes` are for the reader; `output` is a tool's text."""

    outcome: Outcome
    reason: str | None = None
    checks: Sequence[Check] = ()
    not_run: Sequence[NotRun] = ()
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    fork: Sequence[ForkUse] = ()
    details: dict[str, Any] = {}
    complete: bool = True
    output: str = ""
    usage_error: bool = False
    # Set by a suite with a minimum pass rate, the one case in which a verdict passes with failed checks.
    tolerates_failures: bool = False

    @classmethod
    def of(cls, checks: Iterable[Check], *, noun: str = "check", **fields: Any) -> "Verdict":
        """Passed only if some check passed and none failed or could not run."""
        checks = list(checks)
        outcome, reason = _decide(checks, noun)
        return cls(outcome=outcome, reason=reason, checks=checks, **fields)

    @classmethod
    def of_error(cls, error: GatewrightError) -> "Verdict":
        outcome: Outcome = "failed" if error.exit_code == 1 else "error"
        return cls(outcome=outcome, reason=str(error), output=error.output, usage_error=error.exit_code == 2)

    @property
    def counts(self) -> dict[str, int]:
        return count(self.checks)

    @property
    def exit_code(self) -> int:
        codes = {"passed": 0, "skipped": 0, "failed": 1, "error": 3, "interrupted": 130}
        return 2 if self.usage_error else codes[self.outcome]


def count(checks: Iterable[Check]) -> dict[str, int]:
    seen = Counter(check.outcome for check in checks)
    return {"passed": seen["passed"], "failed": seen["failed"] + seen["error"], "skipped": seen["skipped"]}


def summary(counts: dict[str, int]) -> str:
    """Such as `12 passed, 1 skipped`."""
    return ", ".join(f"{number:,} {word}" for word, number in counts.items() if number) or "nothing ran"


def listing(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _decide(checks: Sequence[Check], noun: str) -> tuple[Outcome, str | None]:
    counts = count(checks)
    if broken := next((check for check in checks if check.outcome == "error"), None):
        return "error", f"{broken.package}: {broken.reason or broken.id}".removeprefix(": ")
    if counts["failed"]:
        return "failed", f"{counts['failed']:,} of {plural(len(checks), noun)} failed."
    if not counts["passed"]:
        return "failed", f"Every {noun} was skipped." if checks else f"No {noun} ran."
    return "passed", None
