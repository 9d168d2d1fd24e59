"""`invoke differential.run` and `invoke gas.variance`."""

import pytest
from differential import till
from gatewright.core.errors import UsageError
from gatewright.core.options import Shard
from gatewright.engines.anvil import Anvil
from gatewright.engines.differential import loading
from gatewright.faces.render import terminal
from gatewright.gates import differential
from gatewright.gates.differential.sweep import Request, sweep
from gatewright.gates.differential.variance import variance

STAGE = "differential.run"
FORK = """fork = "base"

[tool.gatewright.fork.base]
chain-id = 8453
block = 2
url-env = ["BASE_RPC_URL"]
"""


def swept(project, request=None, **options):
    """In this process, and through Node alone unless told, which spares the import of web3."""
    with project.run(**{"package": ("js",), **options}) as run:
        return sweep(run.for_stage(STAGE), request or Request())


def test_a_green_run_says_what_it_reached(project):
    result = project.invoke(STAGE, "--cases", 160, "--seed", 9, "--jobs", 2)
    receipt = project.receipt(STAGE)
    assert result.returncode == 0 and "seed 9" in result.stdout and "160 of 160 cases" in result.stdout
    assert (receipt["counts"]["passed"], receipt["details"]["cases"], receipt["complete"]) == (160, 160, True)
    reached = [
        [row[key] for key in ("sdk", "mode", "boundary", "extreme", "middle")] for row in receipt["details"]["reached"]
    ]
    assert reached == [[sdk, *row] for sdk in ("root", "js") for row in (["normal", 36, 12, 12], ["paused", 12, 4, 4])]


def test_a_mismatch_is_replayed_by_its_command_and_by_its_index(project):
    project.edit(till.SOURCES["js"], "(amount + 99n)", "amount")
    result = project.invoke(STAGE, "--package", "js", "--seed", 5)
    first = project.receipt(STAGE)["checks"][0]
    assert (result.returncode, first["data"]["kind"], first["data"]["shrunk"]) == (1, "NUMBERS", "normal:amount=101")
    assert list(project.receipt(STAGE)["details"]["mismatches"]) == ["NUMBERS"]

    assert "NUMBERS at normal:amount=101" in project.rerun(result).stdout
    assert not project.receipt(STAGE)["complete"]
    again = swept(project, Request(case=first["id"].partition("#")[2]), seed=5)
    assert [check.data["case"] for check in again.checks] == [first["data"]["case"]]


def test_shards_add_up_and_each_holds_the_known_mismatches(project):
    project.edit(till.SOURCES["js"], "100n <= amount", "100n < amount")
    till.add(project, "known = [Known('FALSE_BLOCKED', 'fixed in v2', example={'amount': 100}, sdk='js')]")
    shards = [swept(project, shard=Shard(number, 2)) for number in (1, 2)]
    assert [each.outcome for each in shards] == ["passed", "passed"]
    assert sorted(int(check.id.partition("#")[2]) for each in shards for check in each.checks) == list(range(1, 80, 2))
    assert all("FALSE_BLOCKED: fixed in v2" in each.notes[0] for each in shards)
    fixed = swept(project.edit(till.SOURCES["js"], "100n < amount", "100n <= amount"), shard=Shard(1, 2))
    assert fixed.outcome == "failed" and "no longer happens" in fixed.reason


def test_too_few_cases_for_a_required_mode_fail(project):
    verdict = swept(project, Request(cases=1))
    assert verdict.outcome == "failed" and "never ran. Run more cases" in verdict.reason and not verdict.complete


@pytest.mark.parametrize(
    ("arrange", "reason"),
    [("__import__('os')._exit(1)", "ended in the middle"), ("__import__('time').sleep(600)", "no answer for 8 s")],
)
def test_a_lost_worker_is_an_error_that_names_its_case(project, arrange, reason):
    till.add(project, f"def arrange(self, w, c): {arrange}").configure(till.TABLE + "timeout = 8" * ("8 s" in reason))
    verdict = swept(project, Request(case="3"))
    assert verdict.outcome == "error" and reason in verdict.reason and "case 3, pay in js" in verdict.reason


