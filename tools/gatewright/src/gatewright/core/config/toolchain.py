"""`[tool.gatewright.toolchain]`."""

from gatewright.core.config.section import Section


class Toolchain(Section):
    foundry: str = "1.7.1"
