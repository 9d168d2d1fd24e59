"""The three commands on a small Python package, whose one gap has been reviewed."""

import json
import shutil

import pytest
from gatewright.core.options import Shard
from gatewright.gates import plan
from gatewright.gates.mutation import measure, register
from mutation.helpers import FEES, GAP, by_change, entries, failures, perform, python_project, revise
from support import Repo

BOUNDARY, LIMIT = "amount <= LIMIT -> amount < LIMIT", "LIMIT = 100 -> LIMIT = 101"
REASON = "Nothing doubles more than zero yet."

UPDATE = " Run `uv run invoke mutation.update --package root`."


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    repo = python_project(Repo.create(tmp_path_factory.mktemp("register") / "repo"))
    return repo, perform(repo, "update")


@pytest.fixture
def reviewed(measured, tmp_path):
    repo = Repo(shutil.copytree(measured[0].root, tmp_path / "my répo"))
    return revise(repo, GAP, reason=REASON).commit()


def chosen(repo, **options):
    with repo.run(**options) as run:
        return {mutant.change for found in measure.inventories(run) for mutant in measure.chosen(run, found)}


def test_a_repository_that_has_not_adopted_the_gate_is_left_alone(repo):
    repo.write({"src/fees.py": FEES})
    with repo.run() as run:
        assert all(plan.for_stage(run, name).skip.absent for name in ("mutation.check", "mutation.run"))
    repo.configure("[tool.gatewright.mutation]")
    assert failures(perform(repo, "check")) == [f"This site is not in the register.{UPDATE}"] * 3


def test_update_records_killers_and_invents_no_reason(measured):
    repo, verdict = measured
    assert verdict.outcome == "passed"
    assert "+    return amount - amount" in verdict.notes
    assert verdict.reason == "`mutation.check` fails until a test or a `reason` is added for 1 survivor."
    assert {change: (each["status"], each.get("by"), each.get("reason")) for change, each in entries(repo).items()} == {
        LIMIT: ("caught", "tests/test_fees.py::test_limit", None),
        BOUNDARY: ("caught", "tests/test_fees.py::test_limit", None),
        GAP: ("uncaught", None, ""),
    }
    assert "give its entry in baselines/mutation.json a `reason`" in failures(perform(repo, "check"))[0]


@pytest.mark.parametrize("reason", ["  ", "TODO", "todo: later", "n/a", "..."])
def test_a_placeholder_is_no_reason(reviewed, reason):
    assert perform(revise(reviewed, GAP, reason=reason), "check").exit_code == 1


def test_the_commands_pass_and_write_no_tracked_file(reviewed):
    assert reviewed.invoke("mutation.check").returncode == 0
    result = reviewed.invoke("mutation.run", "--jobs", "2")
    assert (result.returncode, REASON in result.stdout, "mutant 3 of 3" in result.stdout) == (0, True, True)
    checks = reviewed.receipt("mutation.run")["checks"]
    assert [(each["file"], each["line"], each["data"]["engine"]) for each in checks] == [
        ("src/fees.py", 1, "fast"),
        ("src/fees.py", 5, "fast"),
        ("src/fees.py", 9, "fast"),
    ]
    assert reviewed.git("status", "--porcelain") == ""


def test_files_as_windows_saves_them_give_the_same_result(reviewed):
    for name in ("src/fees.py", register.FILE):
        reviewed.write({name: ("\ufeff\n" + reviewed.read(name)).replace("\n", "\r\n").encode()})
    assert [perform(reviewed, command).outcome for command in ("check", "run")] == ["passed", "passed"]


def test_an_edited_site_is_unknown_and_its_entry_stale(reviewed):
    problems = failures(perform(reviewed.edit("src/fees.py", "<=", "<"), "check"))
    assert problems == [
        f"This site is not in the register.{UPDATE}",
        f"The entry is stale: src/fees.py has no such site.{UPDATE}",
    ]


def test_an_entry_whose_test_is_gone_is_stale(reviewed):
    problems = failures(perform(reviewed.edit("tests/test_fees.py", "test_limit", "test_limits"), "check"))
    assert problems == [f"The entry is stale: its test, tests/test_fees.py::test_limit, is gone.{UPDATE}"] * 2


def test_a_weakened_test_fails_the_run_with_a_diff(reviewed):
    verdict = perform(reviewed.edit("tests/test_fees.py", "allowed(100) and ", ""), "run", changed=True)
    [survivor] = [check for check in verdict.checks if check.bad]
    assert (verdict.exit_code, survivor.line) == (1, 5)
    assert "-    return amount <= LIMIT\n+    return amount < LIMIT" in survivor.output
    assert by_change(verdict) == {LIMIT: "caught", BOUNDARY: "survived"}


