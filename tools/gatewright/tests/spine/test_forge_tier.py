import pytest
from gatewright.engines.forge import Forge
from support import FOUNDRY_TOML, PRAGMA, VM

INTERFACE = """interface Vm {
    function skip(bool) external;
    function envExists(string calldata) external returns (bool);
    function createSelectFork(string calldata) external returns (uint256);
}
"""


def project(repo, tests, toml=""):
    sources = {f"c/test/{name}": PRAGMA + (INTERFACE if "Vm(" in body else "") + body for name, body in tests.items()}
    return repo.write({"c/foundry.toml": FOUNDRY_TOML + toml, **sources})


GOOD = {"A.t.sol": "contract A { function test_a() public {} function test_b() public {} }"}


def test_each_test_runs_in_its_own_tier_only(repo):
    mixed = """contract T { function poke() public {} }
    contract M {
        function setUp() public { new T(); }
        function test_unit() public {}
        function invariant_holds() public {}
        function testFork_no() public { revert(); }
    }"""
    forked = "contract F { function test_no() public { revert(); } }"
    project(repo, {"M.t.sol": mixed, "fork/[F].t.sol": forked}, "[invariant]\nruns = 2\ndepth = 3\n")
    assert repo.call("nox", "-s", "unit", "invariant").returncode == 0
    assert repo.outcomes("unit") == {"test/M.t.sol:M:test_unit()": "passed"}
    assert repo.outcomes("invariant") == {"test/M.t.sol:M:invariant_holds()": "passed"}
    receipt = repo.receipt("invariant")
    assert receipt["details"]["runners"]["c:forge"]["invariant_depth"] == 3
    assert receipt["tools"]["forge"] == "1.7.1"


def test_a_failure_shows_its_message_and_a_command_that_reruns_it_alone(repo):
    project(
        repo, {"A.t.sol": 'contract A { function test_a() public {}\n function test_b() public { revert("boom"); } }'}
    )
    result = repo.nox("unit")
    assert result.returncode == 1
    assert "| boom" in result.stdout
    assert "at c/test/A.t.sol:4" in result.stdout
    assert 'message="boom"' in repo.read(".gatewright/junit/unit.xml")
    assert "boom" not in repo.read(".gatewright/receipts/unit.json")
    repo.rerun(result)
    assert repo.outcomes("unit") == {"test/A.t.sol:A:test_b()": "failed"}


@pytest.mark.parametrize(
    ("tests", "toml", "expected"),
    [
        (
            {"A.t.sol": "contract A { function setUp() public { revert(); } function test_a() public {} }"},
            "",
            "No test of this contract ran",
        ),
        (
            {"A.t.sol": f"contract A {{ function test_a() public {{ {VM}.skip(true); }} }}"},
            "",
            "Every unit test was skipped",
        ),
        ({"A.t.sol": "contract A { function testFailA() public {} function test_a() public {} }"}, "", "exclude-tests"),
        ({"A.t.sol": "contract A { function test_a() public { oops } }"}, "", "c does not compile"),
        (GOOD, 'test = "spec"\n', "forge collected no unit test"),
        (GOOD, 'no_match_test = "test_"\n', "forge collected no unit test"),
    ],
    ids=["setUp", "all skipped", "testFail", "compile error", "wrong folder", "filtered away"],
)
def test_a_project_whose_tests_did_not_run_is_red_beside_a_green_one(repo, tests, toml, expected):
    project(repo, tests, toml).write({"tests/test_ok.py": "def test_ok(): pass"})
    result = repo.invoke("verify", "--only", "unit")
    assert (result.returncode, expected in result.stdout) == (1, True)


def test_a_test_that_reads_an_artifact_meets_todays(repo):
    reader = "import json\ndef test_abi(): assert len(json.load(open('c/out/A.t.sol/A.json'))['abi']) == 2"
    assert project(repo, GOOD).write({"tests/test_abi.py": reader}).nox("unit", "--package", "root").returncode == 0
    assert repo.edit("c/test/A.t.sol", "{ f", "{ uint256 public z; f").nox("unit", "--package", "root").returncode == 1


@pytest.mark.parametrize("linter", ["ours", "the user's own"])
def test_a_test_edited_before_a_lint_still_runs(repo, linter):
    project(repo, {**GOOD, "B.t.sol": "contract B { function test_c() public { require(true); } }"})
    assert repo.nox("unit").returncode == 0
    repo.edit("c/test/B.t.sol", "true", "false")
    with repo.run() as run:
        repo.nox("lint") if linter == "ours" else Forge(run, run.workspace.named("c", "")).call("lint")
    assert repo.nox("unit").returncode == 1
    assert repo.outcomes("unit")["test/B.t.sol:B:test_c()"] == "failed"


