"""Each fork command on a cache of a million slots, and the differential commands on 100,000 cases' records.

Each is held against ten runs at a tenth of the size, so a ratio below 1 means that time grows faster than the job.
The endpoint has no latency. No differential case is executed: made-up answers stand in for the workers', a tenth of
them mismatches, which leaves the scheduling, the judging and the reports.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tests.facts.helpers import region
from tests.fork import large
from tests.fork.fake_endpoint import READER, FakeEndpoint
from tests.fork.helpers import table
from tests.support import Repo

from benchmarks.harness import Row, timed

SLOTS, CASES = 1_000_000, 100_000

FORK_TEST = f"""
    def test_reads(w3):
        assert all(any(w3.eth.get_storage_at("{READER}", slot)) for slot in range(100))
"""
OPERATIONS = """
    from gatewright.differential import Mode, Operation

    class Pay(Operation):
        modes = (Mode("normal", weight=3), Mode("paused"))
        inputs = numbers = None
"""
MADE_UP = """
from gatewright.engines.differential import crew
from gatewright.engines.differential.records import Draw, Finding, GasSample, Trial

def answer(worker, method, *params, ask=crew.Worker.ask):
    if method in ("outlines", "shrunk"):
        return params[0] if params else ask(worker, method)
    order = params[0]
    wrong = Finding("mismatch", f"fee was previewed as {order.number}.", "NUMBERS", True)
    finding = wrong if order.number % 10 == 9 else Finding("agreed", accepted=True)
    trial = Trial(order, Draw({"amount": 10**18 + order.number}, "middle"), finding)
    if method == "trial":
        return trial
    return trial, [GasSample(delay, 50_000, 60_000, 50_000 + order.number, 45_000) for delay in params[1]]

crew.Worker.ask = answer
"""


class Cost(NamedTuple):
    seconds: float
    bytes: int


def rows(folder: Path) -> Iterator[Row]:
    for measure, size, unit in ((_fork_costs, SLOTS, "slots"), (_differential_costs, CASES, "cases")):
        tenth, whole = (dict(measure(Repo.create(folder / f"{n}-{unit}"), n)) for n in (size // 10, size))
        for work, cost in whole.items():
            if unit == "slots" and cost.bytes > large.MOST_BYTES:
                raise AssertionError(f"{work} took {cost.bytes / 1e6:.0f} MB")
            ours = f"{work}: {size:,} {unit}, {cost.bytes / 1e6:.0f} MB"
            against = f"10 runs with {size // 10:,}, {tenth[work].bytes / 1e6:.0f} MB"
            yield Row(ours, against, cost.seconds, 10 * tenth[work].seconds, goal=1)


def _fork_costs(repo: Repo, slots: int) -> Iterator[tuple[str, Cost]]:
    facts = "\n".join(f'"Slot {n}" = {{ at = "{READER}", slot = {n} }}' for n in range(slots // 1000))
    repo.write({"reads.py": large.READS, "tests/fork/test_reads.py": FORK_TEST, "F.md": region(facts)})
    with FakeEndpoint() as endpoint:

        def cost(*argv: object, fetches: int = 0) -> Cost:
            endpoint.forget()
            found = _cost(repo, *argv, env={"BASE_RPC_URL": endpoint.url})
            if (fetched := len(endpoint.asked("eth_getStorageAt"))) != fetches:
                raise AssertionError(f"{argv} fetched {fetched:,} slots, not {fetches:,}")
            return found

        large.fill(repo.configure(table()), endpoint, slots)
        yield "`fork.status`", cost("invoke", "fork.status")
        yield "`nox -s fork`, one test", cost("nox", "-s", "fork")
        yield "`fork.exec`, reading every slot", cost(*large.reading(slots, offline=True))
        yield "`fork.facts`, a fact for each 1,000 slots", cost("invoke", "fork.facts")
        yield "`fork.pin`", cost("invoke", "fork.pin", "--block", "950", fetches=slots)
        yield "`fork.warm`, after that", cost("invoke", "fork.warm")
        yield "`fork.prune`", cost("invoke", "fork.prune")
        repo.configure(table(block=960))
        yield "`nox -s fork`, one test, moved pin", cost("nox", "-s", "fork", fetches=slots)
    shutil.rmtree(repo.root)


def _differential_costs(repo: Repo, cases: int) -> Iterator[tuple[str, Cost]]:
    repo.write(
        {"tests/differential/operations.py": OPERATIONS, "sdk.py": "", "tasks.py": repo.read("tasks.py") + MADE_UP}
    )
    repo.configure('differential.sdks.root = "sdk.py"')
    yield "`differential.run`", _cost(repo, "invoke", "differential.run", "--cases", str(cases), code=1)
    delays = ",".join(map(str, range(10)))
    yield "`gas.variance`", _cost(repo, "invoke", "gas.variance", "--amounts", str(cases // 10), "--delays", delays)
    if {len(repo.receipt(stage)["checks"]) for stage in ("differential.run", "gas.variance")} != {cases}:
        raise AssertionError("a receipt lacks cases")


def _cost(repo: Repo, *argv: object, **options: object) -> Cost:
    peaks: list[int] = []
    seconds = timed(lambda: peaks.append(large.peak_memory(repo, *argv, **options)))
    return Cost(seconds, peaks[0])
