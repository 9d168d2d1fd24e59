"""The real workflow files, played by a stand-in for GitHub on small repositories."""

import shutil

import pytest
from acceptance.standin.github import MAIN, GitHub
from ci.fake_github import FakeGitHub
from fork.fake_endpoint import KEY, READER, FakeEndpoint
from fork.helpers import table
from support import CHECKOUT, FOUNDRY_TOML, PRAGMA, VM

SLOTS_A_FILE = 5
# Each shard of two gets some of these.
FORK_TESTS = ("A", "B", "E", "F")
SHARDS = ("fork-1of2", "fork-2of2")
FORKING = """
[tool.gatewright.profiles.pr]
stages = ["unit", "fork"]

[tool.gatewright.stages.fork]
shards = 2
"""
COUNTER = PRAGMA + "contract Counter {\n    uint256 public n;\n    function up() external { n += 1; }\n}\n"
COUNTER_TEST = f"""{PRAGMA}import "../src/Counter.sol";
contract CounterTest {{
    Counter c = new Counter();
    function test_up() external {{ c.up(); require(c.n() == 1); }}
}}
"""


def fork_test(name, first_slot, expected="block.number * 1e9 + slot + 1"):
    return f"""{PRAGMA}interface Vm {{
    function createSelectFork(string calldata) external returns (uint256);
    function load(address, bytes32) external view returns (bytes32);
}}
contract {name}Test {{
    function testFork_reads() external {{
        {VM}.createSelectFork("base");
        for (uint256 slot = {first_slot}; slot < {first_slot + SLOTS_A_FILE}; slot++) {{
            require(uint256({VM}.load(address({int(READER, 16)}), bytes32(slot))) == {expected});
        }}
    }}
}}
"""


@pytest.fixture
def github(repo, tmp_path):
    shutil.copytree(CHECKOUT / ".github", repo.root / ".github")
    return GitHub(repo, tmp_path / "github")


@pytest.fixture
def contracts(repo):
    return repo.write({"foundry.toml": FOUNDRY_TOML, "src/Counter.sol": COUNTER, "test/Counter.t.sol": COUNTER_TEST})


@pytest.fixture
def endpoint(github, contracts):
    tests = {f"test/{name}.t.sol": fork_test(name, 100 * at) for at, name in enumerate(FORK_TESTS)}
    contracts.write(tests).configure(FORKING + table()).commit()
    with FakeEndpoint() as endpoint:
        github.secrets["GATEWRIGHT_SECRET_ENV"] = f"BASE_RPC_URL={endpoint.url}\n"
        yield endpoint


def branch(repo, name, files):
    repo.git("switch", "-qc", name)
    repo.write(files).commit().git("switch", "-q", "main")
    return name


def slots_asked(endpoint):
    return [(int(slot, 16), int(block, 16)) for _, slot, block in endpoint.asked("eth_getStorageAt")]


def upstream_calls(run):
    return [use["upstream_calls"] for name in SHARDS for use in run.receipt(name)["fork"]]


def verdicts(run):
    return {check["id"]: check.get("reason", check["outcome"]) for check in run.receipt("evidence.check")["checks"]}


