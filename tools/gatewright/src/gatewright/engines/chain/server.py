"""The socket on which workers reach the pool. Only this user can open its folder."""

import json
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from gatewright.core.errors import GatewrightError, Interrupted
from gatewright.engines.anvil import socket_folder
from gatewright.engines.chain.tenancy import Tenancy, described


@contextmanager
def listening(tenancy: Callable[[], Tenancy]) -> Iterator[str]:
    """Gives each connection a thread and a tenancy, and yields the socket's path.

    `socketserver` would notice the end only at its next poll, which every run would wait for.
    """
    ended = threading.Event()

    def accept() -> None:
        while True:
            connection, _ = listener.accept()
            if ended.is_set():
                return connection.close()
            threading.Thread(target=_converse, args=(connection, tenancy()), daemon=True).start()

    with socket_folder() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path := f"{folder}/pool")
        listener.listen()
        acceptor = threading.Thread(target=accept, daemon=True)
        acceptor.start()
        try:
            yield path
        finally:
            ended.set()
            with suppress(OSError), socket.socket(socket.AF_UNIX) as waker:
                waker.connect(path)
                acceptor.join()


def _converse(connection: socket.socket, tenancy: Tenancy) -> None:
    with suppress(OSError, Interrupted), closing(tenancy), connection, connection.makefile("rb") as lines:
        for line in lines:
            connection.sendall(json.dumps(_reply(tenancy, json.loads(line))).encode() + b"\n")


def _reply(tenancy: Tenancy, request: dict[str, Any]) -> dict[str, Any]:
    try:
        outcome = {"result": tenancy.answer(request["method"], *request["params"])}
    except GatewrightError as error:
        outcome = {"error": {"code": error.exit_code, "message": described(error)}}
    return {"jsonrpc": "2.0", "id": request["id"], **outcome}
