"""Spreads orders over worker processes, each with a chain from the pool."""

from __future__ import annotations

import pickle
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from gatewright.core import environment, process
from gatewright.core.errors import CouldNotRun, GatewrightError
from gatewright.core.run import Run
from gatewright.core.toolchain import python
from gatewright.core.workspace import Package
from gatewright.engines import loan
from gatewright.engines.differential import sdks
from gatewright.engines.differential.records import Order, Outline, Sdk
from gatewright.engines.runners.pytest import with_library

# Fewer do not win back the second that a worker spends on imports.
_CASES_PER_WORKER = 100


class Worker:
    """The methods of a `Rig`, in another process."""

    def __init__(self, child: process.Child, limit: float) -> None:
        self._child, self._limit = child, limit

    def tell(self, message: object) -> None:
        assert self._child.stdin
        self._child.stdin.write(pickle.dumps(message))
        self._child.stdin.flush()

    def ask(self, method: str, *params: Any) -> Any:
        assert self._child.stdout
        with self._child.deadline(self._limit, grace=0) as late:
            try:
                self.tell((method, params))
                answer = pickle.load(self._child.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                process.check_interrupted()
                slow = f"gave no answer for {self._limit:g} s. If it is only slow, raise `timeout`."
                problem = f"A worker {slow if late.is_set() else 'ended in the middle of its work.'}"
                raise CouldNotRun(problem, output=self._child.tail()) from None
        if isinstance(answer, GatewrightError):
            answer.output = answer.output or (self._child.tail() if isinstance(answer, CouldNotRun) else "")
            raise answer
        return answer


class Crew:
    """A seat has one worker for each Python environment that it meets, started when first needed."""

    def __init__(self, run: Run, packages: Sequence[Package], lent: loan.Loan, fork: str, cleanup: ExitStack) -> None:
        self.loan, self.fork = lent, fork
        self._run, self._cleanup = run, cleanup
        self._pythons = {each.name: _python_for(run, each) for each in packages}
        self._preload = "web3" if any(sdks.kind_of(run, each) == "python" for each in packages) else "eth_abi"
        self._workers: dict[tuple[int, str], Worker] = {}
        self.sdks: dict[str, Sdk] = {}

    def prepare(self, cases: int) -> list[Outline]:
        """Workers import, SDKs build and the chain is deployed, all at once."""
        self._seats = min(self._run.jobs, -(-cases // _CASES_PER_WORKER))
        first = next(iter(self._pythons.values()))
        started = [self._start(seat, first) for seat in range(self._seats)]
        ready = process.side_by_side(self._make_ready, [None, *self._pythons], jobs=2)
        self.sdks = {sdk.name: sdk for sdk in ready if sdk}
        for worker in started:
            self._brief(worker)
        outlines: list[Outline] = started[0].ask("outlines")
        return outlines

    def worker(self, sdk: str, seat: int = 0) -> Worker:
        if (seat, self._pythons[sdk]) not in self._workers:
            self._brief(self._start(seat, self._pythons[sdk]))
        return self._workers[seat, self._pythons[sdk]]

    def spread(self, orders: Sequence[Order], work: Callable[[Worker, Order], object]) -> None:
        """The first error ends the work of all seats."""
        waiting, stopped = iter(orders), threading.Event()

        def sit(seat: int) -> None:
            try:
                for order in waiting:
                    if stopped.is_set():
                        break
                    with _naming(order):
                        work(self.worker(order.sdk, seat), order)
            except BaseException:
                stopped.set()
                raise

        process.side_by_side(sit, range(self._seats), self._seats)

    def _make_ready(self, sdk: str | None) -> Sdk | None:
        if sdk:
            return sdks.prepared(self._run, sdk)
        assert self.loan.pool
        with self.loan.pool.lease(self.fork or None, history=False):
            return None

    def _start(self, seat: int, interpreter: str) -> Worker:
        run = self._run
        env = with_library(run, {**environment.for_tests(run), **self.loan.env, "PYTHONHASHSEED": "0"})
        argv = [interpreter, "-P", "-m", "gatewright.engines.differential.worker", self._preload]
        child = self._cleanup.enter_context(process.Child(argv, env=env, cwd=run.root, streams="pipe"))
        self._workers[seat, interpreter] = Worker(child, run.config.differential.timeout)
        return self._workers[seat, interpreter]

    def _brief(self, worker: Worker) -> None:
        worker.tell((self.fork, list(self.sdks.values())))


@contextmanager
def hired(run: Run, packages: Sequence[Package], fork: str | None) -> Iterator[Crew]:
    """Ask its `loan` for faults after the block."""
    with loan.chains(run, "fork" if fork else "local") as lent, ExitStack() as cleanup:
        yield Crew(run, packages, lent, fork or "", cleanup)


@contextmanager
def _naming(order: Order) -> Iterator[None]:
    """A case that hangs or kills its worker leaves no trial to replay."""
    try:
        yield
    except CouldNotRun as error:
        case = "" if order.serial is None else f"case {order.serial}, "
        raise CouldNotRun(f"{error} It was at {case}{order.operation} in {order.sdk}.", output=error.output) from None


def _python_for(run: Run, package: Package) -> str:
    is_python = sdks.kind_of(run, package) == "python"
    return str(python.environment(run, package).python) if is_python else sys.executable
