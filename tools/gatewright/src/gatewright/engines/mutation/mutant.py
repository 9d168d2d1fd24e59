"""A planted fault, and what became of it."""

import difflib
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gatewright.core.config.section import Tier
from gatewright.core.workspace import Package
from gatewright.engines.tier_rules import Runner

Kind = Literal[
    "comparison", "condition", "logic", "arithmetic", "rounding", "guard", "modifier", "error", "constant", "defect"
]
Fate = Literal["caught", "timeout", "survived", "invalid", "error"]


class Edit(NamedTuple):
    """Offsets count characters of the text that `files.read_text` gives."""

    start: int
    end: int
    text: str

    def applied(self, source: str, start: int = 0, end: int | None = None) -> str:
        """`source[start:end]` with this edit made."""
        return source[start : self.start] + self.text + source[self.end : end]


@dataclass(frozen=True, eq=False)
class Source:
    """`file` is relative to the package; `runner` runs the tests of its language."""

    package: Package
    file: str
    runner: Runner
    text: str = field(repr=False)

    @property
    def path(self) -> str:
        return self.package.from_root(self.file)


@dataclass(frozen=True, eq=False)
class Mutant:
    """`change` says in one line what `edit` does."""

    id: str
    source: Source
    line: int
    scope: str
    kind: Kind
    change: str
    edit: Edit

    @property
    def text(self) -> str:
        """The whole file with the fault in it."""
        return self.edit.applied(self.source.text)

    @property
    def edits(self) -> dict[Source, str]:
        return {self.source: self.text}

    def diff(self) -> str:
        path, before, after = self.source.path, self.source.text.split("\n"), self.text.split("\n")
        return "\n".join(difflib.unified_diff(before, after, f"a/{path}", f"b/{path}", lineterm="", n=2))


class Test(NamedTuple):
    """`id` is the runner's own, and starts with the test's file, relative to its package."""

    package: str
    id: str

    @property
    def file(self) -> str:
        return self.id.partition(" > ")[0].partition(":")[0]


class Outcome(NamedTuple):
    """`by` are the tests that failed, the best witness first. `cited` says that it cites the defect's id."""

    fate: Fate
    tier: Tier | None = None
    by: tuple[Test, ...] = ()
    engine: Literal["plain", "fast"] = "plain"
    reason: str = ""
    output: str = ""
    cited: bool = False
