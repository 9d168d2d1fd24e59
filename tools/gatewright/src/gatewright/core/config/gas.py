"""`[tool.gatewright.gas]`."""

from typing import Annotated

import msgspec

from gatewright.core.config.section import Section

_Increase = Annotated[float, msgspec.Meta(ge=0, le=1_000_000)]


class Gas(Section):
    """Keys of `limits` and `budgets` are `group:name` or `Contract:test()`, where `*` stands for any text."""

    max_increase_percent: _Increase = 5
    limits: dict[str, _Increase] = {}
    budgets: dict[str, Annotated[int, msgspec.Meta(ge=0)]] = {}
    tests: bool = True
    fork: bool = False
    exclude_packages: tuple[str, ...] = ()