def test_a_fork_replays_offline_and_a_cache_miss_is_no_mismatch(project, monkeypatch):
    project.configure(till.TABLE + FORK)
    with project.run() as run, Anvil(run, "--chain-id", "8453") as upstream:
        upstream.rpc.call("anvil_mine", 3)
        monkeypatch.setenv("BASE_RPC_URL", upstream.url)
        assert swept(project).fork[0].upstream_calls > 0
    warm = swept(project, offline=True)
    assert (warm.outcome, warm.fork[0].upstream_calls) == ("passed", 0)

    unknown = '{ method: "eth_getBalance", params: ["0x" + "99".repeat(20), "latest"] }'
    project.edit(
        till.SOURCES["js"], "const paused =", f"const paused = await provider.request({unknown}).catch(() => 1n) ||"
    )
    cold = swept(project, offline=True)
    assert (cold.outcome, cold.details["mismatches"]) == ("error", {})
    assert not any(check.outcome == "failed" for check in cold.checks)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (Request(cases=0), "from 1 to 1,000,000"),
        (Request(case="ten"), "Give an index"),
        (Request(case="pased:amount=1"), "Did you mean `paused`"),
        (Request(case="0"), "in root, which is not selected"),
        (Request(operations=["pya"]), "Did you mean `pay`"),
        (Request(fork="base"), "no forked chain `base`"),
    ],
)
def test_a_wrong_flag_is_explained(project, flags, message):
    with pytest.raises(UsageError, match=message):
        swept(project, flags)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (till.OPERATIONS_FILE, "def inputs", "def input", "abstract"),
        (till.OPERATIONS_FILE, "class Pay", "clas Pay", "SyntaxError"),
        (till.OPERATIONS_FILE, "    modes", "    sdks = ['js', 'rot']\n    modes", "Did you mean `root`"),
        (till.ADAPTERS["js"], "const Pay", "const pays", "has no `Pay`"),
        ("pyproject.toml", "js.mjs", "gone.mjs", "which is no file"),
        ("pyproject.toml", "js.mjs", "py.py", "cannot drive js"),
    ],
)
def test_a_wrong_file_is_explained(project, file, old, new, message):
    with pytest.raises(UsageError, match=message):
        swept(project.edit(file, old, new))


def test_files_saved_on_windows_give_the_same_result(project):
    for name in (till.OPERATIONS_FILE, till.ADAPTERS["js"], "packages/js/package.json"):
        project.write({name: b"\xef\xbb\xbf" + project.read(name).replace("\n", "\r\n").encode()})
    assert swept(project).counts["passed"] == 40


def test_what_is_absent_is_foreseen(repo, project):
    def skip(**options):
        with project.run(**options) as run:
            return differential.foresee(run)

    assert skip() is None
    project.commit().write({"packages/other/package.json": {"name": "other"}})
    assert skip(package=("other",)).absent
    project.commit()
    assert not skip(changed=True, base="HEAD").absent
    project.configure("")
    assert skip().absent and project.invoke(STAGE).returncode == 1


def test_gas_variance_finds_the_margin_that_time_costs(project):
    result = project.invoke("gas.variance", "--package", "js", "--amounts", 2, "--delays", "0,12,9999999")
    receipt = project.receipt("gas.variance")
    at_once, later = receipt["details"]["spread"]
    assert result.returncode == 0 and receipt["counts"] == {"passed": 4, "failed": 0, "skipped": 2}
    assert (at_once["margin_percent"], at_once["sdk_limit_too_low"]) == (0, 0)
    assert later["used"][0] - at_once["used"][0] > 20_000, "a slot that accrual writes for the first time"
    assert later["sdk_limit_too_low"] == 2 and f"a margin of {later['margin_percent']:g}%" in result.stdout

    with project.run(package=("js",)) as run:
        margins = (int(later["margin_percent"]), int(later["margin_percent"]) + 1)
        assert [variance(run, (), 2, "12", margin, None).outcome for margin in margins] == ["failed", "passed"]
        assert "No sample was mined" in variance(run, (), 1, "9999999", None, None).checks[-1].reason


def test_an_sdk_without_a_case_is_never_passed_over_in_silence(project):
    till.add(project, "modes = (Mode('normal', required=False),)")
    starved = swept(project, Request(cases=1), package=())
    assert (starved.outcome, starved.reason) == ("failed", "js pay reach: It got no case. Run more cases.")
    unlisted = swept(till.add(project, "sdks = ['js']"), Request(cases=1), package=())
    assert [(each.id, each.reason) for each in unlisted.not_run] == [("root", "no operation lists it in `sdks`")]


@pytest.mark.parametrize(
    ("member", "told"),
    [
        ("tolerance = {'fee': float('nan')}", "`tolerance` of `pay` for `fee`"),
        ("known = [Known('NUMBERS', 'rounding', example={'amount': 1e18})]", "only whole numbers"),
        ("pass\nclass PAY(Pay): pass", "differ only in case"),
    ],
)
def test_a_declaration_that_would_check_less_is_refused(project, member, told):
    path = str(till.add(project, member).root / till.OPERATIONS_FILE)
    with pytest.raises(UsageError, match=told):
        [loading.outline(*each) for each in loading.operations(path).items()]


def test_the_tables_fit_80_columns(project, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    project.edit(till.SOURCES["js"], "(amount + 99n)", "amount")
    with project.run(package=("js",)) as run:
        spread = variance(run.for_stage("gas.variance"), (), 3, "0,86400", None, None)
    for table in (*swept(project).tables, *spread.tables):
        capsys.readouterr()
        terminal.table(table)
        lines = capsys.readouterr().out.strip().splitlines()
        assert len(lines) == len(table.rows) + 3 and max(map(len, lines)) <= 72
