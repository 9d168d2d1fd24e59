"""The run's chains. A worker leases one by connecting, and frees it by hanging up, or by dying."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from gatewright.core.errors import CouldNotRun, GatewrightError, UsageError, suggest
from gatewright.core.run import Run
from gatewright.engines.chain import server
from gatewright.engines.chain.client import POOL_VARIABLE, Lease
from gatewright.engines.chain.node import Node
from gatewright.engines.chain.recipe import Recipe, recipe
from gatewright.engines.chain.tenancy import Tenancy, described

if TYPE_CHECKING:
    from gatewright.engines.fork.session import Session


@contextmanager
def serve(run: Run, fork: Session | None = None) -> Iterator[Pool]:
    """Local chains, or with `fork`, forks of its chains. Nothing starts until a worker asks."""
    with Pool(run, fork) as pool:
        yield pool


class Pool:
    """`env` is all that a child needs to lease a chain."""

    env: dict[str, str]

    def __init__(self, run: Run, fork: Session | None = None) -> None:
        self._run, self._fork = run, fork
        self._lock = threading.Lock()
        self._nodes: dict[Node, str] = {}  # each with the name of its fork; empty for a local chain
        self._free: list[Node] = []
        self._faults: list[str] = []
        self._cannot_start: dict[str, GatewrightError] = {}
        self._closed = False
        self._cleanup = ExitStack()

    def __enter__(self) -> Pool:
        self.env = {POOL_VARIABLE: self._cleanup.enter_context(server.listening(lambda: Tenancy(self)))}
        return self

    def __exit__(self, *_: object) -> None:
        self.faults()
        with self._lock:
            self._closed = True
            nodes, self._nodes = self._nodes, {}
        with self._cleanup:
            for node in nodes:
                self._cleanup.push(node)

    @contextmanager
    def lease(self, fork: str | None = None, *, history: bool = True) -> Iterator[Lease]:
        """A clean chain for this process. Without `history`, resets are cheaper, and the state of
        any block but the latest may be gone."""
        tenancy = Tenancy(self, history=history)
        with closing(tenancy), closing(Lease(tenancy.answer, self.target(name=fork))) as lease:
            yield lease

    def faults(self) -> list[str]:
        """Why the run's results cannot be trusted, each with the end of a log. Works after the block too."""
        for node in list(self._nodes):
            if death := node.death():
                self.record(death)
        return list(self._faults)

    def record(self, error: GatewrightError) -> str:
        fault = described(error)
        with self._lock:
            if fault not in self._faults:
                self._faults.append(fault)
        return fault

    def target(self, file: str = "", marked: bool = False, name: str | None = None) -> str:
        """The name of the fork that a test gets; empty for a local chain."""
        if not (fork := self.forks(file, marked or bool(name))):
            if name:
                raise UsageError(f"A fork of `{name}` is only to be had in the fork tier.", "Move the test there.")
            return ""
        if name and name not in fork.chains:
            raise UsageError(f"No chain `{name}` is being served.", suggest(name, fork.chains))
        return name or fork.default.name

    def forks(self, file: str, marked: bool) -> Session | None:
        """The fork cache, if the tests in `file` run on forks."""
        return self._fork

    def unattended_faults(self) -> list[str]:
        """Faults that workers must report, because no runner will."""
        return []

    def differential(self, sdk: str) -> object:
        """For a test of the differential harness, which can neither read the configuration nor build an SDK."""
        from gatewright.engines.differential import sdks

        return sdks.prepared(self._run, sdk)

    def take(self, target: str) -> tuple[Node, Recipe]:
        """A free node, in whatever state it was left, or a new one."""
        fork = self.forks("", True) if target else None
        plan = self._run.once((self, target), lambda: recipe(self._run, fork.chains[target] if fork else None))
        with self._lock:
            for node in self._free:
                if self._nodes.get(node) == target:
                    self._free.remove(node)
                    return node, plan
        if error := self._cannot_start.get(target):  # or every test would wait for the same time-out
            raise error
        try:
            return self._start(target, plan), plan
        except GatewrightError as error:
            self._cannot_start[target] = error
            raise

    def give_back(self, node: Node) -> None:
        with self._lock:
            self._free.append(node)

    def _start(self, target: str, plan: Recipe) -> Node:
        with ExitStack() as unwanted:
            node = unwanted.enter_context(Node(self._run, plan.args, plan.state))
            with self._lock:
                if self._closed:
                    raise CouldNotRun("The run has ended.")
                self._nodes[node] = target
            unwanted.pop_all()
        return node
