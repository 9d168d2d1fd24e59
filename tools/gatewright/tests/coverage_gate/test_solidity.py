"""The gate with the real forge."""

from gatewright.engines.forge import Forge
from support import FOUNDRY_TOML, PRAGMA, VM

SOURCES = """
contract Sign {
    function of_(int256 x) external pure returns (int256) {
        if (x < 0) {
            return -1;
        } else {
            return 1;
        }
    }
}
contract Spare {
    function f() external pure returns (uint256) {
        return 1;
    }
}
"""
TESTS = f"""
import "../src/Sign.sol";
interface Vm {{ function snapshotValue(string calldata, uint256) external; }}
contract SignTest {{
    Sign sign = new Sign();
    function test_positive() external {{ {VM}.snapshotValue("one", uint256(sign.of_(1))); }}
}}
"""
NEGATIVE = """
import "../../src/Sign.sol";
contract NegativeTest { function test_negative() external { require(new Sign().of_(-1) == -1); } }
"""


def project(repo, sources=SOURCES, settings=""):
    files = {
        "src/Sign.sol": sources,
        "test/Sign.t.sol": TESTS,
        "script/D.s.sol": "contract D { function f() public {} }",
    }
    repo.write({f"c/{name}": PRAGMA + text for name, text in files.items()})
    return repo.write({"c/foundry.toml": FOUNDRY_TOML + settings})


def test_forge_runs_merge_and_contracts_have_floors_of_their_own(repo, coverage):
    project(repo, settings='no_match_coverage = "Never"\n').write(
        {
            "c/src/Never.sol": PRAGMA + "contract Never { function f() external pure returns (uint) { return 1; } }",
            "c/test/slow/Negative.t.sol": PRAGMA + NEGATIVE,
        }
    )
    repo.configure("""
        tiers.invariant.extra-paths = ["slow/"]
        coverage.tiers = ["unit", "invariant"]
        coverage.contracts = { Sign = { lines = 100, branches = 100 }, "c/src/Sign.sol:Spare" = { functions = 1 } }
    """).commit()
    verdict = coverage.update()
    assert [*coverage.failures(verdict)] == ["c/src/Sign.sol:Spare:functions"]
    assert sorted(coverage.report()) == ["c/src/Never.sol", "c/src/Sign.sol"] and not verdict.not_run
    figures = coverage.figures(verdict)
    assert (figures["c", "branches"], figures["c", "functions"]) == ((2, 2), (1, 3))
    assert 0 < figures["c", "statements"][0] < figures["c", "statements"][1]
    assert repo.git("status", "--porcelain", "--ignored", "c") == ""  # no build cache, snapshot or lcov.info


def test_a_contract_that_forge_takes_for_a_test_is_listed(repo, coverage):
    project(repo, SOURCES + "contract Pool { function testMode() external pure returns (uint) { return 1; } }")
    assert [each.id for each in coverage.check().not_run] == ["c/src/Sign.sol:Pool"]
    assert not any("Pool" in name for name in coverage.report()["c/src/Sign.sol"]["functions"])


def test_a_project_that_needs_the_optimizer_is_a_tool_error_and_no_old_report_is_read(repo, coverage):
    names = [f"a{number}" for number in range(17)]
    locals_ = "".join(f"uint {name} = block.number + {at};" for at, name in enumerate(names))
    deep = f"contract Deep {{ function f() external view returns (uint) {{ {locals_} return {'+'.join(names)}; }} }}"
    old = "SF:src/Sign.sol\nDA:1,1\nend_of_record\n"
    project(repo, SOURCES + deep, "via_ir = true\noptimizer = true\n")
    repo.write({"c/lcov.info": old, ".gatewright/coverage/lcov.info": old})
    verdict = coverage.update()
    assert verdict.exit_code == 3 and 'ir-minimum = ["c"]' in verdict.reason
    assert not (repo.root / ".gatewright/coverage/lcov.info").exists() and not (repo.root / "c/baselines").exists()

    coverage.configure('ir-minimum = ["c"]')
    assert coverage.update().outcome == "passed"


def test_floors_are_not_compared_across_modes_and_failing_tests_are_not_judged(repo, coverage):
    project(repo)
    assert coverage.update(jobs=2).outcome == "passed"
    assert coverage.stored("c/baselines/coverage.json")["scope"]["mode"] == {
        "ir-minimum": False,
        "seed": 1,
        "threads": 1,
    }
    coverage.configure("ir-minimum = true")
    (refusal,) = coverage.check().checks
    assert refusal.bad and "Not comparable" in refusal.reason and "ir-minimum was false and is true" in refusal.reason

    repo.configure("").edit(
        "c/test/Sign.t.sol", "test_positive() external {", "test_positive() external { require(false);"
    )
    verdict = coverage.check()
    assert verdict.outcome == "failed" and "not judged" in verdict.reason and not verdict.details


def test_forge_gets_the_pinned_seed_and_threads_and_a_run_that_matches_nothing_fails(repo, coverage, monkeypatch):
    calls, call = [], Forge.call
    monkeypatch.setattr(Forge, "call", lambda self, *args, **rest: calls.append(args) or call(self, *args, **rest))
    project(repo, settings='match_contract = "Absent"\n')
    verdict = coverage.update(seed=9, jobs=2)
    (arguments,) = calls
    assert [each for each in arguments if "seed" in each or "threads" in each] == ["--fuzz-seed=1", "--threads=1"]
    assert verdict.exit_code and not (repo.root / "c/baselines").exists()
