import json

import pytest
from gatewright.core import git
from gatewright.engines.forge import Forge
from support import PRAGMA, Repo

DEARER = ("i < count;", "i < count + (count == 1 ? 1 : 0);")


def test_an_unchanged_project_passes_whatever_the_seed_or_the_fuzz_runs(project):
    before = project.baseline()
    result = project.invoke("gas.check", "--seed", "77", "--forge-profile", "deep")
    receipt = project.receipt("gas.check")
    assert (result.returncode, receipt["seed"], receipt["details"]["entries"]) == (0, 1, {"same": 10})
    assert receipt["details"]["not_gated"] == ["StoreTest:testFuzz_put((uint8,uint8[2]))"]
    assert {"forge", "solc"} <= receipt["tools"].keys()
    assert project.baseline() == before


def test_a_regression_fails_worst_first_and_a_diff_shows_it_once_accepted(project):
    project.git("switch", "-qc", "feature")
    project.edit("src/Store.sol", *DEARER)
    result = project.invoke("gas.check")
    failed = [check for check in project.receipt("gas.check")["checks"] if check["outcome"] == "failed"]
    assert result.returncode == 1
    assert [(check["id"], check["file"], check["line"]) for check in failed] == [
        ("Store:one", "test/Store.t.sol", 10),
        ("StoreTest:test_one()", "test/Store.t.sol", 10),
    ]
    assert "another forge" not in project.receipt("gas.check")["reason"]
    report = project.read(".gatewright/reports/gas.check.md")
    for text in (result.stdout, report):
        assert text.index("Store:one") < text.index("test_one") < text.index("Store:two")

    assert project.invoke("gas.update").returncode == project.commit().invoke("gas.check").returncode == 0
    for flags in (["--recorded"], ["--functions"]):
        result = project.invoke("gas.diff", "--base", "main", *flags)
        details = project.receipt("gas.diff")["details"]
        assert (result.returncode, details["base"]["commit"]) == (0, project.git("rev-parse", "main"))
        assert details["changes"][0]["id"] == "Store:one"
        assert details["changes"][0]["after"] > details["changes"][0]["before"] * 1.5
    assert "Store.put(uint256)" in result.stdout


def test_a_diff_without_a_baseline_at_the_base_is_a_named_failure(project):
    project.git("rm", "-rq", "--cached", ".gas-snapshot", "snapshots", "baselines")
    project.git("commit", "-qm", "no baseline")
    result = project.invoke("gas.diff")
    assert (result.returncode, "no gas baseline at the merge base" in result.stdout) == (1, True)
    assert project.invoke("gas.diff", "--base", "nowhere").returncode == 3


def test_vanished_and_skipped_entries_fail_until_an_update(project):
    skipping = {"SKIP_ONE": "true", "SKIP_ALL": "true"}
    project.append("StoreTest:test_gone() (gas: 5)", "GoneTest:test_gone() (gas: 5)")
    assert project.invoke("gas.check", env=skipping).returncode == 1
    assert project.statuses() == {
        "GoneTest:test_gone()": "vanished",
        "StoreTest:test_gone()": "vanished",
        "SkippableTest:test_inside()": "now skipped",
        "StoreTest:test_skippable()": "now skipped",
    }
    assert project.invoke("gas.update", env=skipping).returncode == 0
    assert project.invoke("gas.check", env=skipping).returncode == 0
    assert project.invoke("gas.check").returncode == 0
    assert set(project.statuses().values()) == {"new"}


def test_a_failing_test_never_passes_and_writes_nothing(project):
    before = project.append("StoreTest:test_gone() (gas: 5)").baseline()
    for command in ("gas.check", "gas.update"):
        result = project.invoke(command, env={"FAIL": "true"})
        assert (result.returncode, "planted" in result.stdout) == (1, True)
    assert project.baseline() == before


