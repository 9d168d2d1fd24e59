"""`[tool.gatewright.contracts]`."""

from gatewright.core.config.section import Section


class Contracts(Section):
    pass
