"""The rules of the ratchet, on real git history."""

import shutil

import pytest
from gatewright.gates.coverage import ratchet
from gatewright.gates.coverage.baseline import Terms
from gatewright.gates.coverage.model import Figure
from hypothesis import given
from hypothesis import strategies as st

BASELINE = "sdk/baselines/coverage.json"
TERMS = Terms(mode={"seed": 1}, tiers=["unit"], files=["a.py"])
OPTIONAL_FORK = '[tool.gatewright.fork.base]\nchain-id = 1\nblock = 1\nurl-env = ["UNSET_URL"]\nrequired = false\n'

figures = st.integers(1, 10**6).flatmap(lambda total: st.builds(Figure, st.integers(0, total), st.just(total)))


def standing(figure, working=None):
    return ratchet.Standing("sdk", BASELINE, {"python": {"lines": figure}}, TERMS, working)


def passes(each):
    return all(check.outcome == "passed" for check in ratchet.judge(each))


def test_floors_are_rounded_down_so_that_90_03_then_90_00_passes():
    working = ratchet.updated(standing(Figure(9003, 10_000)), 0.1, "").working
    assert working.floors == {"python": {"lines": 90.0}}
    assert passes(standing(Figure(9000, 10_000), working))
    (failure,) = ratchet.judge(standing(Figure(89_999, 100_000), working))
    assert failure.bad and "89.99%" in failure.reason


@given(figures, figures, st.sampled_from([0.01, 0.1, 0.3, 1, 7]))
def test_an_update_never_lowers_and_a_check_after_it_passes(first, second, step):
    once = ratchet.updated(standing(first), step, "")
    floor = ratchet.floor_in(once.working, "python", "lines")
    assert passes(once) and first.percent - floor < step + 1e-9
    twice = ratchet.updated(standing(second, once.working), step, "a reason, but the same scope")
    assert ratchet.floor_in(twice.working, "python", "lines") >= floor
    assert passes(twice) == second.meets(floor)


def test_a_check_never_writes_and_an_update_raises(repo, scripted):
    repo.write({"sdk/src/weak.py": scripted.source(3, 1)})
    verdict = scripted.check()
    assert (verdict.outcome, scripted.floor()) == ("passed", 80)
    assert any("rounded down to 0.1 points, and compared with main" in note for note in verdict.notes)
    assert (scripted.update().outcome, scripted.floor()) == ("passed", 90)
    assert scripted.check().details["figures"] == [
        {"package": "sdk", "code": "python", "metric": "lines", "covered": 9, "total": 10}
        | {"percent": 90, "floor": 90, "base_floor": 80}
    ]


def test_a_drop_fails_and_lists_the_uncovered_lines_among_those_changed(repo, scripted):
    repo.write({"sdk/src/weak.py": scripted.source(2, 2) + "hit2()\nx()\ny()\n"}).commit()
    repo.write({"sdk/src/né w.py": scripted.source(1, 1)})
    failure = scripted.failures(scripted.check())["python:lines"]
    assert failure.data == {"uncovered_changed": {"sdk/src/né w.py": "2", "sdk/src/weak.py": "6-7"}}
    assert "sdk/src/weak.py: 6-7" in failure.output and (failure.file, failure.line) == ("sdk/src/né w.py", 2)


def test_a_drop_with_no_uncovered_change_names_the_weakest_files(repo, scripted):
    repo.write({"sdk/src/good.py": scripted.source(1)})
    assert "sdk/src/weak.py: 3-4" in scripted.failures(scripted.check())["python:lines"].output


def test_new_untested_code_cannot_be_excused_with_a_reason(repo, scripted):
    repo.write({"sdk/src/new.py": scripted.source(0, 5)})
    verdict = scripted.update(reason="in a hurry")
    assert verdict.outcome == "failed" and "Nothing was written" in verdict.reason
    assert repo.git("status", "--porcelain", BASELINE) == ""


@pytest.mark.parametrize("reasons", [[], [{"reason": "trust me", "changes": [], "floors": {"python": {"lines": 10}}}]])
def test_a_floor_lowered_by_hand_fails_and_an_update_restores_it(repo, scripted, reasons):
    scripted.set_floor(10, reasons=reasons)
    repo.commit()
    assert "from 80% to 10%" in scripted.failures(scripted.check())["ratchet"].reason
    assert (scripted.update().outcome, scripted.floor()) == ("passed", 80)


def test_a_floor_falls_only_with_a_change_of_scope_and_a_reason(repo, scripted):
    (repo.root / "sdk/src/good.py").unlink()
    assert "--reason" in scripted.failures(scripted.check())["python:lines"].reason
    assert (scripted.update().outcome, scripted.floor()) == ("failed", 80)
    assert (scripted.update(reason="good.py moved upstream").outcome, scripted.floor()) == ("passed", 50)
    verdict = scripted.check()
    assert verdict.outcome == "passed" and any("good.py moved upstream" in note for note in verdict.notes)
    assert (scripted.update().outcome, scripted.floor()) == ("passed", 50)
    scripted.set_floor(40)
    assert "from 50% to 40%" in scripted.failures(scripted.check())["ratchet"].reason


