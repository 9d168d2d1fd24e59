"""The one shape that every runner and every gate reports in."""

from collections.abc import Iterable
from typing import Any, Literal

import msgspec

from gatewright.core.errors import GatewrightError

CheckOutcome = Literal["passed", "failed", "skipped", "error"]
_COUNTS = ("upstream_calls", "cache_hits", "retries")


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


def summed(uses: Iterable[ForkUse]) -> list[ForkUse]:
    """One entry for each block, where a stage has served the cache several times."""
    totals: dict[tuple[str, int], ForkUse] = {}
    for use in uses:
        if before := totals.get((use.name, use.block)):
            counts = {key: getattr(before, key) + getattr(use, key) for key in _COUNTS}
            known = {"block_hash": use.block_hash or before.block_hash, "shims": before.shims | use.shims}
            use = msgspec.structs.replace(use, **counts, **known)
        totals[use.name, use.block] = use
    return list(totals.values())
