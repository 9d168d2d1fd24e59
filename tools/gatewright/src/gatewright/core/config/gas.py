"""`[tool.gatewright.gas]`."""

from gatewright.core.config.section import Section


class Gas(Section):
    pass
