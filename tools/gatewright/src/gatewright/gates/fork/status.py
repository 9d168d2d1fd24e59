"""`fork.status`: each chain's pin, source and caches. It asks no endpoint."""

from collections.abc import Iterator
from typing import NamedTuple

from gatewright.core.run import Run
from gatewright.engines.fork import caches, endpoints, sources
from gatewright.engines.fork.store import Identity
from gatewright.gates.verdict import Table


class Entry(NamedTuple):
    """One block of a chain. `source` names the endpoint's variable, never its URL."""

    name: str
    chain_id: int
    block: int | str | None
    role: str
    source: str
    block_hash: str | None = None
    keys: int = 0
    bytes: int = 0


def entries(run: Run) -> Iterator[Entry]:
    for name in sources.names(run):
        chain = run.config.fork[name]
        pin = Entry(name, chain.chain_id, chain.block, "pin", _source(run, name))
        cached = [
            pin._replace(
                block=cache.block,
                role=_role(cache, chain.block),
                block_hash=cache.block_hash,
                keys=store.count(),
                bytes=store.path.stat().st_size,
            )
            for store in caches.stores(caches.chain_folder(run, name))
            if (cache := store.identity)
        ]
        if not any(each.role == "pin" for each in cached):
            yield pin._replace(role="pin, no cache" if isinstance(chain.block, int) else "unpinned")
        yield from sorted(cached, key=lambda each: each.role != "pin")


def table(run: Run) -> Table:
    rows = [
        [
            *(each.name, str(each.chain_id), str("" if each.block is None else each.block), each.role),
            *((each.block_hash or "")[:10], f"{each.keys:,}", size(each.bytes), each.source),
        ]
        for each in entries(run)
    ]
    return Table("", ("chain", "id", "block", "role", "hash", "keys", "size", "endpoint"), rows)


def size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 100_000 else f"{count / 1e3:.0f} kB"


def _role(cache: Identity, pin: object) -> str:
    return "pin" if cache.block == pin else "former pin" if cache.was_pin else "named by a test"


def _source(run: Run, name: str) -> str:
    if run.config.fork[name].origin:
        return "local origin"
    found = endpoints.find(run, name)
    return found.source if found else f"not set: {', '.join(endpoints.needed(run, name)) or 'url-env'}"
