"""`evidence.check` on real receipts, each spoiled in one way."""

import json
import os
import shutil
import time

import pytest
from fork.helpers import table
from gatewright.core.errors import GateFailed, UsageError
from gatewright.core.options import Shard
from gatewright.gates import evidence, execute, plan
from support import Repo

PROFILE = '[tool.gatewright.profiles.pr]\nstages = ["unit", "invariant"]\n'
PASSING = "def test_it():\n    assert 1 + 1 == 2\n"
FILES = [f"tests/test_{name}.py" for name in "abcdef"]
FIRST, SECOND = ([file for file in FILES if Shard(number, 2).holds(file)] for number in (1, 2))
RECEIPTS = ".gatewright/receipts"


@pytest.fixture(scope="module")
def verified(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("verified")).write(dict.fromkeys(FILES, PASSING))
    repo.configure(PROFILE).commit()
    for flags in ([], ["--shard", "1/2"], ["--shard", "2/2"]):
        assert repo.invoke("verify", *flags).returncode == 0
    return repo


@pytest.fixture
def whole(verified, tmp_path):
    return copy_without(verified, tmp_path, "*of2.json")


@pytest.fixture
def sharded(verified, tmp_path):
    return copy_without(verified, tmp_path, "unit.json")


def copy_without(repo, folder, pattern):
    return Repo(shutil.copytree(repo.root, folder / "copy", ignore=shutil.ignore_patterns(pattern)))


def judged(repo, **request):
    with repo.run() as run:
        return evidence.check(run.for_stage("evidence.check"), evidence.Request(**request))


def objection(repo, **request):
    verdict = judged(repo, **request)
    assert verdict.outcome == "failed"
    return " ".join(check.reason for check in verdict.checks if check.bad)


def spoil(repo, name, *, to=None, **fields):
    repo.write({f"{RECEIPTS}/{to or name}.json": {**repo.receipt(name), **fields}})


def run_stage(repo, stage, **options):
    with repo.run(**options) as run:
        return execute.execute(plan.for_stage(run, stage)._replace(demanded=False)).verdict


def test_it_passes_after_a_plain_verify_and_lists_the_skip(whole):
    result = whole.invoke("evidence.check")
    assert result.returncode == 0 and "not run (The repository has no invariant test.): invariant" in result.stdout
    assert whole.outcomes("evidence.check") == {"unit": "passed", "invariant": "skipped"}


def test_it_exits_with_1_and_names_the_command_when_nothing_has_run(whole):
    shutil.rmtree(whole.root / RECEIPTS)
    result = whole.invoke("evidence.check")
    assert result.returncode == 1 and "No evidence for: unit, invariant." in result.stdout
    assert whole.rerun(result).returncode == 0
    assert [check.id for check in judged(whole).checks if check.bad] == ["invariant"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"outcome": "failed", "reason": "1 of 6 tests failed."}, "It failed: 1 of 6 tests failed."),
        ({"outcome": "error", "reason": "No forge."}, "It could not run: No forge."),
        ({"outcome": "interrupted", "complete": False}, "It was interrupted."),
        ({"outcome": "skipped", "reason": "Tired."}, "which the plan did not foresee: Tired."),
        ({"selection": {"path": ["tests"]}, "complete": False}, "filtered by --path"),
        ({"selection": {"extra": ["-k", "a"]}, "complete": False}, "filtered by runner arguments"),
        ({"selection": {"changed": True, "base": None}, "complete": False}, "filtered by --changed"),
        ({"selection": {"python": "3.12"}, "complete": False}, "It has no receipt."),
        ({"complete": False}, "an incomplete run"),
        ({"stage": "lint"}, "It has no receipt."),
        ({"tools": {"gatewright": "0.0.1"}}, "written by Gatewright 0.0.1"),
        ({"git": {"commit": "f" * 40, "index_tree": "e" * 40, "dirty": False}}, "another commit, ffffffffff"),
        ({"schema": 2}, "gatewright upgrade"),
        ({"checks": "all"}, "unit.json cannot be read"),
        ({"selection": {"shard": "3/2"}}, "--shard got `3/2`"),
    ],
)
def test_a_spoiled_receipt_is_refused(whole, fields, expected):
    spoil(whole, "unit", **fields)
    assert expected in objection(whole)


