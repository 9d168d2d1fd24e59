"""Reaching a pool: the run's, or under bare pytest one that the session starts and its xdist workers share."""

from __future__ import annotations

import gc
import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from typing import Any

import pytest

from gatewright.core.errors import CouldNotRun
from gatewright.engines.chain.client import POOL_VARIABLE, Lease
from gatewright.engines.chain.rpc import Rpc, RpcError
from gatewright.faces.pytest_plugin.own_pool import Greeting, OwnPool

__tracebackhide__ = True

_SKIP = 0  # the pool's error code for an optional chain that is not to be had
_CHANNEL = "gatewright_pool"


class Link:
    def __init__(self, config: pytest.Config) -> None:
        self._env = dict(os.environ)  # before any test has patched it
        self._own = OwnPool(config.rootpath, self._env)
        self._controller = getattr(config, "workerinput", {}).get(_CHANNEL)
        self._rpc: Rpc | None = None
        self._targets: dict[tuple[str, bool, str | None], str] = {}

    @property
    def is_own(self) -> bool:
        return self._own.is_started

    def share_with(self, worker: Any) -> None:
        """Give an xdist worker an execnet channel, on which any message is answered with our pool's greeting."""
        if worker.gateway.spec.popen:  # else it is on another machine
            channel = worker.workerinput[_CHANNEL] = worker.gateway.newchannel()
            channel.setcallback(lambda _: channel.send(self._own.greeting()))

    def target(self, item: pytest.Item) -> str:
        """The fork that the test gets; empty for a local chain."""
        markers = list(item.iter_markers("fork"))
        names = (name for marker in markers for name in (*marker.args, *marker.kwargs.values()))
        question = (str(item.path), bool(markers), next(names, None))
        if question not in self._targets:
            with _as_outcome():
                self._targets[question] = self._ask("target", *question)
        return self._targets[question]

    @contextmanager
    def lease(self, item: pytest.Item) -> Iterator[Lease]:
        with _importing_web3_meanwhile(item), _as_outcome():
            lease = Lease(self._ask, self.target(item))
        with closing(lease):
            yield lease

    def close(self) -> None:
        if self._rpc:
            self._rpc.close()
        self._own.close()

    def _ask(self, method: str, *params: Any) -> Any:
        if self._rpc is None:
            self._rpc = Rpc(self._socket(), timeout=None)
        try:
            return self._rpc.call(method, *params)
        except RpcError as error:
            if error.code == _SKIP:
                pytest.skip(error.message)
            raise CouldNotRun(error.message) from None

    def _socket(self) -> str:
        if lent := self._env.get(POOL_VARIABLE):
            return lent
        if tier := self._env.get("GATEWRIGHT_TIER"):
            raise CouldNotRun(
                f"This test asks for a chain, and the {tier} tier has none.",
                "Move it under integration/ or fork/, or mark it with `@pytest.mark.integration`.",
            )
        if "error" in (greeting := self._greeting()):
            raise CouldNotRun(greeting["error"])
        return greeting["socket"]

    def _greeting(self) -> Greeting:
        if self._controller is None:
            return self._own.greeting()
        self._controller.send(None)
        return dict(self._controller.receive())


@contextmanager
def _as_outcome() -> Iterator[None]:
    """The message, with no traceback."""
    try:
        yield
    except CouldNotRun as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@contextmanager
def _importing_web3_meanwhile(item: pytest.Item) -> Iterator[None]:
    """The import takes about as long as starting a chain."""
    loader = threading.Thread(target=_import_web3 if "w3" in getattr(item, "fixturenames", ()) else None)
    loader.start()
    try:
        yield
    finally:
        loader.join()


def _import_web3() -> None:
    """What it loads is never garbage, so no collection need walk it: now, or later, when pytest forces several."""
    was_collecting = gc.isenabled()
    gc.disable()
    with suppress(Exception):  # `w3` raises it again
        import_module("web3")
    gc.freeze()
    if was_collecting:
        gc.enable()
