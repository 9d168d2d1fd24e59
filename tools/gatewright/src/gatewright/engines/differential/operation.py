"""What a project writes to describe an operation."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import get_args

from gatewright.engines.differential.records import Kind
from gatewright.engines.differential.world import Executed, World

Case = Mapping[str, int]
"""One value for each of the operation's inputs."""


class Skip(Exception):
    """Raise it where a case cannot be set up. It is counted, and too many fail the run."""


class Refused(Exception):
    """Raise it in `execute` for a revert that came through `world.url`, which the harness cannot see."""


@dataclass(frozen=True)
class Amount:
    """A whole number from `least` to `most`. Ordinary values lie in `middle`; behaviour changes at `boundaries`."""

    middle: tuple[int, int]
    boundaries: Mapping[str, int] = field(default_factory=dict)
    least: int = 0
    most: int = 2**256 - 1

    def __post_init__(self) -> None:
        if not all(type(each) is int for each in (*self.middle, *self.boundaries.values(), self.least, self.most)):
            raise TypeError(f"An Amount takes only whole numbers: {self}.")
        if not self.least <= self.middle[0] <= self.middle[1] <= self.most:
            raise ValueError(f"`middle` must be (low, high), within `least` and `most`: {self}.")
        if outside := [name for name, value in self.boundaries.items() if not self.least <= value <= self.most]:
            raise ValueError(f"The boundary `{outside[0]}` is not within `least` and `most`: {self}.")


@dataclass(frozen=True)
class Mode:
    """A state of the protocol. `enter` runs after the scene; a case counts only where `holds` is true."""

    name: str
    enter: Callable[[World], object] | None = None
    _: KW_ONLY
    holds: Callable[[World], bool] | None = None
    weight: int = 1
    required: bool = True

    def __post_init__(self) -> None:
        if type(self.weight) is not int or not 1 <= self.weight <= 100:
            raise ValueError(f"The weight of the mode `{self.name}` must be a whole number from 1 to 100.")


@dataclass(frozen=True)
class Known:
    """A mismatch that is accepted for now. `example` must keep showing it; `when` covers more cases of its mode."""

    kind: Kind
    reason: str
    _: KW_ONLY
    example: Case
    mode: str | None = None
    sdk: str | None = None
    when: Callable[[Case], bool] | None = None

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise ValueError(f"`{self.kind}` is none of {', '.join(get_args(Kind))}.")
        if not self.reason.strip():
            raise ValueError("A known mismatch needs a reason.")
        if not all(type(each) is int for each in self.example.values()):
            raise TypeError(f"The `example` of a known mismatch takes only whole numbers: {self.example}.")


@dataclass(frozen=True)
class Preview:
    """What an SDK says will happen. `reason` is only shown."""

    viable: bool
    numbers: Mapping[str, int] = field(default_factory=dict)
    reason: object = ""


class Operation(ABC):
    """The chain's side of an operation. Each SDK's adapter has the `preview` and `execute` for it."""

    modes: Sequence[Mode] = (Mode("normal"),)
    """The first is the plainest: shrinking tries it, and `gas.variance` uses it."""
    known: Sequence[Known] = ()
    tolerance: Mapping[str, int] = {}
    """How far each previewed number may be from the chain's. By default, not at all."""
    sdks: Sequence[str] = ()
    """The packages that offer this operation. By default, all."""

    def scene(self, world: World) -> None:  # noqa: B027 - optional
        """Set up what all cases share. It runs once for each mode, not for each case."""

    @abstractmethod
    def inputs(self, world: World) -> Mapping[str, Amount]:
        """What a case is made of. Read boundaries from the contracts, never from an SDK."""

    def arrange(self, world: World, case: Case) -> None:  # noqa: B027 - optional
        """Set up what depends on the case, such as the time."""

    @abstractmethod
    def numbers(self, world: World, case: Case, done: Executed) -> Mapping[str, int]:
        """What really happened, under the names that the previews use."""
