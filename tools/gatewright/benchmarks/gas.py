"""`gas.check` against the forge run that it wraps, and on very large baselines."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path

from gatewright.core import process
from gatewright.engines.forge import Forge
from gatewright.engines.runners.forge import Results, TestResult
from gatewright.gates.gas import snapshots
from gatewright.gates.gas.compare import compare
from gatewright.gates.gas.measure import entries_of
from gatewright.gates.gas.policy import Policy
from gatewright.gates.gas.report import Report
from support import FOUNDRY_TOML, PRAGMA, VM, Repo

from benchmarks.harness import Row, side_by_side

MANY = f"""{PRAGMA}
interface Vm {{
    function snapshotValue(string calldata, string calldata, uint256) external;
    function toString(uint256) external returns (string memory);
}}
contract ManyTest {{
    function take(uint256 i) external {{ {VM}.snapshotValue({VM}.toString(i % 100), {VM}.toString(i), 21000 + i); }}
    function test_many() public {{ for (uint256 i; i < COUNT; i++) this.take(i); }}
}}
"""


def rows(folder: Path) -> Iterator[Row]:
    example = Repo.example(folder / "example")
    unit_tier = ["--nmt=^(invariant|testFork)", "--nmp={*.fork.t.sol,**/fork/*}"]
    ours, theirs = _whole_commands(example, "contracts", unit_tier, rounds=9)
    yield Row("`gas.check`, warm", "bare `forge test --json`, same tests", ours, theirs, most_extra=0.3)
    for count in (10_000, 100_000):
        repo = Repo.create(folder / str(count))
        repo.write({"foundry.toml": FOUNDRY_TOML, "test/Many.t.sol": MANY.replace("COUNT", str(count))})
        assert repo.invoke("gas.update").returncode == 0
        ours, theirs = _whole_commands(repo, "root", [], rounds=3)
        goal = count / 10_000
        yield Row(f"`gas.check`, {count:,} named values", "bare `forge test --json`", ours, theirs, most_extra=goal)
        [ours] = side_by_side(_judging(repo, count))
        yield Row(f"{count:,} test rows parsed and judged, all changed", "nothing", ours, 0, most_extra=goal)


def _whole_commands(repo: Repo, package: str, filters: list[str], rounds: int) -> list[float]:
    def ours() -> None:
        assert repo.invoke("gas.check").returncode == 0

    ours()
    with repo.run() as run:
        forge = Forge(run, run.workspace.named(package, ""))
        argv, env = [forge.tool.path, "test", "--json", "--fuzz-seed=1", *filters], forge.env
        return side_by_side(
            ours, lambda: process.run(argv, env=env, cwd=forge.package.path).require("forge"), rounds=rounds
        )


def _judging(repo: Repo, count: int) -> Callable[[], object]:
    """From the baseline's text and forge's results to a verdict. No compiler could build that many tests quickly."""
    draw = random.Random(1).randrange
    tests = [(f"Suite{i // 50}Test", f"test_case{i}()", draw(5_000, 900_000)) for i in range(count)]
    text = "\n".join(f"{contract}:{name} (gas: {gas})" for contract, name, gas in tests)
    results: Results = {}
    for contract, name, gas in tests:
        result = TestResult("Success", {"Unit": {"gas": gas * draw(900, 1100) // 1000}})
        results.setdefault(f"test/{contract}.t.sol:{contract}", {})[name] = result

    def judge() -> None:
        with repo.run() as run:
            changes = compare(snapshots.parse_tests(text, ""), entries_of(results, set()), lambda _: None)
            report = Report(run)
            report.add(run.workspace.packages[0], changes, {}, Policy(run.config.gas))
            assert len(report.verdict("").checks) == count

    return judge
