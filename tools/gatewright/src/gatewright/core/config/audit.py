"""`[tool.gatewright.audit]`."""

from gatewright.core.config.section import Section


class Audit(Section):
    pass
