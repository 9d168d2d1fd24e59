"""`[tool.gatewright.fork.NAME]`: a table for each chain. The first is the default."""

from gatewright.core.config.section import Section


class ForkChain(Section):
    chain_id: int
    block: int | None = None
    url_env: tuple[str, ...] = ()
    required: bool = True
