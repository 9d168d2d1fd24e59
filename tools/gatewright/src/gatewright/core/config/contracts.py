"""`[tool.gatewright.contracts]`. Contracts are named as `[package:][path:]Contract`."""

from typing import Annotated

import msgspec

from gatewright.core.config.section import Section

_Bytes = Annotated[int, msgspec.Meta(ge=1)]


class SizeLimits(Section):
    max_runtime_size: _Bytes | None = None
    max_initcode_size: _Bytes | None = None


class Contracts(Section):
    max_runtime_size: _Bytes = 24_576  # EIP-170
    max_initcode_size: _Bytes = 49_152  # EIP-3860
    limits: dict[str, SizeLimits] = {}
    exclude: tuple[str, ...] = ("*.t.sol", "*.s.sol", "test/", "tests/", "script/", "mock/", "mocks/")
    upgradeable: tuple[str, ...] = ()
    upgrades_from: dict[str, str] = {}
