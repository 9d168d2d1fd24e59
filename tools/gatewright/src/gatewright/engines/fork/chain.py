"""One chain as the run's children see it: frozen at the pin, with every other block a request away."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import msgspec

from gatewright.core.errors import CouldNotRun
from gatewright.core.run import Run
from gatewright.engines.fork import methods, shims
from gatewright.engines.fork.block import BlockCache, header_query
from gatewright.engines.fork.flights import Flights
from gatewright.engines.fork.journal import Journal
from gatewright.engines.fork.link import Link
from gatewright.engines.fork.methods import Query, RpcError
from gatewright.engines.fork.store import NULL, Identity
from gatewright.engines.report import ForkUse

TIP = 10**9
# Each open store takes three file descriptors, and macOS allows a process 256.
_OPEN_STORES = 16
# Tools ask these to learn what kind of node they face, and expect a refusal from a real one.
_PROBES = {"anvil_nodeInfo", "anvil_metadata", "hardhat_metadata"}
_ACCOUNT = {"balance": "eth_getBalance", "nonce": "eth_getTransactionCount", "code": "eth_getCode"}

Owns = Callable[[str], Awaitable[bool]]


class ChainCache:
    """`folder` holds a folder for each block. `origin` is the fingerprint of a local origin."""

    def __init__(
        self, run: Run, name: str, pin: int, folder: Path, link: Link, journal: Journal, origin: str = ""
    ) -> None:
        self.name, self.settings, self.folder, self.link = name, run.config.fork[name], folder, link
        self._root, self._journal, self._origin = run.root, journal, origin
        self._shims = {shim.address.lower(): name for name, shim in self.settings.shims.items()}
        self._shimmed, self._hooks = Flights(keep=True), asyncio.Lock()
        self._open: dict[int, BlockCache] = {}
        self._numbers: dict[str, int] = {}
        self.pin = self._block_cache(pin, "", was_pin=True)
        self.blocks = {pin: self.pin}

    def at_hand(self, method: str, params: list[Any]) -> bytes | None:
        """The result of a plain read of state, if it is stored. Most requests are such, and need no task."""
        if method not in methods.PLAIN_STATE or methods.block_hash_in(method, params):
            return None
        query = methods.parse(method, params, self.pin.number)
        return None if self._is_shim(query) else self._at(query.block).stored(query)

    async def answer(self, method: str, params: list[Any], owns: Owns | None = None) -> bytes:
        """The result as JSON. Raises `RpcError` for the asker, and `GatewrightError` for a fault."""
        if method not in methods.FORWARDED:
            return msgspec.json.encode(await self._about_node(method))
        query = methods.parse(method, await self._numbered(method, params), self.pin.number)
        if method == "eth_getAccountInfo":
            return await self._account(query)
        if self._is_shim(query):
            return await self._shimmed.join((query.key, query.block), lambda: self._shim(query))
        return await self._read(query, owns)

    def usage(self) -> list[ForkUse]:
        return [
            ForkUse(
                name=self.name,
                chain_id=self.settings.chain_id,
                block=block.number,
                block_hash=block.hash,
                origin="local" if self.settings.origin else "rpc",
                upstream_calls=block.tally.calls,
                cache_hits=block.hits,
                pinned=self.settings.block != "latest",
                retries=block.tally.retries.total(),
                shims=dict(block.shims),
            )
            for block in list(self.blocks.values())
        ]

    def close(self) -> None:
        for block in self.blocks.values():
            block.store.close()

    async def _read(self, query: Query, owns: Owns | None = None) -> bytes:
        block = self._at(query.block)
        if (value := block.stored(query)) is None:
            if owns and query.method in methods.BY_TRANSACTION and await owns(query.params[0]):
                return NULL
            return await block.fetch(query)
        if value == NULL:
            self._journal.note(
                f"{query} was null when `{self.name}`'s endpoint was asked. `invoke fork.warm` asks again."
            )
        return value

    async def _account(self, query: Query) -> bytes:
        """Foundry races this method against the three that it stands for, so only those are stored."""
        values = await asyncio.gather(*(self.answer(method, query.params) for method in _ACCOUNT.values()))
        return msgspec.json.encode(dict(zip(_ACCOUNT, map(msgspec.Raw, values), strict=True)))

    async def _about_node(self, method: str) -> Any:
        """What describes the node and its head. It comes from the pin, never from the endpoint's present."""
        if method == "eth_gasPrice":
            header = await self._value("eth_getBlockByNumber", ["latest", False])
            return hex(int(header.get("baseFeePerGas") or "0x0", 16) + TIP)
        known = {
            "eth_chainId": hex(self.settings.chain_id),
            "net_version": str(self.settings.chain_id),
            "eth_blockNumber": hex(self.pin.number),
            "eth_maxPriorityFeePerGas": hex(TIP),
            "eth_accounts": [],
            "eth_syncing": False,
            "web3_clientVersion": "gatewright/fork-cache",
        }
        if method in known:
            return known[method]
        if method not in _PROBES:
            self._journal.note(f"The fork `{self.name}` refused {method[:60]}: it is no read method it knows.")
        raise RpcError(-32601, f"{method[:60]} is not available: the fork cache forwards read methods only.")

    async def _numbered(self, method: str, params: list[Any]) -> list[Any]:
        """`params` with a block's number in place of its hash."""
        if not (named := methods.block_hash_in(method, params)):
            return params
        position, wanted = named
        if wanted not in self._numbers:
            self._numbers[wanted] = await self._number_of(wanted)
        return [*params[:position], hex(self._numbers[wanted]), *params[position + 1 :]]

    async def _number_of(self, wanted: str) -> int:
        if wanted == self.pin.hash:
            return self.pin.number
        if header := await self._value("eth_getBlockByHash", [wanted, False]):
            canonical = await self._value("eth_getBlockByNumber", [header["number"], False])
            if canonical["hash"].lower() == wanted:
                return int(header["number"], 16)
        raise CouldNotRun(f"No block of the chain has the hash {wanted}.", "Name a block that is final.")

    async def _value(self, method: str, params: list[Any]) -> Any:
        return msgspec.json.decode(await self._read(methods.parse(method, params, self.pin.number)))

    def _is_shim(self, query: Query) -> bool:
        return query.method == "eth_getCode" and query.params[0] in self._shims

    async def _shim(self, query: Query) -> bytes:
        name, loop = self._shims[query.params[0]], asyncio.get_running_loop()

        def ask(method: str, params: list[Any]) -> Any:
            return asyncio.run_coroutine_threadsafe(self._value(method, params), loop).result()

        settings = self.settings.shims[name]
        reader = shims.Reader(settings.address, query.block, ask)
        # One at a time: hooks that filled the loop's threads would wait for reads that need one of them.
        async with self._hooks:
            shim = await asyncio.to_thread(shims.run_hook, self._root, settings.hook, reader)
        self._at(query.block).shims[name] = shim.value
        return msgspec.json.encode(f"0x{shim.code.hex()}")

    def _at(self, number: int) -> BlockCache:
        if number == self.pin.number:
            return self.pin
        if number not in self.blocks:
            # The header that the tool was given lies with the pin's history; its state must be that block's.
            header = self.pin.store.get(header_query(number, self.pin.number).key)
            known = msgspec.json.decode(header)["hash"].lower() if header else ""
            self.blocks[number] = self._block_cache(number, known)
        self._open[number] = self._open.pop(number, self.blocks[number])
        if len(self._open) > _OPEN_STORES:
            self._open.pop(next(iter(self._open))).store.close()
        return self.blocks[number]

    def _block_cache(self, number: int, block_hash: str, *, was_pin: bool = False) -> BlockCache:
        expected = Identity(self.settings.chain_id, number, block_hash, self._origin, was_pin)
        return BlockCache(self.folder / str(number), expected, self.link, self._journal)
