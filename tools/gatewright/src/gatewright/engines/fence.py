"""Keeps forge from any endpoint but the fork cache.

`vm.createFork` and `vm.rpc` take any URL, even one that the test puts together, and forge has no setting against
that. Its HTTP client does obey a proxy, so it gets one that refuses every other request and notes the host.
"""

import re
import socket
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import NamedTuple
from urllib.parse import urlsplit

_LOOPBACK = "127.0.0.1"
# The first line of a request to a proxy. Only the host is kept: a login or a path may hold a key.
_TARGET = re.compile(rb"[A-Z]+ (?:http://)?(?:[^/@ ]*@)?([][\w.:-]{1,255})")
_REFUSAL = b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
_PROXY = re.compile(r"(https?|all)_proxy", re.IGNORECASE)


class Fence(NamedTuple):
    """`env` puts a child behind it. `hosts` are those that were asked for."""

    env: dict[str, str]
    hosts: set[str]


@contextmanager
def around(env: Mapping[str, str], caches: Collection[str]) -> Iterator[Fence]:
    """Lets only the hosts of `caches` through. There is no fence where `env` has a proxy of the project's."""
    if any(value and _PROXY.fullmatch(name) for name, value in env.items()):
        yield Fence({}, set())
        return
    with socket.create_server((_LOOPBACK, 0)) as listener:
        address, hosts, ended = listener.getsockname(), set[str](), threading.Event()
        ours = {urlsplit(url).netloc for url in caches}
        guard = threading.Thread(target=_guard, args=(listener, ours, hosts, ended), name="fence", daemon=True)
        guard.start()
        # An `ffi` script keeps its network. npm, Node and Go ignore ALL_PROXY, and curl, git and Python take
        # `no_proxy` before NO_PROXY, where forge does the opposite.
        proxy = {"ALL_PROXY": f"http://{_LOOPBACK}:{address[1]}", "NO_PROXY": "", "no_proxy": "*"}
        try:
            yield Fence(proxy, hosts)
        finally:
            ended.set()
            socket.create_connection(address).close()  # closing the listener would not wake `accept`
            guard.join()


def _guard(listener: socket.socket, ours: set[str], refused: set[str], ended: threading.Event) -> None:
    while not ended.is_set():
        with suppress(OSError), listener.accept()[0] as asker:
            asker.settimeout(1)
            if not (target := _TARGET.match(request := asker.recv(2**16))):
                continue
            if (host := target[1].decode()) in ours:
                _connect(asker.dup(), host, request)
            else:
                refused.add(host)
                asker.sendall(_REFUSAL)


def _connect(asker: socket.socket, host: str, request: bytes) -> None:
    """forge keeps a connection for each host, so all that follows on this one is for the cache too."""
    name, _, port = host.rpartition(":")
    cache = socket.create_connection((name, int(port)))
    for end in (asker, cache):
        end.settimeout(None)
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    cache.sendall(request)
    for pair in ((asker, cache.dup()), (cache, asker.dup())):
        threading.Thread(target=_relay, args=pair, name="fence relay", daemon=True).start()


def _relay(source: socket.socket, sink: socket.socket) -> None:
    with source, sink, suppress(OSError):
        try:
            while data := source.recv(2**16):
                sink.sendall(data)
        finally:
            sink.shutdown(socket.SHUT_RDWR)