@pytest.mark.parametrize(
    ("removed", "written", "said"),
    [
        ([".gas-snapshot", "snapshots", "baselines"], {}, "has no gas baseline"),
        ([".gas-snapshot"], {}, ".gas-snapshot is missing or empty"),
        (["baselines"], {".gas-snapshot": "\n"}, ".gas-snapshot is missing or empty"),
        (["snapshots/Store.json"], {}, "Store.json is missing or empty"),
        (["baselines", ".gas-snapshot"], {}, ".gas-snapshot is missing or empty"),
        (["baselines", "snapshots/Store.json"], {}, "Store.json is missing or empty"),
        (["test"], {}, "no test measures it any more"),
    ],
)
def test_a_run_that_compared_nothing_is_not_green(project, removed, written, said):
    project.git("rm", "-rq", *removed)
    result = project.write(written).invoke("gas.check")
    assert (result.returncode, said in result.stdout) == (1, True)


def test_a_baseline_of_fuzz_rows_compares_nothing(project):
    project.git("rm", "-rq", "snapshots", "baselines")
    result = project.write({".gas-snapshot": "C:f(uint8) (runs: 1, μ: 1, ~: 1)"}).commit().invoke("gas.check")
    assert (result.returncode, "nothing to compare" in result.stdout) == (1, True)


def test_figures_that_a_bare_forge_test_rewrote_accept_nothing(project):
    today = project.settings("gas.tests = false").read("snapshots/OtherTest.json")
    project.write({"snapshots/OtherTest.json": {"answer": "21"}}).commit()
    result = project.write({"snapshots/OtherTest.json": today}).invoke("gas.check")
    assert (project.statuses(), "rewritten outside" in result.stdout) == ({"OtherTest:answer": "over limit"}, True)
    assert project.invoke("gas.update").returncode == project.invoke("gas.check").returncode == 0


def test_other_settings_are_not_comparable(project):
    project.edit("baselines/gas.json", '"forge": "1.7.1"', '"forge": "1.2.3"')
    result = project.invoke("gas.check", "--forge-profile", "isolated")
    assert result.returncode == 1
    assert "not comparable: forge was 1.2.3 and is 1.7.1; isolate was false and is true" in result.stdout
    assert project.outcomes("gas.check") == {"settings": "failed"}


def test_a_flag_that_would_move_the_figures_is_refused(project):
    result = project.invoke("gas.update", "--", "--mt", "test_one", "--isolate")
    assert (result.returncode, "not `--isolate`" in result.stdout) == (2, True)


def test_forges_own_files_are_checked_as_an_editor_saves_them(project):
    project.git("rm", "-rq", ".gas-snapshot", "snapshots", "baselines")
    with project.run() as run:
        forge = Forge(run, run.workspace.packages[0])
        env = {"FORGE_SNAPSHOT_EMIT": "true", "SKIP_ONE": "true"}
        assert forge.call("snapshot", "--snap", project.root / ".gas-snapshot", "--fuzz-seed=1", env=env).ok
    for name in (".gas-snapshot", "snapshots/Store.json"):
        project.write({name: ("\ufeff" + project.read(name) + "\n\n").replace("\n", "\r\n").encode()})
    result = project.invoke("gas.check", env={"SKIP_ONE": "true"})
    assert (result.returncode, "no recorded settings" in result.stdout) == (0, True)
    assert project.receipt("gas.check")["details"]["entries"] == {"same": 9}

    result = project.edit("src/Store.sol", *DEARER).invoke("gas.check", env={"SKIP_ONE": "true"})
    assert (result.returncode, "another forge" in project.receipt("gas.check")["reason"]) == (1, True)


def test_a_newer_record_is_refused_and_left_alone(project):
    before = project.edit("baselines/gas.json", '"schema": 1', '"schema": 2').baseline()
    result = project.invoke("gas.update")
    assert (result.returncode, "schema 2" in result.stdout, project.baseline()) == (2, True, before)