def test_a_reason_from_before_the_merge_base_excuses_nothing(repo, scripted):
    scripted.configure('exclude = ["weak.py"]')
    scripted.update(reason="vendored")
    repo.commit().git("branch", "-f", "main")
    scripted.configure('exclude = ["weak.py"]\nseed = 2')
    scripted.update()
    scripted.set_floor(10)
    assert "ratchet" in scripted.failures(scripted.check())


def move_to_mocks(repo):
    (repo.root / "sdk/src/mocks").mkdir()
    repo.git("mv", "sdk/src/weak.py", "sdk/src/mocks/weak.py")


NARROWINGS = {
    "is excluded": lambda repo: repo.configure('coverage.exclude = ["weak.py"]'),
    "sdk/src/weak.py left": lambda repo: repo.edit("sdk/src/weak.py", "miss()", "# @generated"),
    "1 ignore comment": lambda repo: repo.edit("sdk/src/weak.py", "miss()", "miss()  # pragma: no " + "cover"),
    "mocks/weak.py left": move_to_mocks,
    "weak.py left": lambda repo: repo.configure('ignore = ["weak.py"]'),
    "sdk/src/good.py left": lambda repo: repo.write({"b/pyproject.toml": "", "b/b.py": "hit"}).configure(
        'ignore = ["sdk/"]'
    ),
}


@pytest.mark.parametrize("what", NARROWINGS)
def test_a_narrowed_scope_fails_until_a_reason_is_recorded(repo, scripted, what):
    NARROWINGS[what](repo)
    assert what in scripted.failures(scripted.check())["scope"].reason
    assert scripted.update().outcome == "failed"
    assert scripted.update(reason="It is not ours.").outcome == "passed"
    assert scripted.check().outcome == "passed"
    repo.commit().git("branch", "-f", "main")
    assert scripted.check().outcome == "passed"


def test_a_narrowing_is_not_hidden_among_more_renames_than_git_would_follow(repo, scripted):
    repo.git("config", "diff.renameLimit", "1")
    (repo.root / "sdk/src/mocks").mkdir()
    for old, new in {"weak.py": "mocks/feeble.py", "good.py": "fine.py"}.items():
        repo.git("mv", f"sdk/src/{old}", f"sdk/src/{new}")
        repo.write({f"sdk/src/{new}": repo.read(f"sdk/src/{new}") + "\n"})
    verdict = scripted.check()
    assert verdict.outcome == "failed" and "mocks/feeble.py left" in scripted.failures(verdict)["scope"].reason


def test_a_narrowing_is_not_hidden_by_recording_the_baseline_afresh(repo, scripted):
    scripted.configure('exclude = ["weak.py"]')
    (repo.root / BASELINE).unlink()
    assert "scope" in scripted.failures(scripted.update())


def test_a_file_added_since_the_last_update_cannot_leave_quietly(repo, scripted):
    repo.write({"sdk/src/late.py": scripted.source(8, 1)}).commit().git("branch", "-f", "main")
    repo.edit("sdk/src/late.py", "hit()", "# @generated")
    assert "late.py left" in scripted.failures(scripted.check())["scope"].reason


def test_new_mocks_generated_code_and_renames_need_no_reason(repo, scripted):
    repo.write({"sdk/src/mocks/fake.py": "x()", "sdk/src/abi.py": "# Generated by a tool. Do not edit.\nx()"})
    repo.git("mv", "sdk/src/weak.py", "sdk/src/renamed.py")
    assert scripted.check().outcome == "passed"


def test_moving_a_package_does_not_reset_its_floors(repo, scripted):
    repo.git("mv", "sdk", "client")
    assert scripted.check().outcome == "passed"
    repo.edit("client/baselines/coverage.json", "80.0", "20.0")
    assert "ratchet" in scripted.failures(scripted.check())


def test_deleting_the_baselines_does_not_switch_the_gate_off(repo, scripted):
    shutil.rmtree(repo.root / "sdk/baselines")
    assert scripted.foreseen() is None
    assert "has been deleted" in scripted.failures(scripted.check())["floors"].reason


def test_a_repository_without_floors_is_a_foreseen_skip_and_never_a_pass(repo, scripted):
    shutil.rmtree(repo.root / "sdk/baselines")
    repo.commit().git("branch", "-f", "main")
    assert scripted.foreseen().absent and "coverage.update" in scripted.foreseen().reason
    verdict = scripted.check()
    assert verdict.outcome == "failed" and scripted.figures(verdict) == {("sdk", "lines"): (8, 10)}


