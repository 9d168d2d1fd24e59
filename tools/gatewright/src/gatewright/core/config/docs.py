"""`[tool.gatewright.docs]`."""

from gatewright.core.config.section import Section


class Docs(Section):
    pass
