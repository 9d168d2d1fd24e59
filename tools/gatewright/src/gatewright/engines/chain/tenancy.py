"""The pool's side of one lease: the requests that a worker can make."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import TYPE_CHECKING, Any

from gatewright.core.errors import CouldNotRun, GatewrightError, UsageError
from gatewright.engines.chain.client import PROTOCOL, ROOT
from gatewright.engines.chain.hook import checksummed
from gatewright.engines.chain.node import Node, Saved
from gatewright.engines.chain.state import REPORTED, Call

if TYPE_CHECKING:
    from gatewright.engines.chain.pool import Pool


class Tenancy:
    """Holds at most one node, and the states that its worker has saved, by number."""

    def __init__(self, pool: Pool, *, history: bool = True) -> None:
        self._pool, self._history = pool, history
        self._held: Node | None = None
        self._saved: dict[int, Saved] = {}
        self._numbers = count(ROOT + 1)
        self._faults: dict[str, bool] = {}  # with whether the worker has been told
        self._requests: dict[str, Callable[..., Any]] = {
            "target": pool.target,
            "lease": self._lease,
            "save": self._save,
            "restore": self._restore,
            "forget": self._forget,
            "key": self._key,
            "explain": self._explain,
            "faults": self._untold_faults,
            "release": self.close,
            "differential": pool.differential,
        }

    def answer(self, method: str, *params: Any) -> Any:
        try:
            with _files_at_fault():
                return self._requests[method](*params)
        except GatewrightError as error:
            if method in ("lease", "save", "restore", "explain"):
                self._faults[self._pool.record(error)] = method == "lease"
            raise

    def close(self) -> None:
        if node := self._held:
            self._held = None
            self._pool.give_back(node)

    @property
    def _node(self) -> Node:
        if not self._held:
            raise UsageError("The chain has been given back.", "Use it only inside the tests that leased it.")
        return self._held

    def _lease(self, protocol: int, target: str) -> dict[str, Any]:
        if protocol != PROTOCOL:
            raise UsageError(
                f"The chain client speaks version {protocol}, and the pool {PROTOCOL}.",
                "Install the repository's dependencies again, so that both come from tools/gatewright.",
            )
        self.close()
        node, recipe = self._pool.take(target)
        self._held, self._saved = node, {ROOT: node.root}
        socket = self._restore(ROOT, [])
        with node.watched():
            rpc = node.anvil.rpc
            return {
                "url": node.anvil.url,
                "socket": socket,
                "chainId": int(rpc.call("eth_chainId"), 16),
                "accounts": [checksummed(rpc, account) for account in rpc.call("eth_accounts")],
                "deployment": {name: checksummed(rpc, value) for name, value in recipe.addresses.items()},
                "report": REPORTED,
            }

    def _save(self, reported: list[Call]) -> int | None:
        """None if the chain is as it was last saved or restored."""
        before = self._node.current
        if (saved := self._node.save(reported)) is before:
            return None
        self._saved[number := next(self._numbers)] = saved
        return number

    def _restore(self, number: int, reported: list[Call]) -> str:
        """The path of anvil's socket, which is new when anvil is."""
        node, saved = self._node, self._saved[number]
        try:
            node.restore(saved, reported, history=self._history)
        except CouldNotRun as error:  # the run is an error now, but the other tests can still have their say
            self._faults.setdefault(self._pool.record(error), False)
            node.replace(saved)
        return node.anvil.rpc.path

    def _forget(self, *numbers: int) -> None:
        for number in numbers:
            del self._saved[number]

    def _key(self, account: str) -> str:
        if key := self._node.anvil.private_keys().get(account.lower()):
            return key
        raise UsageError(f"{account} is not one of the chain's accounts.", "Impersonate it instead.")

    def _explain(self) -> None:
        """For a worker that has lost its connection to anvil."""
        raise self._node.death() or CouldNotRun("anvil stopped answering.")

    def _untold_faults(self) -> list[str]:
        if self._held and (death := self._held.death()):
            self._faults.setdefault(self._pool.record(death), False)
        untold = [fault for fault in (*self._faults, *self._pool.unattended_faults()) if not self._faults.get(fault)]
        self._faults.update(dict.fromkeys(untold, True))
        return untold


def described(error: GatewrightError) -> str:
    """The problem on the first line, and the tool's output after it."""
    return f"{error}\n{error.output}".strip()


@contextmanager
def _files_at_fault() -> Iterator[None]:
    """This thread's errors reach no command, and a full disk must not pass for a failed test."""
    try:
        yield
    except OSError as error:
        raise CouldNotRun.of_system(error) from None