def test_cold_then_warm_then_without_the_secret_then_on_a_moved_block(github, repo, endpoint):
    slots = sorted(100 * at + offset for at in range(len(FORK_TESTS)) for offset in range(SLOTS_A_FILE))

    cold = github.on_main("ci.yml")
    assert (cold.failed, verdicts(cold)) == ([], {"unit": "passed", "fork": "passed"})
    assert sorted(slots_asked(endpoint)) == [(slot, 900) for slot in slots]
    assert all(upstream_calls(cold)) and len(upstream_calls(cold)) == 2
    assert len(github.cache.keys("gatewright/fork/1/8453/900/", MAIN)) == 1
    assert [name for name, job in cold.jobs.items() if job.had_secret] == [*SHARDS]
    stored = [path for kind in ("artifacts", "cache") for path in (github.folder / kind).rglob("*") if path.is_file()]
    assert not any(KEY.encode() in path.read_bytes() for path in stored)
    assert not any(KEY in job.log + job.summary for job in cold.jobs.values())

    # Both shards replay, so the one entry holds what each of them fetched.
    endpoint.forget()
    entries = list(github.cache.entries)
    warm = github.on_main("ci.yml")
    assert (warm.failed, endpoint.calls, github.cache.entries) == ([], [], entries)
    assert "restored: gatewright/build/1/pr/unit/" in warm.jobs["unit"].log
    assert "doctor --install" in cold.jobs["plan"].log and "doctor --install" not in warm.jobs["plan"].log

    stranger = github.pull_request(7, branch(repo, "topic", {"notes.txt": "."}), from_fork=True)
    assert (stranger.failed, endpoint.calls, verdicts(stranger)["fork"]) == ([], [], "passed")
    assert not any(job.had_secret for job in stranger.jobs.values())
    assert stranger.receipt("unit")["seed"] != warm.receipt("unit")["seed"]
    assert stranger.receipt("fork-1of2")["seed"] == 1

    # 90 is a prefix of 900. The tests hold each value to its block, so an old answer would fail them.
    repo.edit("pyproject.toml", "block = 900", "block = 90").commit()
    moved = github.on_main("ci.yml")
    assert moved.failed == []
    assert "restored: gatewright/fork/" not in moved.jobs["restore fork base"].log
    assert sorted(slots_asked(endpoint)) == [(slot, 90) for slot in slots]
    assert upstream_calls(moved) == [0, 0] and endpoint.requests < 8
    (entry,) = (each for each in github.cache.entries if each.key.startswith("gatewright/fork/1/8453/90/"))
    assert [path.parent.name for path in entry.folder.rglob("cache.sqlite")] == ["90"]


def test_a_failed_run_saves_what_it_fetched_and_a_pull_requests_cache_stays_its_own(github, repo, endpoint):
    broken = github.pull_request(1, branch(repo, "topic", {"test/A.t.sol": fork_test("A", 0, expected="0")}))
    (shard,) = {*broken.failed} & {*SHARDS}
    assert broken.failed == ["evidence", shard]
    assert "::error title=fork-" in broken.jobs[shard].log and "file=test/A.t.sol,line=" in broken.jobs[shard].log
    assert "FAILED" in broken.jobs[shard].summary and "FAILED" in broken.jobs["evidence"].summary
    half_warm = github.cache.keys("gatewright/fork/", "refs/pull/1/merge")
    assert len(half_warm) == 1

    endpoint.forget()
    repo.git("branch", "-f", "topic", "main")
    fixed = github.pull_request(1, branch(repo, "fixed", {"notes.txt": "."}))
    assert fixed.failed == [] and sorted(slots_asked(endpoint)) == [(slot, 900) for slot in range(1, SLOTS_A_FILE)]
    assert len(github.cache.keys("gatewright/fork/", "refs/pull/1/merge")) == 2
    assert fixed.receipt("unit")["seed"] == broken.receipt("unit")["seed"]

    stranger = github.pull_request(2, "fixed", from_fork=True)
    assert stranger.failed == ["evidence", *SHARDS]
    assert "has no cache of block 900, and no endpoint is set" in verdicts(stranger)["fork"]


def test_an_optional_fork_is_named_as_not_run_without_the_secret_and_runs_with_it(github, repo, endpoint):
    repo.configure(FORKING + table("required = false\n")).commit()
    stranger = github.pull_request(3, branch(repo, "topic", {"notes.txt": "."}), from_fork=True)
    assert stranger.failed == [] and github.cache.keys("gatewright/fork") == []
    (left_out,) = stranger.receipt("evidence.check")["not_run"]
    assert left_out["id"] == "fork" and "no endpoint is set" in left_out["reason"]
    assert verdicts(github.on_main("ci.yml"))["fork"] == "passed"


def test_a_lost_shard_fails_the_required_job_until_it_is_run_again(github, endpoint):
    run = github.on_main("ci.yml", lost_job="fork-2of2")
    assert run.failed == ["evidence", "fork-2of2"]
    assert verdicts(run)["fork"] == "There is no receipt for shard 2/2."
    assert run.retry_failed().failed == []

    unsent = github.on_main("ci.yml", lost_artifacts=["gatewright-results-fork-1of2"])
    assert (unsent.failed, verdicts(unsent)["fork"]) == (["evidence"], "There is no receipt for shard 1/2.")


def test_the_required_job_runs_and_fails_when_there_is_no_plan(github, contracts):
    contracts.commit()
    assert github.on_main("ci.yml", lost_job="plan").failed == ["evidence", "plan"]