def test_excluded_tests_are_named(repo):
    project(repo, {"A.t.sol": "contract A { function testFailA() public {} function test_a() public {} }"})
    assert repo.configure("packages.c.exclude-tests = ['testFail*']").nox("unit").returncode == 0
    assert {"id": "c:testFail*", "reason": "in exclude-tests"} in repo.receipt("unit")["not_run"]


def test_a_filter_in_foundry_toml_is_named(repo):
    assert project(repo, GOOD, 'match_test = "test_a"\n').nox("unit").returncode == 0
    assert {"id": "c: match_test = 'test_a'", "reason": "a filter in foundry.toml"} in repo.receipt("unit")["not_run"]


def test_neither_the_shell_nor_a_dotenv_reaches_the_unit_tier(repo):
    names = ("IN_PACKAGE_RPC_URL", "IN_ROOT_RPC_URL", "PRIVATE_KEY")
    checks = "".join(f'require(!{VM}.envExists("{name}"));' for name in names)
    body = f"""contract A {{
        function testFuzz_env(uint8) public {{ {checks} require({VM}.envExists("FLAVOUR")); }}
        function test_alias() public {{ {VM}.createSelectFork("main"); }}
    }}"""
    dotenv = "\ufeffIN_PACKAGE_RPC_URL=http://127.0.0.1:1/\r\nFOUNDRY_FUZZ_RUNS=1\r\nFLAVOUR=plain\r\n".encode()
    project(repo, {"A.t.sol": body}, '[rpc_endpoints]\nmain = { endpoint = "http://127.0.0.1:1/" }\n')
    repo.write({"c/.env": dotenv, ".env": "IN_ROOT_RPC_URL=http://127.0.0.1:1/"}).configure("pass-env = ['FLAVOUR']")
    result = repo.nox("unit", env={"PRIVATE_KEY": "0x" + "ab" * 32, "FOUNDRY_PROFILE": "nope"})
    assert repo.outcomes("unit") == {
        "test/A.t.sol:A:testFuzz_env(uint8)": "passed",
        "test/A.t.sol:A:test_alias()": "failed",
    }
    assert "ONLY_IN_THE_FORK_TIER" in result.stdout
    details = repo.receipt("unit")["details"]
    assert details["runners"]["c:forge"]["fuzz_runs"] == 256
    assert {*names, "FOUNDRY_FUZZ_RUNS", "FOUNDRY_PROFILE"} <= set(details["ignored_env"])
    assert (repo.root / "c/.env").read_bytes() == dotenv


def test_a_profile_is_chosen_by_flag_or_stage_and_must_exist(repo):
    project(repo, GOOD, "[profile.ci.fuzz]\nruns = 9\n")
    result = repo.invoke("forge.test", "--forge-profile", "cii")
    assert (result.returncode, "Did you mean `ci`" in result.stdout) == (2, True)
    assert repo.configure("stages.unit.forge-profile = 'ci'").nox("unit").returncode == 0
    assert repo.receipt("unit")["details"]["runners"]["c:forge"]["fuzz_runs"] == 9


def test_a_filter_with_a_space_arrives_whole_and_marks_the_run(repo):
    project(repo, GOOD)
    assert repo.invoke("forge.test", "--", "--match-test", "test_a|no such").returncode == 0
    receipt = repo.receipt("forge.test")
    assert (receipt["complete"], receipt["selection"]) == (False, {"extra": ["--match-test", "test_a|no such"]})
    assert repo.outcomes("forge.test") == {"test/A.t.sol:A:test_a()": "passed"}
    assert repo.invoke("forge.test", "--", "--mt", "nothing").returncode == 1
    assert repo.invoke("forge.test", "--", "--allow-failure").returncode == 2


def test_lint_goes_red_on_bad_format_until_forge_fmt(repo):
    project(repo, GOOD)
    assert repo.nox("lint", "--package", "c").returncode == 1
    assert repo.outcomes("lint") == {"forge fmt": "failed", "forge lint": "passed"}
    repo.write(
        {
            "c/src/S.sol": PRAGMA
            + "contract S { function f(uint256 a) public pure returns (uint256) { return (a / 3) * 2; } }"
        }
    )
    assert repo.invoke("forge.fmt").returncode == 0
    assert repo.nox("lint", "--package", "c").returncode == 1
    assert repo.outcomes("lint") == {"forge fmt": "passed", "forge lint": "failed"}


def test_suites_check_finds_a_file_that_forge_never_compiles(repo):
    project(repo, GOOD).write({"c/spec/B.t.sol": PRAGMA + "contract B { function test_b() public {} }"})
    assert repo.invoke("suites.check").returncode == 1
    assert repo.outcomes("suites.check") == {"test/A.t.sol": "passed", "spec/B.t.sol": "failed"}
