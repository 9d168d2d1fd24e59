"""100,000 isolated tests on a chain: the suites of `benchmarks.chain`, and reads of a fork with no latency.

`e2e` runs as `integration` does, and is left out. 1,000 invariants, of 100 calls each, stand for the invariant tier.
"""

from collections.abc import Iterator
from pathlib import Path

from fork.fake_endpoint import READER, FakeEndpoint
from fork.helpers import table
from support import FOUNDRY_TOML, PRAGMA, Repo

from benchmarks import chain
from benchmarks.scale.meter import Cost, Growth, cost, growth

_FILES = 20
_FORK_TEST = f"""
    import os, pytest

    @pytest.mark.parametrize("slot", range(int(os.environ["EACH"])))
    def test_reads(w3, slot):
        assert any(w3.eth.get_storage_at("{READER}", slot))
"""
_INVARIANTS = f"""{PRAGMA}import "../src/Tally.sol";
    contract TallyTest {{ Tally tally; function setUp() public {{ tally = new Tally(); }} CHECKS }}
"""
_INVARIANT = "function invariant_{0}() public view {{ require(tally.total() >= 0); }}\n"


def rows(folder: Path) -> Iterator[Growth]:
    yield from growth(transactions, folder, 100_000)
    yield from growth(reads, folder, 100_000)
    yield from growth(invariants, folder, 1000)


def transactions(folder: Path, count: int) -> Iterator[Cost]:
    repo = chain.our_repository(folder, _FILES)
    for package, runner in (("root", "pytest"), ("sdk", "vitest")):
        yield _tier(repo, f"integration -- --package {package}", count, f"transaction tests under {runner}")


def reads(folder: Path, count: int) -> Iterator[Cost]:
    repo = Repo.create(folder).configure(f'stages.fork.pass-env = ["EACH"]\n{table()}')
    repo.write({f"tests/fork/test_{number}.py": _FORK_TEST for number in range(_FILES)})
    with FakeEndpoint() as endpoint:
        yield _tier(repo, "fork", count, "pytest tests of a slot each", BASE_RPC_URL=endpoint.url)


def invariants(folder: Path, count: int) -> Iterator[Cost]:
    repo = Repo.create(folder).write(
        {**chain.PROJECT, "foundry.toml": f"{FOUNDRY_TOML}[invariant]\nruns = 10\ndepth = 10\n"}
    )
    checks = "".join(map(_INVARIANT.format, range(10)))
    repo.write({f"test/T{number}.t.sol": _INVARIANTS.replace("CHECKS", checks) for number in range(count // 10)})
    cost(repo, "invoke forge.build")
    yield cost(repo, "nox -s invariant", f"{count:,} invariants")
    assert repo.receipt("invariant")["counts"]["passed"] == count


def _tier(repo: Repo, command: str, count: int, about: str, **env: str) -> Cost:
    """After a run of one test for each file, which installs and deploys."""
    for each in (1, count // _FILES):
        spent = cost(repo, f"nox -s {command}", f"{count:,} {about}", env={**env, "EACH": str(each)})
    assert repo.receipt(command.split()[0])["counts"]["passed"] == count
    return spent
