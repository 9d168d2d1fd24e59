"""A fork suite behind the cache, against the same suite on anvils that fork the endpoint themselves.

The suite is pytest and web3.py. Each test is isolated by a snapshot and reads 20 random slots in one call; each
slot is read by two tests. The endpoint takes 50 ms and has no rate limit. anvil's throttle is off, and its own
cache has had a whole run to fill. Every run records what it read, which must equal the direct fork's record.

The runs that wait on the endpoint for minutes, ours included, overlap; they start one after another, so that
none competes for the processor while it loads. The quick runs have the machine to themselves.
"""

import json
import random
import shutil
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import product
from pathlib import Path

from gatewright.core.run import Run
from gatewright.core.toolchain import foundry
from tests.fork.fake_endpoint import READER, FakeEndpoint
from tests.support import CHECKOUT, Repo

from benchmarks.harness import Row, timed

SIZES, WORKERS = (1500, 1000), (1, 4)
SLOTS_PER_TEST, LATENCY = 20, 0.05
PIN, MOVED = 900, 950
ROUNDS = 3

SUITE = f"""
    import json, os, pathlib, pytest

    GROUPS = json.loads(pathlib.Path(__file__).with_name("slots.json").read_text())

    @pytest.mark.parametrize("index", range(len(GROUPS)))
    def test_reads(w3, index):
        values = w3.eth.call({{"to": "{READER}", "data": b"".join(slot.to_bytes(32) for slot in GROUPS[index])}})
        assert len(values) == 32 * len(GROUPS[index]) and any(values)
        pathlib.Path("read", str(index)).write_bytes(values)
"""

DIRECT = """
    import os, subprocess, pytest
    from web3 import Web3

    @pytest.fixture(scope="session")
    def node():
        fork = ["--fork-url", os.environ["BASE_RPC_URL"], "--fork-block-number", os.environ["BLOCK"]]
        argv = [os.environ["ANVIL"], "--port", "0", "--no-rate-limit", *fork]
        with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as anvil:
            address = next(line.split()[-1] for line in anvil.stdout if line.startswith("Listening on"))
            w3 = Web3(Web3.HTTPProvider(f"http://{address}"))
            w3.provider.make_request("anvil_setLoggingEnabled", [False])
            yield w3
            anvil.terminate()  # it saves its cache on the way out

    @pytest.fixture
    def w3(node):
        snapshot = node.provider.make_request("evm_snapshot", [])["result"]
        yield node
        node.provider.make_request("evm_revert", [snapshot])
"""


class Contender:
    """One copy of the suite, with an endpoint of its own, so that its calls can be counted."""

    def __init__(self, folder: Path, size: int, workers: int, endpoint: FakeEndpoint) -> None:
        self.workers, self.endpoint = workers, endpoint
        self.repo = Repo.create(folder).write(
            {"tests/fork/test_reads.py": SUITE, "tests/fork/slots.json": json.dumps(_groups(size))}
        )
        self.read: dict[int, dict[str, bytes]] = {}

    def ours(self, block: int) -> float:
        self.repo.configure(f'fork.base = {{ chain-id = 8453, block = {block}, url-env = ["BASE_RPC_URL"] }}')
        seconds = self._timed(block, "nox", "-s", "fork", "--", "--jobs", str(self.workers))
        if repeats := self.endpoint.repeats():
            raise AssertionError(f"fetched twice: {repeats[:3]}")
        return seconds

    def direct(self, block: int, anvil: Path) -> float:
        self.repo.write({"tests/fork/conftest.py": DIRECT})
        workers = f"-n{self.workers if self.workers > 1 else 0}"
        env = {"ANVIL": str(anvil), "BLOCK": str(block), "HOME": str(self.repo.root)}
        return self._timed(block, "pytest", "-q", workers, "-p", "no:gatewright.faces.pytest_plugin", **env)

    def _timed(self, block: int, *argv: str, **env: str) -> float:
        record = self.repo.root / "read"
        shutil.rmtree(record, ignore_errors=True)
        record.mkdir()
        self.endpoint.forget()

        def work() -> None:
            if (done := self.repo.call(*argv, env={"BASE_RPC_URL": self.endpoint.url, **env})).returncode:
                raise AssertionError(done.stdout)

        seconds = timed(work)
        self.read[block] = {path.name: path.read_bytes() for path in record.iterdir()}
        return seconds


class Case:
    def __init__(self, folder: Path, size: int, workers: int, cleanup: ExitStack) -> None:
        self.name = f"{size:,} slots, {workers} worker{'s' * (workers > 1)}"
        self.cached, self.warm, self.cold = (
            Contender(folder / f"{name}-{size}-{workers}", size, workers, cleanup.enter_context(FakeEndpoint()))
            for name in ("cached", "warm", "cold")
        )
        self.slow: list[Future[float]] = []

    def start_slow_runs(self, pool: ThreadPoolExecutor, anvil: Path) -> None:
        loading = timed(lambda: self.warm.direct(PIN, anvil))  # fills anvil's own cache, without the latency
        for contender in (self.cached, self.warm, self.cold):
            contender.endpoint.latency = LATENCY
        runs = (partial(self.warm.direct, PIN, anvil), partial(self.cold.direct, MOVED, anvil))
        for run in (*runs, partial(self.cached.ours, PIN)):
            self.slow.append(pool.submit(run))
            time.sleep(loading / 2)

    def rows(self) -> Iterator[Row]:
        warm, cold, first = (each.result() for each in self.slow)
        self._compare(PIN, self.warm)
        rerun = statistics.median(self._rerun() for _ in range(ROUNDS))
        moved = statistics.median(self._move() for _ in range(ROUNDS))
        yield Row(f"fork suite, rerun, 0 upstream calls: {self.name}", "anvil with its own cache", rerun, warm, 20)
        yield Row(f"fork suite, moved pin: {self.name}", "anvil, cold", moved, cold, 10)
        yield Row(f"fork suite, first run: {self.name}", "anvil, cold", first, cold, 1.7)

    def _rerun(self) -> float:
        seconds = self.cached.ours(PIN)
        if calls := self.cached.endpoint.calls:
            raise AssertionError(f"a warm run asked for {calls[:3]}")
        self._compare(PIN, self.warm)
        return seconds

    def _move(self) -> float:
        shutil.rmtree(self.cached.repo.root / f".gatewright/fork/8453/{MOVED}", ignore_errors=True)
        seconds = self.cached.ours(MOVED)
        self._compare(MOVED, self.cold)
        return seconds

    def _compare(self, block: int, direct: Contender) -> None:
        if not direct.read[block] or self.cached.read[block] != direct.read[block]:
            raise AssertionError(f"{self.name}: the cache's values at block {block} differ from a direct fork's")


def rows(folder: Path) -> Iterator[Row]:
    with Run(CHECKOUT) as run, ExitStack() as cleanup:
        anvil = foundry.tool(run, "anvil").path
        cases = [Case(folder, size, workers, cleanup) for workers, size in product(WORKERS, SIZES)]
        with ThreadPoolExecutor(3 * len(cases)) as pool:
            for case in cases:
                case.start_slow_runs(pool, anvil)
        for case in cases:
            yield from case.rows()


def _groups(size: int) -> list[list[int]]:
    chance = random.Random(size)
    slots = [chance.getrandbits(200) for _ in range(size)]
    order = [*chance.sample(slots, size), *chance.sample(slots, size)]
    return [order[start : start + SLOTS_PER_TEST] for start in range(0, len(order), SLOTS_PER_TEST)]
