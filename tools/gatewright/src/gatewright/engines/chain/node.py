"""A node that can return to any state that it has saved. This is the only reset logic."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from gatewright.core.errors import CouldNotRun
from gatewright.core.run import Run
from gatewright.engines.anvil import Anvil
from gatewright.engines.chain import state as states
from gatewright.engines.chain.rpc import Disconnected, RpcError
from gatewright.engines.chain.state import Call, State

# anvil keeps the states of the last blocks that it mined, reverted or not, and an old entry's eviction
# takes a newer one of the same hash with it. So it gets room for several tests, and is replaced when full.
_ROOM = 4
_DELEGATION = "0xef0100"


@dataclass(eq=False)
class Saved:
    state: State
    dump: str
    parent: Saved | None


class Node:
    """Its `url` lasts as long as it does; the anvil behind it is replaced when nothing less will do."""

    anvil: Anvil
    root: Saved

    def __init__(self, run: Run, args: Sequence[str], deployed: str | None = None, *, port: int = 0) -> None:
        self._run, self._args, self._deployed, self._port = run, args, deployed, port
        self._history = run.config.chain.history
        self._running = ExitStack()
        self._snapshots: dict[Saved, str] = {}  # from the root up, as anvil stacks them
        self._mined = 0
        self._instance = ""
        self._changing = threading.Lock()  # the pool's thread looks for deaths, and closes nodes
        self._is_up = self._is_closed = False

    def __enter__(self) -> Node:
        with ExitStack() as on_error:
            on_error.push(self)
            self._start(self._port)
            with self.watched():
                defaults = [(states.AUTO_IMPERSONATE, "--auto-impersonate" in self._args), [states.REMOVE_INTERVAL]]
                self.root = self.current = Saved(*states.capture(self.anvil.rpc, defaults), parent=None)
                self._snapshots[self.root] = self.anvil.rpc.call("evm_snapshot")
            on_error.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changing:
            self._stop()
            self._is_closed = True

    def death(self) -> CouldNotRun | None:
        """How its anvil ended, unless we ended it."""
        with self._changing:
            return self.anvil.death() if self._is_up else None

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Turns trouble with the node into an error that carries its log."""
        try:
            yield
        except Disconnected as error:
            raise self.death() or CouldNotRun(f"anvil stopped answering. {error}") from None
        except RpcError as error:
            raise self.anvil.trouble(f"anvil refused {error}.") from None

    def save(self, reported: Sequence[Call] = ()) -> Saved:
        """Keep the chain as it is now. If nothing has changed, that is the state last saved or restored."""
        with self.watched():
            self.anvil.rpc.wait_until_mined()
            state, dump = states.capture(self.anvil.rpc, [*self.current.state.reported, *reported])
            if state != self.current.state:
                self._mined += max(0, state.block_number - self.current.state.block_number)
                self.current = Saved(state, dump, self.current)
                self._snapshots[self.current] = self.anvil.rpc.call("evm_snapshot")
        return self.current

    def restore(self, saved: Saved, reported: Sequence[Call] = (), *, history: bool = True) -> None:
        """Return to `saved`, from wherever a test has left the chain."""
        calls = (*self.current.state.reported, *reported)
        lasting = [call for call in calls if call[0] in states.IRREVERSIBLE]
        with self.watched(), suppress(RpcError):  # a refusal means that a test has undone our snapshots
            if all(tuple(call) in saved.state.reported for call in lasting) and self._revert(saved, history):
                return
        self.replace(saved)

    def replace(self, saved: Saved) -> None:
        """Start anew, on the same port."""
        self._start(self.anvil.port)
        with self.watched():
            self.current = self.root
            self._snapshots[self.root] = self.anvil.rpc.call("evm_snapshot")
            if not self._revert(saved, history=False):
                raise self.anvil.trouble("A new anvil did not come back to the saved block.")

    def _start(self, port: int) -> None:
        self._snapshots, self._mined = {}, 0
        room = ("--prune-history", str(_ROOM * self._history))
        with self._changing:
            self._stop()
            if self._is_closed:
                raise CouldNotRun("The run has ended.")
            self.anvil = self._running.enter_context(Anvil(self._run, *room, *self._args, port=port))
            self._is_up = True
        with self.watched():
            metadata = self.anvil.rpc.call("anvil_metadata")
            self._instance = metadata["instanceId"]
            if metadata.get("forkedNetwork"):
                self._undelegate()
            if self._deployed:
                self.anvil.rpc.call("anvil_loadState", self._deployed)

    def _stop(self) -> None:
        self._is_up = False
        self._running.close()

    def _undelegate(self) -> None:
        """On real chains the well-known test accounts delegate to sweepers, which forward all they get."""
        rpc = self.anvil.rpc
        for account in rpc.call("eth_accounts"):
            if rpc.call("eth_getCode", account, "latest").startswith(_DELEGATION):
                rpc.call("anvil_setCode", account, "0x")

    def _revert(self, saved: Saved, history: bool) -> bool:
        """False if this anvil cannot get there."""
        if not self._settle():
            return False
        metadata, senders = self.anvil.rpc.batch(["anvil_metadata"], ["eth_accounts"])
        self._mined += max(0, metadata["latestBlockNumber"] - self.current.state.block_number)
        if metadata["instanceId"] != self._instance or (history and self._mined >= (_ROOM - 1) * self._history):
            return False
        if saved not in self._snapshots and not self._load(saved):
            return False
        if not self._rewind(saved):
            return False
        self.anvil.rpc.batch(*saved.state.calls(senders))
        self._snapshots[saved], block = self.anvil.rpc.batch(["evm_snapshot"], ["anvil_nodeInfo"])
        self.current = saved
        return bool(block["currentBlockHash"] == saved.state.block_hash)

    def _settle(self) -> bool:
        """Leave no transaction in the pool or in the miner's hands, where it would outlive the revert."""
        rpc = self.anvil.rpc
        pool, block_time = rpc.batch(["txpool_status"], ["anvil_getIntervalMining"])
        if pool == {"pending": "0x0", "queued": "0x0"} and not block_time:
            return True
        mined = rpc.wait_until_mined()
        if not mined and rpc.call("anvil_getAutomine"):
            return False
        rpc.batch(["evm_setIntervalMining", 0], ["anvil_dropAllTransactions"])
        rpc.call("evm_mine")  # waits its turn behind any block in the making
        return True

    def _load(self, saved: Saved) -> bool:
        """Loading merges, so it must start from an ancestor."""
        base = saved
        while base not in self._snapshots:
            base = base.parent or self.root
        if not self._rewind(base):
            return False
        self._snapshots[base] = self.anvil.rpc.call("evm_snapshot")
        self.anvil.rpc.call("anvil_loadState", saved.dump)
        self._snapshots[saved] = self.anvil.rpc.call("evm_snapshot")  # reverting to it sets the clock
        return True

    def _rewind(self, saved: Saved) -> bool:
        """A revert uses up its snapshot and all later ones."""
        while (top := self._snapshots.popitem())[0] is not saved:
            continue
        return bool(self.anvil.rpc.call("evm_revert", top[1]))
