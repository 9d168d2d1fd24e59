"""The loopback JSON-RPC server. Its paths begin with a token that only this run's children are told."""

import asyncio
import hmac
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote
from weakref import WeakKeyDictionary

import aiohttp
import msgspec
from aiohttp import web

from gatewright.core import secrets
from gatewright.core.errors import CouldNotRun, GatewrightError
from gatewright.engines.fork.chain import ChainCache, Owns
from gatewright.engines.fork.journal import Journal
from gatewright.engines.fork.methods import RpcError, describe
from gatewright.engines.fork.own import Asker

# Foundry gives up after 45 s. The cache must fail first, or a test could swallow a failure that it never saw.
DEADLINE = 40.0
MAX_REQUEST_BYTES = 32 * 2**20
_AT_ONCE = 200  # calls of one batch
_FAULT = -32099


class _Call(msgspec.Struct):
    method: str
    params: list[Any] | None = None
    id: int | float | str | None = None


_decode = msgspec.json.Decoder(_Call | list[_Call]).decode


class Server:
    """Serves each chain in `chains`. Any other name is refused, for the reason that `refusal` gives."""

    def __init__(self, journal: Journal, refusal: Callable[[str], GatewrightError]) -> None:
        self.chains: dict[str, ChainCache] = {}
        self._journal, self._refusal = journal, refusal
        self._token = os.urandom(16).hex()
        self._askers: WeakKeyDictionary[object, Asker] = WeakKeyDictionary()
        self._unanswered = 0

    def url(self, name: str) -> str:
        return f"http://127.0.0.1:{self._port}/{self._token}/{quote(name, safe='')}"

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=0.01)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            self._port = runner.addresses[0][1]
            async with aiohttp.ClientSession() as self._http:
                yield
        finally:
            await runner.cleanup()

    async def drained(self) -> None:
        """Wait for the requests whose askers have left: a failure of one of them still counts."""
        while self._unanswered:
            await asyncio.sleep(0.005)

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        token, _, name = request.path.strip("/").partition("/")
        if not hmac.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return web.Response(status=404)
        try:
            asked = _decode(await request.clone(client_max_size=MAX_REQUEST_BYTES).read())
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return _json(_reply(None, error=RpcError(-32600, "Not a JSON-RPC request.").body))
        except ConnectionError:
            return web.Response(status=400)
        owns = self._asker(request).owns
        if isinstance(asked, _Call):
            return _json(await self._answer(name, asked, owns))
        replies = []
        for start in range(0, len(asked), _AT_ONCE):
            replies += await asyncio.gather(*(self._answer(name, c, owns) for c in asked[start : start + _AT_ONCE]))
        return _json(replies)

    async def _answer(self, name: str, call: _Call, owns: Owns) -> dict[str, Any]:
        self._unanswered += 1
        try:
            if name not in self.chains:
                raise self._refusal(name)
            async with asyncio.timeout(DEADLINE):
                result = await self.chains[name].answer(call.method, call.params or [], owns)
            return _reply(call.id, result=msgspec.Raw(result))
        except RpcError as error:
            return _reply(call.id, error=error.body)
        except Exception as error:  # whatever it is, the run must not stay green
            return self._fault(name, call, _explained(error))
        finally:
            self._unanswered -= 1

    def _fault(self, name: str, call: _Call, error: GatewrightError) -> dict[str, Any]:
        asked = describe(call.method, call.params or [])
        self._journal.fault(name, asked, error)
        # Without the provider's own words, which would make Foundry retry what has been retried.
        message = secrets.mask(f"The fork `{name}` could not answer {asked}. {error}")
        return _reply(call.id, error=RpcError(_FAULT, message).body)

    def _asker(self, request: web.BaseRequest) -> Asker:
        if (connection := request.transport) is None:
            return Asker(0, self._http)
        if connection not in self._askers:
            self._askers[connection] = Asker(connection.get_extra_info("peername")[1], self._http)
        return self._askers[connection]


def _explained(error: Exception) -> GatewrightError:
    if isinstance(error, GatewrightError):
        return error
    if isinstance(error, TimeoutError):
        return CouldNotRun(f"No answer came within {DEADLINE:g} s.", "Check the provider and run again.")
    return CouldNotRun(f"The cache failed with {type(error).__name__}: {error}.", "Please report this.")


def _reply(id: object, **outcome: object) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": id, **outcome}


def _json(body: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(body), content_type="application/json")
