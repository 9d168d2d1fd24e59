"""One block of one chain: answers from its store, and fills the store from the endpoint."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from gatewright.core.errors import CouldNotRun, GatewrightError
from gatewright.engines.fork import methods
from gatewright.engines.fork.flights import Flights
from gatewright.engines.fork.journal import Journal
from gatewright.engines.fork.link import Link
from gatewright.engines.fork.methods import Query, RpcError
from gatewright.engines.fork.store import Identity, Store
from gatewright.engines.fork.upstream import Declined, Tally, Upstream

NULL = b"null"


def header_query(number: int, pin: int) -> Query:
    return methods.parse("eth_getBlockByNumber", [hex(number), False], pin)


class BlockCache:
    """`expected` is the identity that the store must have; its hash is empty until something tells it."""

    def __init__(self, folder: Path, expected: Identity, link: Link, journal: Journal) -> None:
        self.number, self.tally, self.hits = expected.block, Tally(), 0
        self.shims: dict[str, str] = {}
        self.store = Store(folder, journal.note)
        self._expected, self._link, self._flights = expected, link, Flights()
        if self.store.identity and self.store.identity.origin != expected.origin:
            self.store.discard("is not from the origin that is configured now")

    @property
    def hash(self) -> str | None:
        return (self.store.identity or self._expected).block_hash or None

    def stored(self, query: Query) -> bytes | None:
        if (value := self.store.get(query.key)) is not None:
            self.hits += 1
        return value

    async def fetch(self, query: Query) -> bytes:
        """Ask the endpoint, or wait for whoever is asking it the same already."""
        self.hits += query.key in self._flights
        return await self._flights.join(query.key, lambda: self._fetch(query))

    async def fetch_many(self, queries: Sequence[Query]) -> list[tuple[Query, BaseException]]:
        """Fetch in batches those that are neither stored nor on their way. Returns the ones that failed."""
        upstream = await self.verified()
        unique = {query.key: query for query in queries if query.key not in self._flights}
        wanted = [query for key, query in unique.items() if self.store.get(key) is None]
        batch = asyncio.ensure_future(self._fetch_batch(upstream, wanted))

        async def part(index: int) -> bytes:
            if isinstance(outcome := (await batch)[index], Exception):
                raise outcome
            return outcome

        parts = [self._flights.start(each.key, lambda i=i: part(i)) for i, each in enumerate(wanted)]  # type: ignore[misc]
        await batch
        outcomes = await asyncio.gather(*parts, return_exceptions=True)
        return [(query, got) for query, got in zip(wanted, outcomes, strict=True) if not isinstance(got, bytes)]

    async def verified(self) -> Upstream:
        """The client, once the endpoint has shown the chain and the block that the store is of."""
        header = await self._link.header(self.number, self.tally)
        upstream = await self._link.upstream(self.tally)
        live = header["hash"].lower()
        fresh = self.store.identity is None and self.hash in (None, live)
        if fresh:
            self.store.create(msgspec.structs.replace(self._expected, block_hash=live))
        if self.hash != live:
            raise CouldNotRun(
                f"{upstream.name} has {live} as block {self.number}, but the cache has {self.hash}.",
                "If the endpoint is right, as after a reorganisation, run `invoke fork.prune --all`.",
            )
        if fresh:
            self.store.put([(header_query(self.number, self.number).key, msgspec.json.encode(header))])
        return upstream

    async def _fetch(self, query: Query) -> bytes:
        upstream = await self.verified()
        if query.newest > self.number:  # else an endpoint that is behind could answer with a part
            await self._link.header(query.newest, self.tally)
        if query.method == "eth_getBlockByNumber" and query.params[1:] == [False]:
            result = await self._link.header(query.newest, self.tally)
        else:
            result = await upstream.call(query.method, query.params, self.tally)
        if isinstance(outcome := self._keep(upstream, [query], [result])[0], Exception):
            raise outcome
        return outcome

    async def _fetch_batch(self, upstream: Upstream, queries: Sequence[Query]) -> list[bytes | Exception]:
        if (newest := max((query.newest for query in queries), default=0)) > self.number:
            await self._link.header(newest, self.tally)
        results = await upstream.many([(query.method, query.params) for query in queries], self.tally)
        return self._keep(upstream, queries, results)

    def _keep(self, upstream: Upstream, queries: Sequence[Query], results: list[Any]) -> list[bytes | Exception]:
        """Store the results that are answers, and final."""
        outcomes = [_outcome(upstream, *pair) for pair in zip(queries, results, strict=True)]
        self.store.put(
            (query.key, outcome)
            for query, result, outcome in zip(queries, results, outcomes, strict=True)
            if isinstance(outcome, bytes) and methods.is_final(query, result)
        )
        return outcomes


def _outcome(upstream: Upstream, query: Query, result: Any) -> bytes | Exception:
    if isinstance(result, (GatewrightError, RpcError)):
        return result
    if methods.is_answer(query, result):
        return msgspec.json.encode(result)
    gave = "null" if result is None else "a malformed value"
    return Declined(f"{upstream.name} gave {gave} for {query.method}.", "Use an archive endpoint.")
