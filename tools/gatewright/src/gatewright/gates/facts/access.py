"""The two ways to a pinned block: through the fork cache, and straight to a second endpoint."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any

import msgspec

from gatewright.core import environment
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.engines.fork import endpoints, methods
from gatewright.engines.fork.block import BlockCache
from gatewright.engines.fork.endpoints import Endpoint
from gatewright.engines.fork.link import Link
from gatewright.engines.fork.methods import Query
from gatewright.engines.fork.service import Service
from gatewright.engines.fork.shims import Reader
from gatewright.engines.fork.upstream import Declined, Tally


class Access(ABC):
    """Reads at `block`, from any thread."""

    def __init__(self, service: Service, block: int) -> None:
        self._service, self.block = service, block

    def ask(self, method: str, params: list[Any]) -> Any:
        return self._service.call(self._answer(methods.parse(method, params, self.block)))

    def reader(self, address: str) -> Reader:
        return Reader(address, self.block, self.ask)

    def code(self, address: str) -> bytes:
        return bytes.fromhex(self.ask("eth_getCode", [address, hex(self.block)])[2:])

    @abstractmethod
    def keep(self, method: str, params: list[Any], result: Any) -> None:
        """Offer an answer that was put together from smaller ones."""

    @abstractmethod
    async def _answer(self, query: Query) -> Any: ...


class Cached(Access):
    """Reads the block's store, and so passes by the shims: facts are about the real chain."""

    def __init__(self, service: Service, pin: BlockCache) -> None:
        super().__init__(service, pin.number)
        self._pin = pin

    def keep(self, method: str, params: list[Any], result: Any) -> None:
        async def put() -> None:  # the store belongs to the service's thread
            self._pin.store.put([(methods.parse(method, params, self.block).key, msgspec.json.encode(result))])

        self._service.call(put())

    async def _answer(self, query: Query) -> Any:
        return msgspec.json.decode(await self._pin.fetch(query))


class Direct(Access):
    """Has no store: an answer from the cache would confirm nothing."""

    def __init__(self, service: Service, block: int, link: Link) -> None:
        super().__init__(service, block)
        self._link, self.tally = link, Tally()

    def keep(self, method: str, params: list[Any], result: Any) -> None:
        """Nothing is kept."""

    async def _answer(self, query: Query) -> Any:
        upstream = await self._link.upstream(self.tally)
        result = await upstream.call(query.method, query.params, self.tally)
        if not methods.is_answer(query, result):
            raise Declined(f"{upstream.name} gave no usable answer to {query}.", "Use an archive endpoint.")
        return result


@contextmanager
def direct(run: Run, service: Service, chain: str, block: int, endpoint: Endpoint) -> Iterator[Direct]:
    connections = AsyncExitStack()
    try:
        yield Direct(service, block, Link(run.config.fork[chain], lambda: endpoint, connections))
    finally:
        service.call(connections.aclose())


def second_endpoint(run: Run, chain: str) -> Endpoint | None:
    """The first of the chain's confirming variables that is set."""
    variables = environment.ambient(run)
    for name in run.config.facts.confirm[chain].url_env:
        if url := variables.get(name, "").strip():
            second, first = Endpoint(name, url), endpoints.find(run, chain)
            if first and first.url.rstrip("/") == url.rstrip("/"):
                problem = f"{name} is the same endpoint as {first.source}, so it can confirm nothing."
                raise UsageError(problem, "Set it to another provider's.")
            return second
    return None
