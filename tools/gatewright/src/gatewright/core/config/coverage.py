"""`[tool.gatewright.coverage]`."""

from gatewright.core.config.section import Section


class Coverage(Section):
    pass
