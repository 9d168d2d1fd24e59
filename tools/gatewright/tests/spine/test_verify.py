import json
from xml.etree import ElementTree

import pytest
from gatewright import Check, Table, Verdict
from gatewright.faces.render import markdown, terminal
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

GATES = """
    from gatewright import Check, CouldNotRun, Table, Verdict

    NASTY = "a|b <img src=x> `c`\\n::error::injected ##[group] \\x1b[31m\\x00"

    def good(run): return Verdict.of([Check("root", "one", "passed")])
    TABLE = Table("t", ["c"], [["::error::x"]])
    def bad(run): return Verdict.of([Check("root", NASTY, "failed", output=NASTY)], tables=[TABLE])
    def down(run): raise CouldNotRun("The endpoint is dead.")
    def hollow(run): return Verdict(outcome="passed")
    def quits(run): raise SystemExit(0)
    def false(run): return False
    def leaky(run): raise ValueError(__import__("os").environ["BASE_RPC_URL"])
"""


@pytest.fixture
def gates(repo):
    def configure(*names, more=""):
        tables = "".join(f"gates.{name}.function = 'checks:{name}'\n" for name in names)
        return repo.write({"checks.py": GATES}).configure(tables + more)

    return configure


@pytest.mark.parametrize(
    ("name", "code", "outcome"),
    [
        ("good", 0, "passed"),
        ("bad", 1, "failed"),
        ("hollow", 1, "failed"),
        ("false", 2, "error"),
        ("quits", 3, "error"),
        ("down", 3, "error"),
    ],
)
def test_exit_codes_and_receipts_tell_the_outcomes_apart(gates, name, code, outcome):
    repo = gates(name)
    result = repo.invoke("verify", "--only", name)
    assert (result.returncode, repo.receipt(name)["outcome"], repo.receipt("verify")["outcome"]) == (
        code,
        outcome,
        outcome,
    )
    assert "Traceback" not in result.stdout or name == "quits"


def test_an_advisory_failure_and_a_foreseen_skip_are_listed_and_exit_with_0(gates):
    repo = gates("good", "bad", more="profiles.pr = { stages = ['good', 'fork'], advisory = ['bad'] }")
    result = repo.invoke("verify")
    assert result.returncode == 0
    assert "failed (advisory)" in result.stdout
    assert "The repository has no fork test" in result.stdout
    assert repo.outcomes("verify") == {"fork": "skipped", "good": "passed", "bad": "failed"}


def test_a_required_tier_without_tests_fails(gates):
    repo = gates("good", more="profiles.pr.stages = ['good', 'fork']\nstages.fork.required = true")
    assert repo.invoke("verify").returncode == 1
    assert repo.outcomes("verify") == {"fork": "failed", "good": "passed"}


def test_a_verify_that_skipped_everything_fails(gates):
    result = gates(more="profiles.pr.stages = ['invariant', 'fork']").invoke("verify")
    assert (result.returncode, "nothing was verified" in result.stdout) == (1, True)


def test_bail_names_what_it_did_not_reach(gates):
    repo = gates("bad", "good")
    assert repo.invoke("verify", "--only", "bad,good", "--bail", "--quiet").returncode == 1
    assert repo.receipt("verify")["not_run"] == [{"id": "good", "reason": "stopped by --bail"}]


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["verify", "--only", "untit"], "Did you mean `unit`"),
        (["verify", "--profile", "relase"], "Did you mean `release`"),
        (["verify", "--package", "roo"], "Did you mean `root`"),
        (["verify", "--tier", "frok"], "Did you mean `fork`"),
        (["verify", "--path", "nowhere"], "not in the repository"),
        (["verify", "--seed", "x"], "whole number"),
        (["verify", "--no-such-flag"], "--no-such-flag"),
    ],
)
def test_wrong_usage_exits_with_2(repo, args, expected):
    result = repo.invoke(*args)
    assert (result.returncode, expected in result.stdout) == (2, True)


def test_a_live_stage_cannot_be_in_the_default_profile(gates):
    assert gates(more="profiles.pr.stages = ['live']").invoke("plan").returncode == 2
    plan = json.loads(gates().invoke("plan", "--json", "--profile", "release").stdout)
    assert "live" not in {stage["lane"] for stage in plan["stages"]}


def test_a_tests_text_stays_text(gates):
    repo = gates("bad")
    output = repo.invoke("verify", "--only", "bad").stdout
    assert not [
        line for line in output.splitlines() if line.lstrip().startswith("::") or "##[" in line or "\x1b" in line
    ]
    assert "<img" not in MarkdownIt("gfm-like", {"linkify": False}).render(repo.read(".gatewright/reports/bad.md"))
    assert ElementTree.fromstring(repo.read(".gatewright/junit/bad.xml")).get("failures") == "1"


