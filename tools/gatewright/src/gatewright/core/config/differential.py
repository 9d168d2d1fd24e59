"""`[tool.gatewright.differential]`."""

from typing import Annotated

import msgspec

from gatewright.core.config.section import Percent, Seconds, Section

MOST_CASES = 1_000_000

_Weight = Annotated[int, msgspec.Meta(ge=0, le=100)]


class Weights(Section):
    boundary: _Weight = 60
    extreme: _Weight = 20
    middle: _Weight = 20

    def __post_init__(self) -> None:
        if not (self.boundary or self.extreme or self.middle):
            raise ValueError("Give at least one band a weight above 0.")


class Differential(Section):
    """`sdks` gives each package its adapter. With `required = false`, a package that is gone is a named skip."""

    operations: str = "tests/differential/operations.py"
    sdks: dict[str, str] = {}
    required: bool = True
    cases: Annotated[int, msgspec.Meta(ge=1, le=MOST_CASES)] = 1_000
    fork: str | None = None
    weights: Weights = Weights()
    max_skipped_percent: Percent = 20
    timeout: Seconds = 300
