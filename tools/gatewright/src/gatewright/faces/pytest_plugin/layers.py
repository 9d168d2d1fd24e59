"""The chain as each wider fixture left it, so that a test gets those that it asked for and no other."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from gatewright.engines.chain.client import ROOT, Lease

if TYPE_CHECKING:
    from web3 import Web3

__tracebackhide__ = True


class _Settings(NamedTuple):
    """What tests commonly set on a `Web3`. Two of them have no public getter."""

    account: Any
    block: Any
    strict_bytes: bool
    gas_price_strategy: Any
    middleware: list[Any]

    @classmethod
    def of(cls, w3: Any) -> _Settings:
        hidden = w3.eth._gas_price_strategy, list(w3.middleware_onion._queue.items())
        return cls(w3.eth.default_account, w3.eth.default_block, w3.strict_bytes_type_checking, *hidden)

    def apply(self, w3: Any) -> None:
        w3.eth.default_account, w3.eth.default_block = self.account, self.block
        w3.strict_bytes_type_checking = self.strict_bytes
        w3.eth.set_gas_price_strategy(self.gas_price_strategy)
        w3.middleware_onion._queue.clear()
        w3.middleware_onion._queue.update(self.middleware)


class Layer:
    """A saved state of the chain, with the settings that `w3` had then, if it existed."""

    def __init__(self, state: int, settings: _Settings | None, below: Layer | None) -> None:
        self.state, self.settings, self.below = state, settings, below

    def __iter__(self) -> Iterator[Layer]:
        yield self
        yield from self.below or ()


class Layers:
    """`top` is where the test that is being set up will start. The chain goes there only when it must."""

    def __init__(self, lease: Lease) -> None:
        self.lease = lease
        self.root = self.top = Layer(ROOT, None, None)
        self.is_shown = True  # whether the chain is at `top`, but for what the running code has done since
        self._w3: Web3 | None = None
        self._defaults: _Settings | None = None
        self._accounts, self._deployment = list(lease.accounts), dict(lease.deployment)

    def web3(self) -> Web3:
        if self._w3 is None:
            self._w3 = self.lease.web3()
            self._defaults = self._settings()
        return self._w3

    def begin(self, live: Iterable[Layer]) -> None:
        """For a new test."""
        self.choose(self.root)
        self.lease.forget_all_but({each.state for layer in live for each in layer})
        self.lease.accounts[:] = self._accounts  # a test may have popped one
        self.lease.deployment.update(self._deployment)

    def choose(self, layer: Layer) -> None:
        self.top, self.is_shown = layer, False

    def show(self) -> None:
        if not self.is_shown:
            self.visit(self.top)
            self.is_shown = True

    def visit(self, layer: Layer) -> None:
        self.is_shown = False
        self.lease.reset(layer.state)
        if self._w3 and (settings := layer.settings or self._defaults) and settings != self._settings():
            settings.apply(self._w3)

    def keep(self, *, always: bool = False) -> Layer:
        """Make what has happened since `show` the new top. If nothing has, the top stays, unless `always`."""
        if self.is_shown:
            state, settings = self.lease.save(), self._settings()
            if always or (state, settings) != (self.top.state, self.top.settings or self._defaults):
                self.top = Layer(state, settings, self.top)
        return self.top

    def _settings(self) -> _Settings | None:
        return _Settings.of(self._w3) if self._w3 else None
