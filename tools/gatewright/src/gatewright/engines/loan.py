"""Lends chains to the children of one stage: a pool of anvils, behind the fork cache if they fork."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec.structs import replace

from gatewright.core.config.section import Tier
from gatewright.core.run import Run
from gatewright.engines.report import Check, ForkUse

if TYPE_CHECKING:
    from gatewright.engines.chain.pool import Pool
    from gatewright.engines.fork.session import Session

ChainKind = Literal["local", "fork"]

FOR_TIER: dict[Tier, ChainKind] = {"integration": "local", "e2e": "local", "fork": "fork"}


class Loan(NamedTuple):
    """Ask for `faults`, `usage` and `notes` after the loan has ended, when they are final."""

    pool: Pool | None = None
    fork: Session | None = None

    @property
    def env(self) -> dict[str, str]:
        return {**(self.fork.env if self.fork else {}), **(self.pool.env if self.pool else {})}

    def faults(self) -> list[Check]:
        """A dead node or an unanswered request spoils the run, even where a test swallowed the error."""
        sources = {"fork cache": self.fork, "anvil": self.pool}
        found = [(name, text.partition("\n")) for name, each in sources.items() if each for text in each.faults()]
        return [Check("", name, "error", reason, output=log) for name, (reason, _, log) in found]

    def with_faults(self, checks: Iterable[Check]) -> list[Check]:
        """The faults, then `checks`. A test whose chain gave way has not failed: it could not run."""
        faults = self.faults()
        return faults + [
            replace(c, outcome="error", rerun="") if faults and c.outcome == "failed" else c for c in checks
        ]

    def usage(self) -> list[ForkUse]:
        return self.fork.usage() if self.fork else []

    def notes(self) -> list[str]:
        return self.fork.notes() if self.fork else []


@contextmanager
def chains(run: Run, kind: ChainKind | None) -> Iterator[Loan]:
    if kind is None:
        yield Loan()
        return
    from gatewright.engines.chain import pool

    with ExitStack() as stack:
        fork = None
        if kind == "fork":
            from gatewright.engines.fork import session

            # A copy of the tree forks the real tree's chain, through the real tree's cache.
            fork = stack.enter_context(session.serve(run.origin.within(run.stage, run.lane) if run.origin else run))
        yield Loan(stack.enter_context(pool.serve(run, fork)), fork)
