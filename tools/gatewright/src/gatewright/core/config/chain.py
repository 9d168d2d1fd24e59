"""`[tool.gatewright.chain]`."""

from gatewright.core.config.section import Section


class Chain(Section):
    pass
