"""What the fast engines share. They can only catch: a mutant that passes them has yet to be judged."""

from collections.abc import Iterable
from typing import Protocol

from gatewright.engines.mutation.mutant import Mutant


class Unsure(Exception):
    """A fast engine hung or crashed, or the unmutated code did not pass in it."""


class Engine(Protocol):
    """One worker's way to run one job's tests without compiling or loading everything again."""

    def takes(self, mutant: Mutant) -> bool: ...

    def killer(self, mutant: Mutant, test: str | None) -> str | None:
        """A test that fails with the mutant and passes without it: `test`, or any if that is None."""

    def close(self) -> None: ...


def catch(engine: Engine, mutant: Mutant, likely: Iterable[str]) -> str | None:
    """Try the `likely` tests one by one, then all. It may raise `Unsure`."""
    if not engine.takes(mutant):
        return None
    return next(filter(None, (engine.killer(mutant, test) for test in (*dict.fromkeys(likely), None))), None)
