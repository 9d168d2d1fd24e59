"""A chain's way to its endpoint. It is opened at the first miss, so a warm run never opens it."""

import asyncio
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Any

from gatewright.core.config.fork import ForkChain
from gatewright.core.errors import CouldNotRun, Interrupted
from gatewright.engines.fork import methods
from gatewright.engines.fork.endpoints import Endpoint
from gatewright.engines.fork.flights import Flights
from gatewright.engines.fork.upstream import Declined, Tally, Upstream


class Link:
    """`locate` gives the endpoint, starting a local origin if need be, or raises why there is none."""

    def __init__(self, settings: ForkChain, locate: Callable[[], Endpoint], cleanup: AsyncExitStack) -> None:
        self._settings, self._locate, self._cleanup = settings, locate, cleanup
        self._done = Flights(keep=True)

    async def upstream(self, tally: Tally) -> Upstream:
        """The client, once the endpoint has named the configured chain."""
        return await self._done.join("checked", lambda: self._check(tally))

    async def header(self, block: int | str, tally: Tally) -> dict[str, Any]:
        """A block as the endpoint has it now, by number or by tag."""
        return await self._done.join(block, lambda: self._header(block, tally))

    async def _open(self) -> Upstream:
        endpoint = await asyncio.to_thread(self._endpoint)
        client = Upstream(endpoint, timeout=self._settings.timeout, retries=self._settings.retries)
        return await self._cleanup.enter_async_context(client)

    def _endpoint(self) -> Endpoint:
        try:
            return self._locate()
        except Interrupted:  # asyncio would stop its loop for it
            raise CouldNotRun("The run was interrupted.") from None

    async def _check(self, tally: Tally) -> Upstream:
        upstream = await self._done.join("opened", self._open)
        named = await self._done.join("chain id", lambda: upstream.call("eth_chainId", [], tally))
        found = int(named, 16) if methods.is_quantity(named) else "no chain id"
        if found != self._settings.chain_id:
            raise CouldNotRun(
                f"{upstream.name} is of another chain: it reports {found}, not {self._settings.chain_id}.",
                "Correct the endpoint or `chain-id`.",
            )
        return upstream

    async def _header(self, block: int | str, tally: Tally) -> dict[str, Any]:
        upstream = await self.upstream(tally)
        named = hex(block) if isinstance(block, int) else block
        header = await upstream.call("eth_getBlockByNumber", [named, False], tally)
        if not methods.is_block(header) or (isinstance(block, int) and int(header["number"], 16) != block):
            raise Declined(f"{upstream.name} has no block {block}.", "Use one that has, or another block.")
        return dict(header)
