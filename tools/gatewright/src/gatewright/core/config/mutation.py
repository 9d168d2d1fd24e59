"""`[tool.gatewright.mutation]`."""

from gatewright.core.config.section import Section


class Mutation(Section):
    pass
