"""`[tool.gatewright.coverage]`."""

from typing import Annotated, Literal

import msgspec

from gatewright.core.config.section import Percent, Section

Counted = Literal["unit", "invariant", "integration", "fork", "e2e"]


class FixedFloors(Section):
    """The least percentages for one path or contract. No update moves them."""

    lines: Percent | None = None
    branches: Percent | None = None
    functions: Percent | None = None
    statements: Percent | None = None

    def __post_init__(self) -> None:
        if all(value is None for value in msgspec.structs.astuple(self)):
            raise ValueError("Give a floor for lines, branches, functions or statements")


class Coverage(Section):
    """`exclude` takes files out of the scope; `include` brings back files that the defaults leave out."""

    tiers: Annotated[tuple[Counted, ...], msgspec.Meta(min_length=1)] = ("unit", "integration", "fork")
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    round_to: Annotated[float, msgspec.Meta(ge=0.01, le=10)] = 0.1
    seed: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] = 1
    threads: Annotated[int, msgspec.Meta(ge=1, le=256)] = 1
    ir_minimum: bool | tuple[str, ...] = False
    paths: dict[str, FixedFloors] = {}
    contracts: dict[str, FixedFloors] = {}

    def uses_ir(self, package: str) -> bool:
        return self.ir_minimum if isinstance(self.ir_minimum, bool) else package in self.ir_minimum
