"""One figure, from a baseline or from a run."""

from typing import Literal

import msgspec

# `varying` is a fuzz, table or invariant test, whose figures move with the seed and the number of cores.
Kind = Literal["test", "named", "varying"]


class Entry(msgspec.Struct, frozen=True, gc=False):
    """`owner` and `name` are a contract and a signature, or a group and a name. A skipped test has no `gas`.

    `file` is the test's, where it is known; it is part of the id if `qualified`. `figures` is what stands in
    parentheses in `.gas-snapshot`. `taken_by` is the id of the test that takes a named measurement.
    """

    kind: Kind
    owner: str
    name: str
    gas: int | None = None
    file: str = ""
    qualified: bool = False
    figures: str = ""
    taken_by: str = ""

    @property
    def short_id(self) -> str:
        return f"{self.owner}:{self.name}" if self.owner else self.name

    @property
    def id(self) -> str:
        return f"{self.file}:{self.short_id}" if self.qualified else self.short_id


def of_test(id: str, kind: Kind = "test", gas: int | None = None, figures: str = "") -> Entry:
    """From `[[path:]Contract:]name[(types)]`. Old snapshots lack the contract or the parentheses."""
    suite, _, name = id.rpartition(":")
    file, _, contract = suite.rpartition(":")
    signature = name if kind == "varying" or name.endswith(")") else f"{name}()"
    return Entry(kind, contract, signature, gas, file, bool(file), figures)
