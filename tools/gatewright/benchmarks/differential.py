"""`differential.run` on the example's Python SDK, against a plain web3.py snapshot-and-revert loop.

The loop runs the same operations, adapter and cases, over HTTP with web3's defaults. It is given every advantage
that costs no code: it builds each scene only once, and its imports and its anvil are ready before its clock
starts. Ours is the whole command.
"""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from types import SimpleNamespace

from gatewright.differential import Executed, World
from gatewright.engines.chain import pool
from gatewright.engines.differential import generate, loading
from gatewright.engines.differential.schedule import Schedule, by_scene
from support import Repo
from vault_sdk import VaultError
from web3 import HTTPProvider, Web3

from benchmarks.harness import Row, timed

CASES, MANY = 2_000, 10_000
WEIGHTS = {"boundary": 60, "extreme": 20, "middle": 20}


def rows(folder: Path) -> Iterator[Row]:
    example = Repo.example(folder / "example")

    def ours(cases: int, *flags: str) -> None:
        assert example.invoke("differential.run", "--package", "sdk-py", "--cases", cases, *flags).returncode == 0

    ours(50)
    with example.run() as run, pool.serve(run) as chains, chains.lease() as lease:
        theirs = timed(partial(plain_loop, PlainWorld(lease), example.root / "tests/differential"))
    against = "a plain web3.py snapshot-and-revert loop"
    yield Row(f"{CASES:,} differential cases", against, few := timed(partial(ours, CASES)), theirs, goal=3)
    yield Row("the same, on one worker", against, timed(partial(ours, CASES, "--jobs", "1")), theirs)
    yield Row(f"{MANY:,} differential cases", f"5 runs of {CASES:,}", timed(partial(ours, MANY)), 5 * few, goal=1)


class PlainWorld(World):
    """Every call goes through an ordinary `Web3`."""

    def __init__(self, lease) -> None:
        super().__init__(lease)
        self.w3 = Web3(HTTPProvider(lease.url))
        self.lease = SimpleNamespace(call=self._call)

    def _call(self, method: str, *params: object) -> object:
        result = self.w3.provider.make_request(method, params)["result"]
        if method == "eth_sendTransaction":
            self.w3.eth.wait_for_transaction_receipt(result, poll_latency=0.001)
        return result


def plain_loop(world: PlainWorld, folder: Path) -> None:
    operations, adapter = loading.operations(f"{folder}/operations.py"), loading.names_in(f"{folder}/sdk_py.py")
    schedule = Schedule([loading.outline(*each) for each in operations.items()], ["sdk-py"], seed=1)
    world.rpc("anvil_setBlockTimestampInterval", 0)
    orders = by_scene(schedule.first(CASES, schedule.lanes))
    for (name, world.mode), group in groupby(orders, lambda order: (order.operation, order.mode)):
        operation, bare = operations[name], world.rpc("evm_snapshot")
        operation.scene(world)
        for mode in operation.modes:
            if mode.name == world.mode and mode.enter:
                mode.enter(world)
        amounts, sdk = operation.inputs(world), adapter[type(operation).__name__]()
        for order in group:
            snapshot = world.rpc("evm_snapshot")
            _one_case(world, operation, sdk, generate.draw(amounts, WEIGHTS, order.number, 1, name, world.mode).inputs)
            world.rpc("evm_revert", snapshot)
        world.rpc("evm_revert", bare)


def _one_case(world, operation, sdk, case) -> None:
    operation.arrange(world, case)
    said = sdk.preview(world, case)
    try:
        sdk.execute(world, case)
    except VaultError:
        assert not said.viable
    else:
        done = Executed(None, world.rpc("eth_getBlockReceipts", "latest"))
        assert said.viable and said.numbers == operation.numbers(world, case, done)