def test_a_pull_request_gets_one_comment_with_the_gas_and_size_that_it_has_accepted(github, contracts):
    contracts.configure('[tool.gatewright.profiles.pr]\nstages = ["gas.check", "contracts.check"]\n')
    assert contracts.invoke("gas.update", "contracts.update").returncode == 0
    contracts.commit().git("switch", "-qc", "topic")
    contracts.edit("src/Counter.sol", "n += 1;", "n += 3; n -= 2;")
    assert contracts.invoke("gas.update", "contracts.update").returncode == 0
    head = contracts.commit().git("rev-parse", "HEAD")
    run = github.pull_request(5, "topic", from_fork=True)
    assert run.failed == [] and "Gas since the merge base" in run.jobs["evidence"].summary

    with FakeGitHub() as api:
        github.api_url = api.url
        api.open_pull(5, head)
        assert (
            github.on_main("comment.yml", "workflow_run", {"workflow_run": api.finish_run(run.id, head)}).failed == []
        )
        assert github.on_main("comment.yml", "workflow_dispatch", inputs={"run-id": str(run.id)}).failed == []
    (comment,) = api.comments
    assert comment["issue"] == 5 and "Gatewright passed" in comment["body"]
    assert "CounterTest:test_up()" in comment["body"] and "src/Counter.sol:Counter" in comment["body"]


def test_every_workflow_works_unchanged_on_a_repository_with_no_chain(github, repo):
    tests = {
        f"tests/test_{name}.py": "import sums\n\n\ndef test_it() -> None:\n    assert sums.one()\n" for name in "abcd"
    }
    repo.write({"sums.py": "def one() -> int:\n    return 1\n", **tests})
    repo.write({"noxfile.py": repo.read("noxfile.py").partition("NODES =")[0]})
    settings = '[tool.gatewright.stages."coverage.check"]\nshards = 2\n[tool.pytest.ini_options]\npythonpath = ["."]\n'
    for profile in ("pr", "nightly", "weekly", "release"):
        settings += f'[tool.gatewright.profiles.{profile}]\nwithout = ["lint", "typecheck"]\n'
    assert repo.configure(settings).invoke("coverage.update").returncode == 0
    repo.commit()

    for workflow, event in (("ci.yml", "push"), ("nightly.yml", "schedule"), ("weekly.yml", "workflow_dispatch")):
        run = github.on_main(workflow, event)
        assert run.failed == []
        assert [*run.jobs] == ["plan", "static", "unit", "coverage.check-1of2", "coverage.check-2of2", "evidence"]
        assert verdicts(run)["coverage.check"] == "passed" and "has no fork test" in verdicts(run)["fork"]
    assert github.on_main("ci.yml", lost_artifacts=["gatewright-results-coverage.check-2of2"]).failed == ["evidence"]

    # The caller is the one that the manual gives.
    caller = (CHECKOUT / "docs/ci.md").read_text().partition("```yaml\n")[2].partition("  publish:")[0]
    repo.write({".github/workflows/release.yml": f"on: [push]\n{caller}"}).commit()
    release = github.on_main("release.yml")
    assert release.failed == [] and release.receipt("evidence.check")["details"]["clean"]
    assert not any("restored:" in job.log for job in release.jobs.values())

    released = github.on_main("published.yml", "release")
    assert released.failed == [] and "no publishable package" in released.jobs["published"].summary


def test_a_pull_request_answers_for_the_mutants_that_it_touches(github, repo):
    test = "from sums import adult\n\n\ndef test_it():\n    assert adult(18) is True and adult(17) is False\n"
    code = "def adult(age):\n    return age >= 18\n"
    repo.write({"sums/__init__.py": code, "conftest.py": "", "tests/test_it.py": test + "    assert adult(19)\n"})
    repo.configure('[tool.gatewright.profiles.pr]\nstages = ["mutation.check"]\n')
    assert repo.invoke("mutation.update").returncode == 0
    repo.commit()

    untouched = github.pull_request(1, branch(repo, "nothing", {}))
    assert untouched.failed == [] and verdicts(untouched)["mutation.run"] == "Nothing has changed."
    kept = github.pull_request(2, branch(repo, "kept", {"tests/test_it.py": test + "    assert adult(99)\n"}))
    assert (kept.failed, verdicts(kept)["mutation.run"]) == ([], "passed")
    weakened = github.pull_request(3, branch(repo, "weak", {"tests/test_it.py": test.replace("(18)", "(99)")}))
    assert weakened.failed == ["evidence", "mutation.run"]
