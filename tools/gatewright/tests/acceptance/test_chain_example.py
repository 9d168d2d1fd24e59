"""The example's chain tiers: in any order, offline, outside the runner, and red when they should be."""

import pytest
from gatewright.core.toolchain import node
from support import BIN, Repo

SHUFFLE = """
import os, random

def pytest_collection_modifyitems(items):
    random.Random(os.environ["GATEWRIGHT_SEED"]).shuffle(items)
"""


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    repo = Repo.example(tmp_path_factory.mktemp("example") / "my répo")
    shuffled = "export default { test: { sequence: { shuffle: true } } };"
    repo.write({"packages/sdk-py/conftest.py": SHUFFLE, "packages/sdk-ts/vitest.config.mjs": shuffled}).commit()
    assert [repo.nox(tier).returncode for tier in ("integration", "fork")] == [0, 0]
    return repo


@pytest.mark.parametrize("tier", ["integration", "fork"])
@pytest.mark.parametrize(("seed", "jobs"), [(2, 1), (3, 2)])
def test_it_passes_shuffled_and_offline_without_deploying_again(example, tier, seed, jobs):
    done = example.nox(tier, "--offline", "--seed", seed, "--jobs", jobs)
    receipt = example.receipt(tier)
    assert (done.returncode, "deploying" in done.stdout, receipt["counts"]["skipped"]) == (0, False, 0)
    assert {"sdk-py", "sdk-ts"} <= {check["package"] for check in receipt["checks"]}
    assert not any(use["upstream_calls"] for use in receipt["fork"])
    assert example.git("status", "--porcelain") == ""


def test_two_sessions_run_at_once(example):
    with example.start("nox", "-s", "integration") as one, example.start("nox", "-s", "fork") as other:
        outputs = one.communicate()[0], other.communicate()[0]
    assert (one.returncode, other.returncode) == (0, 0), outputs


def test_an_editor_runs_local_and_fork_tests_together(example):
    env = {"GATEWRIGHT_PYTHON": str(BIN / "python"), "GATEWRIGHT_SEED": "5"}
    assert example.call("pytest", "-q", "packages/sdk-py", env=env).returncode == 0
    with example.run() as run:
        vitest = node.environment(run, run.workspace.named("sdk-ts", "this test")).command("vitest")
    assert example.call(*vitest, "run", "--root=packages/sdk-ts", "vault.", env=env).returncode == 0


def test_a_changed_contract_is_deployed_again_and_fails_both_sdks(example):
    change = ("packages/contracts/src/Vault.sol", "COOLDOWN = 1 days", "COOLDOWN = 1 days + 1")
    example.edit(*change)
    try:
        assert example.nox("integration").returncode == 1
    finally:
        example.edit(change[0], change[2], change[1])
    failed = {check["package"] for check in example.receipt("integration")["checks"] if check["outcome"] == "failed"}
    assert {"sdk-py", "sdk-ts"} <= failed
