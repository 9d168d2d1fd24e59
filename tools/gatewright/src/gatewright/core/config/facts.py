"""`[tool.gatewright.facts]`."""

from gatewright.core.config.section import Section


class Facts(Section):
    pass