def test_without_history_the_working_baseline_stands_except_in_ci(repo, scripted, monkeypatch):
    repo.git("branch", "-D", "main")
    verdict = scripted.check()
    assert verdict.outcome == "passed" and any("no history" in note for note in verdict.notes)
    assert scripted.check(base="gone").exit_code == 3
    monkeypatch.setenv("CI", "true")
    assert "merge base" in scripted.check().reason and scripted.check().exit_code == 3


def test_the_seed_is_pinned_and_recorded(repo, scripted):
    verdict = scripted.check(seed=99, changed=True)
    assert verdict.outcome == "passed" and any("--seed does not apply" in note for note in verdict.notes)
    assert repo.receipt("coverage.check")["seed"] == 1 and repo.receipt("coverage.check")["complete"]
    scripted.configure("seed = 2")
    assert "seed was 1 and is 2" in scripted.failures(scripted.check())["mode"].reason
    assert scripted.update().outcome == scripted.check().outcome == "passed"


@pytest.mark.parametrize("flags", [{"package": ("sdk",)}, {"path": ("sdk/tests",)}, {"extra": ("-k", "it")}])
def test_a_filtered_run_neither_passes_nor_moves_a_floor(repo, scripted, flags):
    repo.write({"sdk/src/weak.py": scripted.source(4)})
    assert scripted.foreseen(**flags).absent
    verdict = scripted.check(**flags)
    assert verdict.outcome == "failed" and "filtered" in verdict.reason and scripted.figures(verdict)
    assert (scripted.update(**flags).exit_code, scripted.floor()) == (2, 80)


def test_without_an_optional_fork_tier_a_floor_can_be_met_but_not_missed_or_moved(repo, scripted):
    repo.configure(OPTIONAL_FORK).write({"sdk/tests/fork/test_fork.py": "def test_it(): pass\n"})
    verdict = scripted.check()
    assert (verdict.outcome, verdict.complete, verdict.not_run[0].id) == ("passed", False, "the fork tier")
    assert scripted.update().exit_code == 3
    repo.write({"sdk/src/weak.py": scripted.source(0, 4)})
    verdict = scripted.check()
    assert verdict.outcome == "skipped" and "cannot be judged without the fork tier" in verdict.reason
    scripted.set_floor(10)
    assert scripted.check().outcome == "failed"


def test_a_fixed_floor_holds_one_path_and_cannot_fall_quietly(repo, scripted):
    scripted.configure('paths."sdk/src/weak.py" = { lines = 50.1 }')
    assert (
        [*scripted.failures(scripted.check())] == [*scripted.failures(scripted.update())] == ["sdk/src/weak.py:lines"]
    )
    scripted.configure('paths."sdk/src/weak.py" = { lines = 50 }')
    assert scripted.update().outcome == "passed"
    scripted.configure('paths."sdk/src/weak.py" = { lines = 40 }')
    assert "fell to 40%" in scripted.failures(scripted.check())["scope"].reason


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('paths."sdk/src/waek.py" = { lines = 1 }', "Did you mean `sdk/src/weak.py`"),
        ("contracts.Vault = { lines = 1 }", "no measured contract"),
        ('paths."sdk/" = { statements = 1 }', "no tool counts"),
        ('ir-minimum = ["skd"]', "Did you mean `sdk`"),
    ],
)
def test_a_setting_that_would_guard_nothing_is_an_error(scripted, setting, message):
    scripted.configure(setting)
    verdict = scripted.check()
    assert verdict.exit_code == 2 and message in verdict.reason


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"schema": 1', '"schema": 2', "gatewright upgrade"),
        ('  "floors"', '<<<<<<< HEAD\n  "floors"', "merge-conflict"),
        ("80.0", "800.0", "cannot be read"),
        ('"lines"', '"lnes"', "cannot be read"),
    ],
)
def test_a_damaged_baseline_is_refused_and_kept(repo, scripted, old, new, message):
    text = repo.edit(BASELINE, old, new).read(BASELINE)
    for verdict in (scripted.check(), scripted.update()):
        assert verdict.exit_code == 2 and message in verdict.reason
    assert repo.read(BASELINE) == text


def test_a_baseline_saved_on_windows_reads_the_same(repo, scripted):
    repo.write({BASELINE: ("\ufeff" + repo.read(BASELINE).replace("\n", "\r\n")).encode()}).commit()
    assert scripted.check(base="HEAD").outcome == "passed"


def test_a_reason_that_cannot_help_is_told_so(repo, scripted):
    repo.write({"sdk/src/weak.py": scripted.source(0, 4)})
    assert "only when the scope has changed, and it has not" in scripted.update(reason="hurry").reason


def test_a_baseline_that_git_ignores_is_pointed_out(repo, scripted):
    repo.write({".gitignore": "baselines/\n", "new/pyproject.toml": "", "new/src/a.py": scripted.source(1)})
    notes = [note for note in scripted.update().notes if "git ignores" in note]
    assert notes == ["git ignores new/baselines/coverage.json. Commit it with `git add -f`."]
