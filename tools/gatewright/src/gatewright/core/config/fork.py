"""`[tool.gatewright.fork.NAME]`: a table for each chain. The first is the default."""

from typing import Annotated, Literal

import msgspec

from gatewright.core.config.chain import Hook
from gatewright.core.config.section import Name, Section

# A local origin mines every block up to the pin when it starts.
HIGHEST_LOCAL_BLOCK = 1000

Address = Annotated[str, msgspec.Meta(pattern=r"^0x[0-9a-fA-F]{40}$")]
Variable = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class ShimHook(Section):
    """`hook` is `path/from/the/root.py:function`, which gives the code to serve at `address`."""

    address: Address
    hook: Annotated[str, msgspec.Meta(pattern=r"^.+\.py:\w+$")]


class ForkChain(Section):
    """With `origin`, the chain is built on this machine, and no endpoint is ever asked."""

    chain_id: Annotated[int, msgspec.Meta(ge=1)]
    block: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] | Literal["latest"] | None = None
    url_env: tuple[Variable, ...] = ()
    aliases: tuple[str, ...] = ()
    required: bool = True
    fork_url: bool = False
    addresses: dict[Name, Address] = {}
    shims: dict[Name, ShimHook] = {}
    origin: Hook | None = None
    timeout: Annotated[float, msgspec.Meta(gt=0, le=40)] = 15
    retries: Annotated[int, msgspec.Meta(ge=0, le=20)] = 6

    def __post_init__(self) -> None:
        if self.origin and not (isinstance(self.block, int) and self.block <= HIGHEST_LOCAL_BLOCK):
            raise ValueError(f"A local origin needs a `block` of at most {HIGHEST_LOCAL_BLOCK}")
        if len({shim.address.lower() for shim in self.shims.values()}) < len(self.shims):
            raise ValueError("Two shims have the same address")
