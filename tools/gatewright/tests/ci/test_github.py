"""Annotations, the step summary and the comment."""

from types import SimpleNamespace

import pytest
from ci.fake_github import FakeGitHub
from gatewright.core import secrets
from gatewright.engines.report import Check
from gatewright.faces.render import github
from gatewright.gates.evidence import figures
from gatewright.gates.execute import Done
from gatewright.gates.verdict import Table, Verdict
from hypothesis import given
from hypothesis import strategies as st

SHA = "a" * 40


@pytest.fixture
def done(repo, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(repo.root))
    with repo.run() as run:
        yield lambda verdict, **fields: Done(run.for_stage("unit"), verdict, 1, **fields)


def test_a_failing_test_is_annotated_on_its_line_and_summarised(repo, tmp_path):
    repo.write({"tests/test_it.py": "def test_it():\n    number = 1\n    assert number == 2\n"})
    summary = tmp_path / "summary.md"
    env = {"GITHUB_WORKSPACE": str(repo.root), "GITHUB_STEP_SUMMARY": str(summary)}
    assert "::error" not in repo.nox("unit", env=env).stdout and not summary.exists()
    output = repo.nox("unit", env={**env, "GITHUB_ACTIONS": "true"}).stdout
    assert "\n::error title=unit%3A root tests/test_it.py%3A%3Atest_it,file=tests/test_it.py,line=3::" in output
    assert summary.read_text().startswith("### FAILED unit")


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("F401 unused import\n --> src/a.py:4:8\n  |", "file=sdk/src/a.py,line=4::F401 unused import"),
        ("sdk/src/a.py:7: error: No type", "file=sdk/src/a.py,line=7::sdk/src/a.py:7: error: No type"),
        ("src/a.ts(12,5): error TS2322", "file=sdk/src/a.ts,line=12::src/a.ts(12,5): error TS2322"),
        ("Error: no such name\n  --> {root}/sdk/src/a.ts:3:1", "file=sdk/src/a.ts,line=3::Error: no such name"),
        ("node_modules/x/a.ts:3 is not ours", "sdk lint::node_modules/x/a.ts:3 is not ours"),
    ],
)
def test_a_linters_finding_is_annotated_where_its_output_says(repo, done, output, expected):
    repo.write({"sdk/package.json": {}, "sdk/src/a.py": "", "sdk/src/a.ts": ""})
    (line,) = github.annotations(
        done(Verdict.of([Check("sdk", "lint", "failed", output=output.format(root=repo.root))]))
    )
    assert line.endswith(expected)


def test_a_tests_text_cannot_start_a_workflow_command_or_show_a_secret(done):
    secrets.register("hunter2hunter2")
    check = Check("p", "a,b::c\n::stop-commands::x", "failed", file="a,b.py", output="50%\n::add-mask::hunter2hunter2")
    (line,) = github.annotations(done(Verdict.of([check])))
    assert "\n" not in line and "hunter2" not in line
    assert line.split("::")[1].endswith("file=a%2Cb.py") and "50%25%0A" in line


def test_an_advisory_failure_is_a_warning_and_a_failure_without_checks_is_annotated_too(done):
    failed = Verdict(outcome="error", reason="No forge.")
    assert [*github.annotations(done(failed))] == ["::error title=unit::unit: No forge."]
    assert next(github.annotations(done(failed, blocking=False))).startswith("::warning ")
    assert not [*github.annotations(done(Verdict.of([Check("", "a", "passed")])))]


def test_the_summary_stays_within_githubs_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(path := tmp_path / "summary.md"))
    for _ in range(4):
        github.summarise("μμμμμμμμμ\n" * 30_000)
    assert path.stat().st_size <= github.SUMMARY_BYTES and path.read_text().count("Cut short") == 1


@given(st.text(), st.integers(0, 40_000))
def test_a_comment_fits_and_its_cells_stay_text(cell, repeats):
    hostile = f"<img src=x> [a](b) @team {cell}"
    body = github.comment("failure", SHA, "url", [Table(hostile, ["x"], [[hostile + "x" * repeats]])] * 3)
    ours, _, theirs = body.partition("report.")
    assert len(body) <= github.COMMENT_CHARACTERS and "did not pass" in ours
    assert " <img" not in theirs and "[a](b)" not in theirs and "@team" not in theirs


def test_the_figures_list_only_what_moved():
    def receipt(stage, outcome="passed", **details):
        return SimpleNamespace(stage=stage, outcome=outcome, details=details)

    def floor(metric, base_floor, floor, percent):
        percents = {"base_floor": base_floor, "floor": floor, "percent": percent}
        return {"package": "p", "code": "python", "metric": metric, **percents}

    size, limit = {"runtime": 100, "initcode": 120}, {"runtime": 24_576, "initcode": 49_152}
    sizes = [
        {"package": "p", "id": id, "before": before, "after": size, "limit": limit}
        for id, before in (("Same", size), ("New", None), ("Grown", {"runtime": 80, "initcode": 100}))
    ]
    gas, code, coverage = figures.tables(
        [
            receipt("gas.check", changes=[]),
            receipt("gas.diff", "failed", changes=[]),
            receipt("contracts.check", sizes=sizes),
            receipt("coverage.check", figures=[floor("lines", 90.1, 90.1, 90.19), floor("branches", 80, 80, 85.5)]),
        ],
        round_to=0.1,
    )
    assert (gas.title, gas.rows) == ("Gas against the baseline: no change.", ())
    assert code.rows == [["p", "New", "", "100", "", "24,476"], ["p", "Grown", "80", "100", "+20 (+25.00%)", "24,476"]]
    assert coverage.rows == [["p", "python", "branches", "80%", "80%", "85.5%"]]


@pytest.fixture
def api():
    with FakeGitHub() as api:
        api.open_pull(5, SHA)
        yield api


def comment(repo, api, run_id):
    env = {"GITHUB_API_URL": api.url, "GITHUB_REPOSITORY": "team/protocol", "GITHUB_TOKEN": "the-token"}
    return repo.invoke("ci.comment", "--run-id", run_id, "--evidence", "evidence.json", env=env)


def test_the_comment_is_written_once_and_then_replaced_and_nobody_elses_is_touched(repo, api):
    for _ in range(120):
        api.add_comment(5, f"{github.MARKER} an imitation", {"login": "someone"})
    api.finish_run(1, SHA, "failure")
    assert comment(repo, api, 1).returncode == 0 and "did not pass" in api.comments[-1]["body"]
    api.finish_run(2, SHA)
    table = {"title": "Gas", "columns": ["entry"], "rows": [["deposit"]]}
    repo.write({"evidence.json": {"schema": 1, "details": {"figures": [table]}}})
    assert comment(repo, api, 2).returncode == 0
    assert len(api.comments) == 121 and "| deposit |" in api.comments[-1]["body"]
    assert "imitation" in api.comments[0]["body"] and api.tokens == {"Bearer the-token"}


def test_a_run_that_a_newer_push_has_overtaken_writes_nothing(repo, api):
    api.finish_run(1, "b" * 40)
    api.open_pull(6, "b" * 40, {"id": 3, "owner": {"login": "contributor"}})
    assert "No open pull request" in comment(repo, api, 1).stdout and not api.comments
    unknown = comment(repo, api, 99)
    assert unknown.returncode == 3 and "404" in unknown.stdout and "Traceback" not in unknown.stdout