def test_budgets_hold_tests_and_named_measurements(project):
    project.settings('gas.budgets = { "Store:one" = 100, "StoreTest:test_two()" = 100, "OtherTest:answer" = 42 }')
    assert project.invoke("gas.check").returncode == 1
    assert project.statuses() == {"Store:one": "over budget", "StoreTest:test_two()": "over budget"}
    assert "still fails" in project.invoke("gas.update").stdout


def test_a_key_that_matches_nothing_is_an_error_unless_a_filter_hid_it(project):
    project.settings('gas.budgets = { "Store:onee" = 1, "StoreTest:testFuzz_put" = 1 }\ngas.limits = { "X:*" = 1 }')
    result = project.invoke("gas.check")
    assert result.returncode == 2
    assert all(text in result.stdout for text in ("Did you mean `Store:one`", "figures vary", "The limit `X:*`"))
    updated = project.invoke("gas.update")
    assert (updated.returncode, updated.stdout.count("under [tool.gatewright.gas]. Until then")) == (0, 3)
    assert project.invoke("gas.check", "--path", "test/Other.t.sol").returncode == 0
    assert "budget Store:onee" in project.not_run()


def test_contracts_of_one_name_are_gated_separately(project):
    def twin(count):
        body = f"function test_it() public {{ for (uint i; i < {count}; i++) v.push(1); }}"
        return f"{PRAGMA}contract Twin {{ uint[] v; {body} }}"

    project.write({"test/a/Twin.t.sol": twin(1), "test/b/Twin.t.sol": twin(5)})
    assert project.invoke("gas.update").returncode == 0
    project.write({"test/a/Twin.t.sol": twin(5), "test/b/Twin.t.sol": twin(1)})
    assert project.invoke("gas.check").returncode == 1
    assert project.statuses() == {
        "test/a/Twin.t.sol:Twin:test_it()": "over limit",
        "test/b/Twin.t.sol:Twin:test_it()": "lower",
    }


def test_verify_runs_forge_once_for_the_unit_tier_and_gas(project, monkeypatch):
    from gatewright.gates import execute, plan

    calls, call = [], Forge.call
    monkeypatch.setattr(Forge, "call", lambda self, *args, **more: calls.append(args[0]) or call(self, *args, **more))
    with project.run() as run:
        steps = plan.for_profile(run, only=["unit", "gas.check"])
        assert [execute.execute(step).verdict.outcome for step in steps] == ["passed", "passed"]
    assert calls.count("test") == 1


def test_a_shard_or_a_change_takes_its_package_whole(project):
    project.append("GoneTest:test_gone() (gas: 5)")
    assert sorted(project.invoke("gas.check", "--shard", f"{n}/2").returncode for n in (1, 2)) == [0, 1]
    assert project.invoke("gas.check", "--changed").returncode == 1


def test_packages_are_judged_apart_and_updated_together(project, tmp_path):
    repo = Repo.create(tmp_path / "two").configure('gas.budgets = { "a:Store:one" = 1_000_000 }')
    for name in git.listing(project.root).files:
        if name.endswith((".sol", "foundry.toml")):
            repo.write({f"{package}/{name}": project.read(name) for package in "ab"})
    repo.edit("b/test/Other.t.sol", 'vm.snapshotValue("answer", 42)', "revert()")
    assert repo.invoke("gas.update").returncode == 1
    assert not list(repo.root.glob("*/.gas-snapshot"))
    assert repo.invoke("gas.update", "--package", "a").returncode == 0
    assert json.loads(repo.read("a/snapshots/OtherTest.json")) == {"answer": "42"}
    assert "b has no gas baseline" in repo.invoke("gas.check").stdout
    assert repo.configure('gas.exclude-packages = ["b"]').invoke("gas.check").returncode == 0
    assert {"id": "b", "reason": "in exclude-packages"} in repo.receipt("gas.check")["not_run"]
