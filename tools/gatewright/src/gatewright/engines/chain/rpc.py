"""JSON-RPC over a Unix socket, one line a message. Both anvil and the pool speak it."""

from __future__ import annotations

import json
import socket
import threading
import time
from collections.abc import Sequence
from typing import Any

from gatewright.core.errors import CouldNotRun

__tracebackhide__ = True

# One call on a cold fork can wait for hundreds of upstream reads.
CALL_TIMEOUT = 600.0
# After this long a send returns as a plain anvil's does, with the transaction still to be mined.
_MINING_SECONDS = 10.0


class Disconnected(CouldNotRun):
    """The other end is gone, or does not answer."""


class RpcError(Exception):
    """The other end answered with an error."""

    def __init__(self, method: str, error: dict[str, Any]) -> None:
        super().__init__(f"{method}: {error.get('message')}")
        self.code, self.message, self.data = error.get("code"), error.get("message", ""), error.get("data")


class Rpc:
    """A blocking client that threads may share. It connects on first use, and again after any fault."""

    def __init__(self, path: str, timeout: float | None = CALL_TIMEOUT) -> None:
        self.path = path
        self._timeout = timeout
        self._socket: socket.socket | None = None
        self._lock = threading.RLock()

    def call(self, method: str, *params: Any) -> Any:
        return result_of(method, self.exchange(json.dumps(request(method, params)).encode()))

    def batch(self, *calls: Sequence[Any]) -> list[Any]:
        """The results of `(method, *params)` calls. anvil runs them at once, so none may need another."""
        requests = [request(call[0], call[1:], number) for number, call in enumerate(calls)]
        replies = sorted(self.exchange(json.dumps(requests).encode()), key=lambda reply: reply["id"])
        return [result_of(calls[reply["id"]][0], reply) for reply in replies]

    def exchange(self, message: bytes) -> Any:
        """Send encoded JSON and return the decoded reply."""
        with self._lock:
            try:
                return self._round_trip(message)
            except BaseException as error:
                self.close()  # after an interrupt too: the late reply must not answer the next call
                if not isinstance(error, OSError):
                    raise
                raise Disconnected(f"No answer from {self.path}: {error}.") from None

    def wait_until_mined(self, seconds: float = _MINING_SECONDS) -> bool:
        """Wait for automine, which is asynchronous. False if transactions are left that could be mined.

        `eth_sendTransactionSync` would hang on a transaction that is held back on purpose, and asking for
        a receipt too early makes a fork ask its upstream.
        """
        deadline, pause = time.monotonic() + seconds, 0.0002
        while True:
            pool, automine = self.batch(["txpool_status"], ["anvil_getAutomine"])
            if pool["pending"] == "0x0":
                return True
            if not automine or time.monotonic() > deadline:
                return False
            time.sleep(pause)
            pause = min(pause * 1.3, 0.02)

    def close(self) -> None:
        if connection := self._socket:
            self._socket = None
            connection.close()

    def _round_trip(self, message: bytes) -> Any:
        if (connection := self._socket) is None:
            connection = self._socket = socket.socket(socket.AF_UNIX)
            connection.settimeout(self._timeout)
            connection.connect(self.path)
        connection.sendall(message + b"\n")
        reply = bytearray()
        while not reply.endswith(b"\n"):
            if not (chunk := connection.recv(65536)):
                raise ConnectionResetError("the connection was closed")
            reply += chunk
        return json.loads(reply)


def request(method: str, params: Any, number: int = 0) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def result_of(method: str, reply: dict[str, Any]) -> Any:
    if "error" in reply:
        raise RpcError(method, reply["error"])
    return reply["result"]
