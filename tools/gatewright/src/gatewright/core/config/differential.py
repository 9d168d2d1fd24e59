"""`[tool.gatewright.differential]`."""

from gatewright.core.config.section import Section


class Differential(Section):
    pass
