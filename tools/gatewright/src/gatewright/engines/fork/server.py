"""The loopback HTTP server. Its paths begin with a token that only this run's children are told."""

import hmac
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakKeyDictionary

import aiohttp
from aiohttp import web

from gatewright.engines.fork.calls import Calls
from gatewright.engines.fork.own import Asker

MAX_REQUEST_BYTES = 32 * 2**20


class Server:
    def __init__(self, calls: Calls, token: str) -> None:
        self._calls, self._token = calls, token.encode()
        self._askers: WeakKeyDictionary[object, Asker] = WeakKeyDictionary()

    @asynccontextmanager
    async def listening(self, listener: socket.socket) -> AsyncIterator[None]:
        runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=0.01)
        await runner.setup()
        try:
            async with aiohttp.ClientSession() as self._http:
                await web.SockSite(runner, listener).start()
                yield
        finally:
            await runner.cleanup()

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        token, _, name = request.path.strip("/").partition("/")
        if not hmac.compare_digest(token.encode(errors="replace"), self._token):
            return web.Response(status=404)
        if (request.content_length or MAX_REQUEST_BYTES) >= request.client_max_size:  # a copy is slow
            request = request.clone(client_max_size=MAX_REQUEST_BYTES)
        try:
            body = await request.read()
        except ConnectionError:
            return web.Response(status=400)
        reply = await self._calls.respond(name, body, self._asker(request).owns)
        return web.Response(body=reply, content_type="application/json")

    def _asker(self, request: web.BaseRequest) -> Asker:
        if (connection := request.transport) is None:
            return Asker(0, self._http)
        if connection not in self._askers:
            self._askers[connection] = Asker(connection.get_extra_info("peername")[1], self._http)
        return self._askers[connection]
