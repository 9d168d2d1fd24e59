"""A worker's side of a lease. Calls go straight to anvil; saving and resetting are asked of the pool."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

from gatewright.engines.chain.rpc import Disconnected, Rpc, request, result_of

if TYPE_CHECKING:
    from web3 import Web3

__tracebackhide__ = True

PROTOCOL = 1
POOL_VARIABLE = "GATEWRIGHT_POOL"
ROOT = 0  # the number of the state in which a lease begins

_SENDS = {"eth_sendTransaction", "eth_sendRawTransaction", "eth_sendUnsignedTransaction"}


class Addresses(dict[str, str]):
    """The deployment's addresses, by name."""

    def __missing__(self, name: str) -> NoReturn:
        known = f"It has {', '.join(self)}." if self else "It is empty: see `deploy` in [tool.gatewright.chain]."
        raise KeyError(f"The deployment has no `{name}`. {known}")


class Lease:
    """One chain, for one worker. `fork` is the name of the forked chain, and empty for a local one."""

    def __init__(self, ask: Callable[..., Any], fork: str) -> None:
        terms = ask("lease", PROTOCOL, fork)
        self.fork = fork
        self.url: str = terms["url"]
        self.chain_id: int = terms["chainId"]
        self.accounts: list[str] = terms["accounts"]
        self.deployment = Addresses(terms["deployment"])
        self.state = ROOT  # last saved or restored
        self.writes = 0  # sends and cheats so far
        self.ask = ask  # the pool
        self.errors: deque[dict[str, Any]] = deque(maxlen=64)  # anvil's latest, even where a client hid them
        self._saved: set[int] = set()
        self._rpc = Rpc(terms["socket"])
        self._to_report = {name.partition("_")[2]: name for name in terms["report"]}
        self._reported: list[list[Any]] = []
        self._known_chain_id: dict[str, Any] | None = None

    @property
    def env(self) -> dict[str, str]:
        """For a command that is lent this chain."""
        return {"ETH_RPC_URL": self.url, "GATEWRIGHT_DEPLOYMENT": json.dumps(self.deployment)}

    def call(self, method: str, *params: Any) -> Any:
        """One JSON-RPC call; an error is raised as `RpcError`. A send returns when automine has mined it."""
        return result_of(method, self.exchange(json.dumps(request(method, params)).encode(), [(method, params)]))

    def exchange(self, message: bytes, calls: Sequence[tuple[str, Any]]) -> Any:
        """Send `message`, which encodes `calls`, and return the whole reply."""
        try:
            reply = self._rpc.exchange(message)
            if any(method in _SENDS for method, _ in calls):
                self.writes += 1
                self._rpc.wait_until_mined()
        except Disconnected:
            self.ask("explain")
            raise
        self.errors += (each["error"] for each in (reply if isinstance(reply, list) else [reply]) if "error" in each)
        if isinstance(reply, list) or "error" not in reply:
            for method, params in calls:
                self._note(method, params)
        return reply

    def chain_id_reply(self) -> dict[str, Any]:
        """web3 asks before every call, and only a cheat can change the answer."""
        if self._known_chain_id is None:
            self._known_chain_id = {"jsonrpc": "2.0", "id": 0, "result": self.call("eth_chainId")}
        return dict(self._known_chain_id)

    def web3(self) -> Web3:
        from gatewright.engines.chain.provider import connect

        return connect(self)

    def save(self) -> int:
        """Keep the chain as it is now, and return a number for `reset`."""
        reported, self._reported = self._reported, []
        self.state = self.ask("save", reported) or self.state
        self._saved.add(self.state)
        return self.state

    def reset(self, state: int = ROOT) -> None:
        """Return to a saved state, as often as wanted and in any order. By default, to the deployment."""
        reported, self._reported, self._known_chain_id = self._reported, [], None
        if (socket := self.ask("restore", state, reported)) != self._rpc.path:
            self._rpc.close()
            self._rpc = Rpc(socket)
        self.state = state

    def forget_all_but(self, states: Collection[int]) -> None:
        """Free the memory of saved states that will not be wanted again."""
        if unwanted := self._saved - {ROOT, self.state, *states}:
            self.ask("forget", *unwanted)
            self._saved -= unwanted

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """Undo, on leaving the block, all that it did to the chain."""
        state = self.save()
        try:
            yield
        finally:
            self.reset(state)

    def private_key(self, account: str) -> str:
        return str(self.ask("key", account))

    def faults(self) -> list[str]:
        """What has gone wrong with this chain since the last time of asking."""
        return list(self.ask("faults"))

    def close(self) -> None:
        self._rpc.close()
        self.ask("release")

    def _note(self, method: str, params: Any) -> None:
        if method.startswith(("anvil_", "hardhat_", "evm_")):
            self.writes += 1
            self._known_chain_id = None
            if name := self._to_report.get(method.partition("_")[2]):
                self._reported.append([name, *(params or ())])
