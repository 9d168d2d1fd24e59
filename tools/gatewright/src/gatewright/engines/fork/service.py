"""Runs the cache in a thread of its own, for callers that are not asynchronous."""

import asyncio
import os
import socket
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, ExitStack, contextmanager
from typing import Any, TypeVar
from urllib.parse import quote

from gatewright.core import process
from gatewright.core.errors import GatewrightError
from gatewright.engines.fork import caches, prefetch
from gatewright.engines.fork.calls import Calls
from gatewright.engines.fork.chain import ChainCache
from gatewright.engines.fork.journal import Journal
from gatewright.engines.fork.link import Link
from gatewright.engines.fork.sources import Source
from gatewright.engines.fork.upstream import Tally
from gatewright.engines.report import ForkUse

T = TypeVar("T")


class Service:
    """The chains, and the server that `listen` puts before them. `call` runs a coroutine in their thread."""

    def __init__(self, journal: Journal, refusal: Callable[[str], GatewrightError]) -> None:
        self.journal, self._calls = journal, Calls(journal, refusal)
        self.chains = self._calls.chains
        self._loop = asyncio.new_event_loop()
        self._cleanup = AsyncExitStack()
        self._background: list[Future[None]] = []

    @contextmanager
    def running(self) -> Iterator["Service"]:
        thread = threading.Thread(target=self._loop.run_forever, name="fork cache", daemon=True)
        thread.start()
        with ExitStack() as self._held:
            try:
                yield self
                self.call(self._finish())
            finally:
                self._started(self._stop()).result()
                self._loop.call_soon_threadsafe(self._loop.stop)
                thread.join()
                self._loop.close()

    def listen(self) -> Callable[[str], str]:
        """Returns what gives a chain's URL. The server is slow to load, and does so while the tests start."""
        listener, token = self._held.enter_context(socket.create_server(("127.0.0.1", 0))), os.urandom(16).hex()
        root = f"http://127.0.0.1:{listener.getsockname()[1]}/{token}"
        self._background.append(self._started(self._serve(listener, token)))
        return lambda name: f"{root}/{quote(name, safe='')}"

    def call(self, work: Coroutine[Any, Any, T]) -> T:
        running = self._started(work)
        while not wait([running], timeout=0.1).done:
            process.check_interrupted()
        process.check_interrupted()
        return running.result()

    def link(self, source: Source) -> Link:
        self._held.enter_context(source.cleanup)
        source.identify()
        return Link(source.settings, source.endpoint, self._cleanup)

    def add(self, source: Source, link: Link | None = None) -> ChainCache:
        """Serve a chain. Nothing is asked of its endpoint, unless it is unpinned."""
        link, tally = link or self.link(source), Tally()
        block, folder = source.block, source.folder
        if block is None:  # the head may yet be reorganised, so nothing of it outlasts the run
            block = int(self.call(link.header("latest", tally))["number"], 16)
            folder = source.run.scratch("unpinned") / folder.name
        chain = ChainCache(source.run, source.name, block, folder, link, self.journal, source.fingerprint)
        chain.pin.tally = tally
        self.chains[source.name] = chain
        return chain

    def start_cache(self, chain: ChainCache, source: Source) -> None:
        """Check the endpoint before any test meets it, and prefetch an earlier pin's keys meanwhile."""
        self.call(chain.pin.verified())
        self._background.append(self._started(self._inherit_quietly(chain, source)))

    def usage(self) -> list[ForkUse]:
        return [use for chain in self.chains.values() for use in chain.usage()]

    async def inherit(self, chain: ChainCache, source: Source) -> None:
        """Fetch for the pin the keys of the pin before it."""
        await chain.pin.verified()
        if found := caches.inheritance(source.folder, chain.pin.number, self.journal.note, source.settings.block):
            held = await prefetch.prefetch(chain.pin, found[1])
            self.journal.note(f"Block {chain.pin.number} of `{chain.name}` took {held:,} keys from {found[0]}.")

    def _started(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _serve(self, listener: socket.socket, token: str) -> None:
        try:
            from gatewright.engines.fork.server import Server

            await self._cleanup.enter_async_context(Server(self._calls, token).listening(listener))
        except BaseException:
            listener.close()  # or its askers would wait for ever
            raise

    async def _inherit_quietly(self, chain: ChainCache, source: Source) -> None:
        try:
            await self.inherit(chain, source)
        except GatewrightError as error:  # a test that needs the key will say so
            self.journal.note(f"Prefetching for `{chain.name}` stopped early. {error}")

    async def _finish(self) -> None:
        await asyncio.gather(*map(asyncio.wrap_future, self._background))
        await self._calls.drained()

    async def _stop(self) -> None:
        await _cancel_others()
        await self._cleanup.aclose()
        await self._loop.shutdown_default_executor()  # an origin may be starting in it
        await _cancel_others()
        for chain in self.chains.values():
            chain.close()


async def _cancel_others() -> None:
    tasks = asyncio.all_tasks() - {asyncio.current_task()}
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