def test_a_narrow_terminal_cuts_no_figure(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "40")
    figures = [f"{number},000,000" for number in range(100, 106)]
    terminal.table(Table("", ["a long title"] * 6 + ["why"], [[*figures, "prose " * 10]]))
    shown = capsys.readouterr().out
    assert all(figure in shown for figure in figures)
    assert shown.count("prose") == 10


def test_a_key_is_masked_in_every_rendering(gates):
    repo = gates("leaky")
    url = "http://user:S3cretInUserinfo@127.0.0.1:1/v2/S3cretInThePath?key=S3cretInTheQuery"
    output = repo.invoke("verify", "--only", "leaky", env={"BASE_RPC_URL": url}).stdout
    written = [path.read_text() for path in (repo.root / ".gatewright").rglob("*") if path.is_file()]
    assert "***" in output
    assert not [text for text in (output, *written) if "S3cret" in text]


@given(st.text(alphabet="ab_*`[]()<>&#!|~\\@:/. -+1\n", min_size=1))
def test_escaped_markdown_renders_as_its_text(text):
    (inline,) = MarkdownIt("gfm-like", {"linkify": False}).parseInline(markdown.escape(text))
    assert {token.type for token in inline.children} <= {"text", "text_special"}
    shown = "".join(token.content for token in inline.children).replace("\u200b", "")
    assert shown == " ".join(terminal.plain(text).split())


@given(st.lists(st.sampled_from(["passed", "failed", "skipped", "error"])))
def test_a_verdict_is_green_only_if_something_passed_and_nothing_went_wrong(outcomes):
    verdict = Verdict.of(Check("p", "t", outcome) for outcome in outcomes)
    assert (verdict.exit_code == 0) == ("passed" in outcomes and set(outcomes) <= {"passed", "skipped"})
    assert sum(verdict.counts.values()) == len(outcomes)


@pytest.mark.parametrize("listing", [["invoke", "--list"], ["nox", "--list"]])
def test_listing_loads_none_of_the_machinery(repo, listing):
    imported = repo.call(*listing, env={"PYTHONPROFILEIMPORTTIME": "1"}).stdout
    assert "unit" in imported or "verify" in imported
    assert not [name for name in ("msgspec", "web3", "aiohttp", "rich", "gatewright.gates") if f" {name}" in imported]


def test_only_a_stage_that_runs_tests_names_the_seed(gates):
    repo = gates("good").write({"README.md": "# A\n\n[a](#a)\n"})
    lines = repo.invoke("verify", "--only", "docs.check,good", "--seed", "7").stdout.splitlines()
    assert {line.split()[1]: "seed 7" in line for line in lines if line.startswith("PASSED")} == {
        "docs.check:": False,
        "good:": True,
        "verify:": True,
    }


def test_a_users_own_tasks_run_by_alias_beside_ours_and_help_finds_any(repo):
    own = "@invoke.task(aliases=['hi'])\ndef greet(c): print('hello')\nns.add_task(greet)\n"
    repo.write({"tasks.py": f"import invoke\n{repo.read('tasks.py')}{own}"})
    output = repo.invoke("hi", "audit.quality", "plan").stdout
    assert "hello" in output and "PASSED audit.quality" in output and "Profile pr" in output
    assert "--prune" in repo.invoke("--help=gas.update").stdout


def test_prose_without_room_goes_under_its_row_with_its_words_whole(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "50")
    path = "packages/contracts/src/a-long-folder/Vault.sol:12"
    terminal.table(Table("", ["stage", "outcome", "why"], [["audit.quality", "failed", f"See {path}"], ["b", "c", ""]]))
    rows = capsys.readouterr().out.strip().splitlines()[2:]
    assert [row.split() for row in rows] == [["audit.quality", "failed"], ["See"], [path], ["b", "c"]]


def test_an_output_that_stops_several_stages_is_shown_once(gates):
    broken = "from gatewright import GateFailed\ndef fail(run): raise GateFailed('No.', output='w\\nx\\ny\\nz')"
    repo = gates(more="gates.a.function = 'broken:fail'\ngates.b.function = 'broken:fail'").write({"broken.py": broken})
    output = repo.invoke("verify", "--only", "a,b").stdout
    assert (output.count("| z"), output.count("as for a, above")) == (1, 1)


def test_tests_that_one_long_output_stops_are_shown_together(gates):
    broken = """
        from gatewright import Check, Verdict
        def fail(run):
            outputs = ["w\\nx\\ny\\nz"] * 30 + ["short"] * 2
            return Verdict.of(Check("p", f"t{n}", "failed", line=n, output=text) for n, text in enumerate(outputs))
    """
    output = gates(more="gates.a.function = 'broken:fail'").write({"broken.py": broken}).invoke("verify", "--only", "a")
    assert [output.stdout.count(each) for each in ("| z", "t8 and 21 more", "| short")] == [1, 1, 2]