def test_a_registered_survivor_that_is_caught_fails_until_the_update(reviewed):
    reviewed.edit("tests/test_fees.py", "doubled(0) == 0", "doubled(1) == 2")
    assert "is caught now (tests/test_fees.py::test_doubled)" in failures(perform(reviewed, "run"))[0]
    perform(reviewed, "update")
    assert (entries(reviewed)[GAP]["status"], "reason" in entries(reviewed)[GAP]) == ("caught", False)


def test_a_partial_update_keeps_reasons_and_what_it_did_not_measure(reviewed):
    before = entries(revise(reviewed, GAP, status="equivalent"))
    reviewed.write({"src/other.py": "def f(a):\n    return not a\n"})
    assert "still lacks 1 site" in "".join(perform(reviewed, "update", path=("src/fees.py",)).notes)
    assert "still lacks" not in "".join(perform(reviewed, "update", path=("src/other.py",)).notes)
    assert entries(reviewed).items() > before.items()
    (reviewed.root / "src/other.py").unlink()
    perform(reviewed, "update")
    assert entries(reviewed) == before


def test_a_failing_suite_judges_nothing_and_loses_nothing(reviewed):
    before = reviewed.read(register.FILE)
    verdict = perform(reviewed.edit("tests/test_fees.py", "== 0", "== 1"), "update")
    assert (verdict.exit_code, verdict.checks) == (1, ())
    assert "do not pass without a mutant: tests/test_fees.py::test_doubled" in verdict.reason
    assert reviewed.read(register.FILE) == before


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"schema": 1', '"schema": 2', "has schema 2"),
        ('"reason"', '"reson"', "unknown field `reson`"),
        ('"uncaught"', '"fine"', "Invalid enum value 'fine'"),
        ('  "mutants"', '<<<<<<< HEAD\n  "mutants"', "merge-conflict markers"),
    ],
)
def test_a_damaged_register_is_refused_and_kept(reviewed, old, new, problem):
    before = reviewed.edit(register.FILE, old, new).read(register.FILE)
    for command in ("check", "update"):
        verdict = perform(reviewed, command)
        assert (verdict.exit_code, problem in verdict.reason) == (2, True)
    assert reviewed.read(register.FILE) == before


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"README.md": "prose", "tests/test_new.py": "def test_new(): pass"}, set()),
        ({"src/fees.py": "# a comment\n" + FEES.replace("\n    ", "\n").lstrip()}, {LIMIT, BOUNDARY, GAP}),
        ({"src/other.py": "A = 2"}, {"A = 2 -> A = 3"}),
        ({"tests/helper.py": ""}, {LIMIT, BOUNDARY}),
        ({"pyproject.toml": "[tool.gatewright.mutation]\ntimeout = 5"}, {LIMIT, BOUNDARY, GAP}),
        ({"pyproject.toml": "[tool.gatewright.mutation]\n[tool.ruff]"}, set()),
    ],
)
def test_changed_takes_what_the_change_can_affect(reviewed, change, expected):
    assert chosen(reviewed.write(change), changed=True) == expected


def test_changed_takes_an_entry_that_was_edited_by_hand(reviewed):
    revise(reviewed, GAP, status="caught", tier="unit", by="tests/test_fees.py::test_doubled", reason=None)
    assert failures(perform(reviewed, "run", changed=True)) == [
        "It survived, although tests/test_fees.py::test_doubled used to catch it."
    ]


def test_on_main_changed_compares_with_the_previous_tip(reviewed, tmp_path, monkeypatch):
    before = reviewed.git("rev-parse", "HEAD")
    reviewed.write({"src/other.py": "A = 2"}).commit().commit()
    assert perform(reviewed, "run", changed=True).outcome == "skipped"
    (tmp_path / "event.json").write_text(json.dumps({"before": before}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    assert chosen(reviewed, changed=True) == {"A = 2 -> A = 3"}


def test_each_mutant_is_in_one_shard_and_an_empty_shard_is_a_skip(reviewed):
    shards = {Shard(number, 5): chosen(reviewed, shard=Shard(number, 5)) for number in range(1, 6)}
    assert sorted(change for each in shards.values() for change in each) == sorted([LIMIT, BOUNDARY, GAP])
    empty = next(shard for shard, changes in shards.items() if not changes)
    assert perform(reviewed, "run", shard=empty).reason == f"Shard {empty} has no mutant."
