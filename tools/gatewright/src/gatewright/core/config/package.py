"""`[tool.gatewright.package]`."""

from gatewright.core.config.section import Section


class PackageGate(Section):
    pass