def test_a_receipt_saved_with_crlf_and_a_bom_reads_the_same(whole):
    text = whole.read(f"{RECEIPTS}/unit.json").replace("\n", "\r\n")
    whole.write({f"{RECEIPTS}/unit.json": text.encode("utf-8-sig")})
    assert judged(whole).outcome == "passed"


def test_a_new_commit_or_any_further_edit_makes_receipts_stale(whole):
    assert "another commit" in objection(whole.commit())
    whole.write({FILES[0]: PASSING + "# one\n"})
    for stage in ("unit", "invariant"):
        run_stage(whole, stage)
    assert judged(whole).outcome == "passed"
    assert "stale" in objection(whole.write({FILES[0]: PASSING + "# two\n"}))


def test_a_stale_receipt_names_a_file_that_changed_where_it_can(whole):
    assert f"stale: {FILES[0]} has changed" in objection(whole.write({FILES[0]: PASSING + "# one\n"}))
    for stage in ("unit", "invariant"):
        run_stage(whole, stage)
    whole.write({"new.txt": ""})
    os.utime(whole.root / "new.txt", (0, time.time() + 5))
    assert "stale: new.txt has changed" in objection(whole)
    (whole.root / "new.txt").unlink()
    whole.git("rm", "-q", FILES[1])
    assert f"stale: {FILES[1]} has changed" in objection(whole)
    whole.git("checkout", "-q", "HEAD", "--", FILES[1])
    (whole.root / FILES[2]).unlink()
    assert "stale: files have changed" in objection(whole)  # and not FILES[0], which is as it was


def test_a_release_needs_receipts_from_a_clean_tree_at_its_commit(whole):
    whole.git("tag", "-am", "One", "v1")
    assert judged(whole, commit="v1").outcome == "passed"
    spoil(whole, "unit", git={**whole.receipt("unit")["git"], "dirty": True})
    assert judged(whole, ci=True).outcome == "passed"
    assert "from a tree with uncommitted changes" in objection(whole, ci=True, commit="v1")
    with pytest.raises(UsageError, match="no commit"):
        judged(whole, commit="v2")
    with pytest.raises(GateFailed, match="uncommitted"):
        judged(whole.write({"new.txt": ""}), profile="release")
    with pytest.raises(GateFailed, match="not the commit that is checked out"):
        judged(whole.commit(), commit="v1")


def test_two_receipts_for_one_stage_have_to_agree(whole):
    spoil(whole, "unit", to="again/unit", seconds=99)
    assert judged(whole).outcome == "passed"
    spoil(whole, "unit", to="again/unit", checks=whole.receipt("unit")["checks"][1:])
    assert "two receipts that disagree" in objection(whole)


def test_a_failed_shard_is_not_outvoted_by_a_whole_run(verified, whole):
    whole.write({f"{RECEIPTS}/x.json": {**verified.receipt("unit-1of2"), "outcome": "failed"}})
    assert "Shard 1/2 failed" in objection(whole)


def test_a_job_that_did_not_succeed_fails_it_whatever_the_receipts_say(whole):
    assert judged(whole, jobs=["stages=success"]).outcome == "passed"
    for result in ("failure", "cancelled", "skipped", ""):
        assert f"`{result}`" in objection(whole, jobs=[f"stages={result}"])


def test_a_full_set_of_shards_stands_for_the_tier(sharded):
    unit = judged(sharded).checks[0]
    assert (unit.outcome, unit.data["receipts"], unit.data["counts"]["passed"]) == ("passed", 2, len(FILES))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda r, other: {"selection": {"shard": "2/3"}}, "no receipt for shard 2/2"),
        (lambda r, other: {"git": {**r["git"], "commit": "f" * 40}}, "That of 2/2 is for another commit"),
        (lambda r, other: {"checks": r["checks"][1:]}, f"No shard accounts for {SECOND[0]}"),
        (lambda r, other: {"checks": r["checks"] + other["checks"][:1]}, f"More than one shard ran root:{FIRST[0]}"),
        (lambda r, other: {"outcome": "skipped", "reason": "Shard 2/2 has no unit test."}, "did not foresee"),
        (lambda r, other: {"gate_complete": False}, "That of 2/2 is of an incomplete run"),
        (lambda r, other: {"seed": 2}, "different seeds: 1, 2"),
    ],
)
def test_shards_that_do_not_add_up_are_refused(sharded, change, expected):
    spoil(sharded, "unit-2of2", **change(sharded.receipt("unit-2of2"), sharded.receipt("unit-1of2")))
    assert expected in objection(sharded)


