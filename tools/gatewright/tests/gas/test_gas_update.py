import re

import pytest
from gatewright.engines.forge import Forge
from support import PRAGMA

FORKED = f"""{PRAGMA}
import "./Vm.sol";
contract ChainTest {{ function test_there() public {{ vm.snapshotValue("far", 7); }} }}
"""


def test_the_files_are_those_that_forge_writes_and_reads(project):
    ours = project.baseline()
    with project.run() as run:
        forge, file = Forge(run, run.workspace.packages[0]), project.root / ".gas-snapshot"
        assert forge.call("snapshot", "--check", file, "--fuzz-seed=1", "--nmt=Fuzz").ok
        assert forge.call("snapshot", "--snap", file, "--fuzz-seed=1", env={"FORGE_SNAPSHOT_EMIT": "true"}).ok
    assert project.baseline() == ours


def test_fuzz_figures_alone_do_not_rewrite_the_baseline(project):
    project.write({".gas-snapshot": re.sub(r"μ: \d+", "μ: 21", project.read(".gas-snapshot"))})
    before = project.baseline()
    assert project.invoke("gas.check").returncode == project.invoke("gas.update").returncode == 0
    assert project.baseline() == before


@pytest.mark.parametrize("recorded", [True, False])
def test_a_renamed_group_is_an_orphan_that_only_a_full_update_prunes(project, recorded):
    project.write({"snapshots/Old.json": {"one": "5"}})
    if recorded:
        project.edit("baselines/gas.json", '"Store": {', '"Old": {"one": "StoreTest:test_one()"}, "Store": {')
    else:
        project.git("rm", "-rq", "baselines")
    assert project.invoke("gas.check").returncode == 1
    assert project.statuses() == {"Old:one": "vanished"}
    assert project.invoke("gas.update", "--path", "test/Other.t.sol").returncode == 0
    assert "Old.json" in project.baseline()
    assert project.invoke("gas.update").returncode == 0
    assert "Old.json" not in project.baseline()


@pytest.mark.parametrize("flags", [["--path", "test/Other.t.sol"], ["--", "--mt", "test_other|test_one"]])
def test_a_filtered_update_keeps_what_it_did_not_measure(project, flags):
    before = project.baseline()
    project.edit("snapshots/OtherTest.json", "42", "1")
    assert project.invoke("gas.update", *flags).returncode == 0
    assert project.baseline() == before
    assert project.not_run("gas.update")["Store:two"] == "filtered out"
    assert project.receipt("gas.update")["complete"] is False
    assert project.invoke("gas.update", "--forge-profile", "isolated", *flags).returncode == 1
    assert project.invoke("gas.update", "--prune", *flags).returncode == 1
    assert project.baseline() == before


@pytest.mark.parametrize("recorded", [True, False])
def test_rows_of_other_tiers_and_excluded_tests_are_kept_and_listed(project, recorded):
    project.write({"test/Chain.fork.t.sol": FORKED, "snapshots/ChainTest.json": {"far": "7"}})
    project.append("ChainTest:test_there() (gas: 9)", "StoreTest:invariant_x() (runs: 1, calls: 2, reverts: 0)")
    project.settings('packages.root = { exclude-tests = ["test_two"], exclude-paths = ["Other.t.sol"] }')
    if not recorded:
        project.git("rm", "-rq", "baselines")
    assert project.invoke("gas.update").returncode == project.invoke("gas.check").returncode == 0
    assert project.not_run() == {
        "ChainTest:test_there()": "fork tier",
        "ChainTest:far": "fork tier",
        "StoreTest:test_two()": "in exclude-tests",
        "Store:two": "in exclude-tests",
        "OtherTest:test_other()": "in exclude-paths",
        "OtherTest:answer": "in exclude-paths",
    }
    assert "invariant_x" in project.read(".gas-snapshot")
    assert project.invoke("gas.update", "--prune").returncode == project.invoke("gas.check").returncode == 0
    assert project.not_run() == {}


def test_a_filter_in_foundry_toml_keeps_its_rows_and_hides_no_deletion(project):
    project.edit("foundry.toml", "[profile.default]\n", '[profile.default]\nno_match_test = "two"\n')
    assert project.append("StoreTest:test_gone() (gas: 5)").invoke("gas.check").returncode == 1
    assert project.statuses() == {"StoreTest:test_gone()": "vanished"}
    assert project.not_run() == dict.fromkeys(["StoreTest:test_two()", "Store:two"], "filtered out by foundry.toml")


def test_a_project_can_keep_only_named_measurements(project):
    project.git("rm", "-q", ".gas-snapshot")
    project.settings("gas.tests = false")
    assert project.invoke("gas.update").returncode == project.invoke("gas.check").returncode == 0
    assert ".gas-snapshot" not in project.baseline()
    assert project.outcomes("gas.check").keys() == {"Store:one", "Store:two", "OtherTest:answer"}


def test_fork_tests_are_measured_where_configured(project):
    chain = '[tool.gatewright.fork.local]\nchain-id = 99\nblock = {}\norigin.command = ["true"]\n'
    project.write({"test/Chain.fork.t.sol": FORKED})
    project.settings("gas.fork = true\n" + chain.format(3))
    assert project.invoke("gas.update").returncode == 0
    assert project.edit("snapshots/ChainTest.json", "7", "6").invoke("gas.check").returncode == 1
    assert project.statuses() == {"ChainTest:far": "over limit"}
    assert project.receipt("gas.check")["fork"][0]["block"] == 3
    assert "fork.blocks was" in project.settings("gas.fork = true\n" + chain.format(4)).invoke("gas.check").stdout


def test_an_optional_chain_without_an_endpoint_keeps_its_rows(project):
    chain = '[tool.gatewright.fork.far]\nchain-id = 99\nblock = 3\nurl-env = ["FAR_URL"]\nrequired = false\n'
    project.write({"test/Chain.fork.t.sol": FORKED}).append("ChainTest:test_there() (gas: 9)")
    result = project.settings("gas.fork = true\n" + chain).invoke("gas.check")
    assert (result.returncode, "The fork tier was not measured" in result.stdout) == (0, True)
    assert project.not_run() == {"ChainTest:test_there()": "fork tier"}
