"""`[tool.gatewright.toolchain]`."""

from typing import Annotated

import msgspec

from gatewright.core.config.section import Section


class Toolchain(Section):
    foundry: Annotated[str, msgspec.Meta(pattern=r"^[0-9]+\.[0-9]+\.[0-9]+$")] = "1.7.1"
    node: str | None = None
    downloads: bool = True
    conda_channel: str = "https://conda.anaconda.org/conda-forge"
    solc_mirror: str = "https://binaries.soliditylang.org"