def test_shards_cannot_hide_a_package_whose_every_test_is_skipped(repo):
    skipped = "import pytest\n\n@pytest.mark.skip\ndef test_it(): ...\n"
    repo.write({FILES[0]: PASSING, "idle/pyproject.toml": "", "idle/tests/test_x.py": skipped}).configure(PROFILE)
    assert run_stage(repo.commit(), "unit", shard=Shard(1, 1)).outcome == "passed"
    assert "Every test was skipped in idle (pytest)" in objection(repo)


def test_an_advisory_stage_may_fail_but_has_to_have_run(repo):
    suite = '[tool.gatewright.suites.{}]\ncommand = ["{}"]\nexit-code-only = true\n'
    profile = '[tool.gatewright.profiles.pr]\nstages = ["good"]\nadvisory = ["bad"]\n'
    repo.configure(profile + suite.format("good", "true") + suite.format("bad", "false")).commit()
    run_stage(repo, "good")
    assert "It has no receipt." in objection(repo)
    run_stage(repo, "bad")
    verdict = judged(repo)
    assert verdict.outcome == "passed" and verdict.not_run[0].reason.startswith("Advisory. It failed")


@pytest.mark.parametrize("asker_has_it", [False, True])
@pytest.mark.parametrize("required", [False, True])
def test_a_skip_for_want_of_a_secret_is_foreseen_by_the_configuration_alone(repo, monkeypatch, required, asker_has_it):
    def settings(required):
        own = f'command = ["true"]\nexit-code-only = true\nneeds-env = ["MODEL"]\nrequired = {json.dumps(required)}\n'
        profile = '[tool.gatewright.profiles.pr]\nstages = ["fork", "own"]\n'
        return f"{profile}[tool.gatewright.suites.own]\n{own}{table(f'required = {json.dumps(required)}')}"

    repo.write({"tests/fork/test_it.py": PASSING}).configure(settings(False)).commit()
    assert [run_stage(repo, stage).outcome for stage in ("fork", "own")] == ["skipped"] * 2
    with repo.configure(settings(required)).commit().run() as run:
        for stage in ("fork", "own"):
            spoil(repo, stage, git={"commit": run.git.commit, "index_tree": run.git.index_tree, "dirty": False})
    for name in ("MODEL", "BASE_RPC_URL") if asker_has_it else ():
        monkeypatch.setenv(name, "http://127.0.0.1:9/never-asked")
    verdict = judged(repo)
    assert [check.outcome for check in verdict.checks] == ["failed" if required else "skipped"] * 2
    assert verdict.outcome == "failed"  # with nothing but skips, nothing was proved


def test_a_receipt_of_a_lighter_forge_profile_does_not_stand_for_the_deep_one(whole):
    whole.write({"foundry.toml": ""}).configure(PROFILE + 'forge-profile = "deep"\n').commit()
    with whole.run() as run:
        state = {"commit": run.git.commit, "index_tree": run.git.index_tree, "dirty": False}
    spoil(whole, "unit", git=state, details={"runners": {"root:forge": {"profile": "default"}}})
    assert "forge profile `default`, and the plan has `deep`" in objection(whole)


def test_coverage_counts_without_an_optional_fork_and_only_once_its_shards_are_merged(repo):
    uses = "import sums\n\ndef test_it():\n    assert sums.one()\n"
    repo.write({"sums.py": "def one():\n    return 1\n", "conftest.py": "", "tests/test_it.py": uses})
    profile = '[tool.gatewright.profiles.pr]\nstages = ["coverage.check"]\n' + table("required = false\n")
    assert repo.configure(profile).invoke("coverage.update").returncode == 0
    repo.write({"tests/fork/test_fork.py": PASSING}).commit()
    run_stage(repo, "coverage.check", shard=Shard(1, 1))
    assert "the parts were not merged" in objection(repo)
    assert repo.invoke("coverage.check", "--merge").returncode == 0
    (check,) = judged(repo).checks
    assert check.outcome == "passed" and check.reason.startswith("Without the fork tier.")
    spoil(repo, "coverage.check", details={})
    assert "an incomplete run" in objection(repo)
