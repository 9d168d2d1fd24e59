"""The one shape that every runner and every gate reports in."""

from typing import Any, Literal

import msgspec

from gatewright.core.errors import GatewrightError

CheckOutcome = Literal["passed", "failed", "skipped", "error"]


class Check(msgspec.Struct, frozen=True, omit_defaults=True):
    """One test, or one row of a gate. `error` means that it could not run.

    `reason` is Gatewright's own sentence, and goes into the receipt with `data`. `output` is the tool's
    text, and does not. `file` is a path in the repository; `rerun` is a command for a shell.
    """

    package: str
    id: str
    outcome: CheckOutcome
    reason: str = ""
    file: str = ""
    line: int | None = None
    seconds: float | None = None
    data: dict[str, Any] | None = None
    output: str = ""
    rerun: str = ""

    @classmethod
    def of_error(cls, package: str, id: str, error: GatewrightError) -> "Check":
        """A check for work that raised, so that one package's trouble does not hide the others' results."""
        outcome: CheckOutcome = "failed" if error.exit_code == 1 else "error"
        return cls(package, id, outcome, str(error), output=error.output)

    @property
    def bad(self) -> bool:
        return self.outcome in ("failed", "error")


class NotRun(msgspec.Struct, frozen=True):
    id: str
    reason: str


class ForkUse(msgspec.Struct, frozen=True, kw_only=True):
    """What a run read from one block of one chain."""

    name: str
    chain_id: int
    block: int
    block_hash: str | None
    origin: Literal["rpc", "local"]
    upstream_calls: int
    cache_hits: int
    pinned: bool = True
    retries: int = 0
    shims: dict[str, str] = {}
