"""Tells an anvil's own transactions from the chain's history.

A forked anvil asks its endpoint about every hash that it has not mined yet, which happens for each
transaction that it is sent. Nothing in the request says so, and the hashes differ from run to run. So the
cache finds the anvil at the other end of the connection, among this run's children, and asks it.
"""

import asyncio
from contextlib import suppress
from typing import Any

import aiohttp


class Asker:
    """Whoever holds one connection to the cache, from the loopback port `port`."""

    def __init__(self, port: int, http: aiohttp.ClientSession) -> None:
        self._port, self._http = port, http
        self._anvil: asyncio.Future[str | None] | None = None
        self._pooled: set[str] = set()

    async def owns(self, transaction: str) -> bool:
        self._anvil = self._anvil or asyncio.ensure_future(asyncio.to_thread(_anvil_at, self._port))
        if not (url := await asyncio.shield(self._anvil)):
            return False
        try:
            if transaction not in self._pooled:
                self._pooled = _hashes(await self._call(url, "txpool_content"))
            # It may have been mined meanwhile. This method, unlike a receipt's, never turns to the fork.
            return (
                transaction in self._pooled
                or await self._call(url, "ots_getInternalOperations", transaction) is not None
            )
        except aiohttp.ClientConnectionError:
            return True  # it has gone, and nobody waits for the answer

    async def _call(self, url: str, method: str, *params: str) -> Any:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        async with self._http.post(url, json=request) as response:
            return (await response.json()).get("result")


def _hashes(pool: dict[str, dict[str, dict[str, Any]]] | None) -> set[str]:
    senders = (by_nonce for queue in (pool or {}).values() for by_nonce in queue.values())
    return {transaction["hash"] for by_nonce in senders for transaction in by_nonce.values()}


def _anvil_at(port: int) -> str | None:
    """The URL of the descendant anvil that connects from `port`."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            sockets = child.net_connections("tcp4") if child.name().startswith("anvil") else []
            listening = [each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN]
            if listening and any(each.raddr and each.laddr.port == port for each in sockets):
                return f"http://127.0.0.1:{listening[0]}"
    return None
