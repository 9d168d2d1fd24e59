"""One block of one chain: answers from its store, and fills the store from the endpoint."""

import asyncio
from collections.abc import Awaitable, Sequence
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

Outcomes = dict[str, bytes | Exception]


def header_query(number: int, pin: int) -> Query:
    return methods.parse("eth_getBlockByNumber", [hex(number), False], pin)


class BlockCache:
    """`expected` is the identity that the store must have; its hash is empty until something tells it."""

    def __init__(self, folder: Path, expected: Identity, link: Link, journal: Journal) -> None:
        self.number, self.tally, self.hits = expected.block, Tally(), 0
        self.shims: dict[str, str] = {}
        self.store = Store(folder, journal.note)
        self._expected, self._link, self._flights = expected, link, Flights()
        self._batches: dict[str, asyncio.Future[Outcomes]] = {}
        if self.store.identity and self.store.identity.origin != expected.origin:
            self.store.discard("is not from the origin that is configured now")
        self.store.label(was_pin=expected.was_pin)

    @property
    def hash(self) -> str | None:
        return (self.store.identity or self._expected).block_hash or None

    def stored(self, query: Query) -> bytes | None:
        if (value := self.store.get(query.key)) is not None:
            self.hits += 1
        return value

    async def fetch(self, query: Query) -> bytes:
        """From the store, else from whoever is asking the endpoint the same already, else from the endpoint."""
        if (value := self.stored(query)) is not None:
            return value
        self.hits += self._is_coming(query)
        if batch := self._batches.get(query.key):
            return _raised((await asyncio.shield(batch))[query.key])
        return await self.refetch(query)

    async def refetch(self, query: Query) -> bytes:
        return await self._flights.join(query.key, lambda: self._fetch(query))

    async def fetch_many(self, keys: Sequence[str]) -> tuple[int, list[tuple[Query, Exception]]]:
        """Fetch in one batch the keys that are neither stored nor on their way.

        Returns how many of them were reads of this block, and those that failed.
        """
        upstream = await self.verified()
        missing = self.store.missing(keys)
        # A key list may come from a shared cache, so each line is parsed as a request would be.
        parsed = (methods.from_key(key, self.number) for key in missing)
        queries = {query.key: query for query in parsed if query and query.block == self.number}
        wanted = [queries[key] for key in self.store.missing([*queries]) if not self._is_coming(queries[key])]
        outcomes = await self._as_batch(upstream, wanted) if wanted else {}
        failed = [(queries[key], outcome) for key, outcome in outcomes.items() if isinstance(outcome, Exception)]
        return len(keys) - len(missing) + len(queries), failed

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
        return _raised(self._keep(upstream, [query], [result])[query.key])

    def _is_coming(self, query: Query) -> bool:
        return query.key in self._flights or query.key in self._batches

    def _as_batch(self, upstream: Upstream, queries: Sequence[Query]) -> Awaitable[Outcomes]:
        """Whoever asks for one of them meanwhile waits for the batch, which goes on if the prefetch stops."""

        def land(_: object) -> None:
            for query in queries:
                del self._batches[query.key]

        batch = asyncio.ensure_future(self._fetch_batch(upstream, queries))
        self._batches.update((query.key, batch) for query in queries)
        batch.add_done_callback(land)
        return asyncio.shield(batch)

    async def _fetch_batch(self, upstream: Upstream, queries: Sequence[Query]) -> Outcomes:
        if (newest := max(query.newest for query in queries)) > self.number:
            await self._link.header(newest, self.tally)
        results = await upstream.many([(query.method, query.params) for query in queries], self.tally)
        return self._keep(upstream, queries, results)

    def _keep(self, upstream: Upstream, queries: Sequence[Query], results: list[Any]) -> Outcomes:
        """Store the results that are answers, and final."""
        pairs = list(zip(queries, results, strict=True))
        outcomes = {query.key: _outcome(upstream, query, result) for query, result in pairs}
        self.store.put(
            (query.key, outcome)
            for query, result in pairs
            if isinstance(outcome := outcomes[query.key], bytes) and methods.is_final(query, result)
        )
        return outcomes


def _outcome(upstream: Upstream, query: Query, result: Any) -> bytes | Exception:
    if isinstance(result, (GatewrightError, RpcError)):
        return result
    if methods.is_answer(query, result):
        return msgspec.json.encode(result)
    gave = "null" if result is None else "a malformed value"
    return Declined(f"{upstream.name} gave {gave} for {query.method}.", "Use an archive endpoint.")


def _raised(outcome: bytes | Exception) -> bytes:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
