import json
import shutil

import pytest
from gatewright.core import git
from gatewright.core.options import Shard
from gatewright.gates import graph, jobs, plan, selection
from support import FOUNDRY_TOML, wait_until

TEST = "def test_ok(): pass\n"
MONOREPO = {
    "package.json": {"private": True},
    "pnpm-lock.yaml": "lockfileVersion: '9.0'\n",
    "uv.lock": "",
    "README.md": "",
    "contracts/foundry.toml": FOUNDRY_TOML,
    "contracts/src/A.sol": "contract A {}",
    "contracts/src/B.sol": "contract B {}",
    "contracts/test/A.t.sol": 'import "src/A.sol"; contract AT { function test_a() public {} }',
    "contracts/test/B.t.sol": 'import {B} from "../src/B.sol"; contract BT { function test_b() public {} }',
    "ts/package.json": {"name": "@x/ts", "gatewright-bindings": {"src/abi.ts": "contracts:A"}},
    "ts/src/a.ts": "",
    "ts/src/b.ts": 'import "./c.js";',
    "ts/src/c.ts": "",
    "ts/a.test.ts": 'import { test } from "vitest"; import "./src/a.js";',
    "ts/b.test.ts": 'import {\n  b,\n} from "./src/b";',
    "app/package.json": {"name": "app", "dependencies": {"@x/ts": "workspace:*"}},
    "app/app.test.ts": "",
    "py/pyproject.toml": "[project]\nname = 'x_py'",
    "py/x/__init__.py": "",
    "py/x/one.py": "",
    "py/x/two.py": "",
    "py/tests/test_one.py": "from x import one\n" + TEST,
    "py/tests/test_two.py": "from x.two import y\n" + TEST,
    "tool/pyproject.toml": "[project]\nname = 'tool'\ndependencies = ['X.py>=1']",
    "tool/test_tool.py": TEST,
}
EVERYTHING = {"root", "contracts", "ts", "app", "py", "tool"}


@pytest.fixture
def mono(repo):
    return repo.write(MONOREPO).commit()


def selected(repo, **options):
    with repo.run(**options) as run:
        return {package.name for package in selection.of(run).packages}


def unit_files(repo, package):
    with repo.run(changed=True) as run:
        return {file for job in jobs.plan(run, "unit") if job.package.name == package for file in job.files}


def touch(repo, *names):
    for name in names:
        (repo.root / name).parent.mkdir(exist_ok=True)
        with (repo.root / name).open("a") as file:
            file.write("\n")
    return repo


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ("contracts/src/A.sol", {"contracts", "ts", "app"}),
        ("ts/src/a.ts", {"ts", "app"}),
        ("py/x/new.py", {"py", "tool"}),
        ("py/README.md", {"py"}),
        ("README.md", {"root"}),
        ("pnpm-lock.yaml", {"root", "ts", "app"}),
        ("uv.lock", {"root", "py", "tool"}),
        ("pyproject.toml", EVERYTHING),
        ("shared/data.json", EVERYTHING),
    ],
)
def test_a_change_selects_its_package_and_what_depends_on_it(mono, changed, expected):
    assert selected(touch(mono, changed), changed=True) == expected


def test_the_node_lockfile_selects_contracts_that_import_from_node_modules(mono):
    mono.write({"contracts/remappings.txt": "@oz/=../node_modules/@oz/"}).commit()
    assert selected(touch(mono, "pnpm-lock.yaml"), changed=True) == {"root", "ts", "app", "contracts"}


@pytest.mark.parametrize("path", ["'../contracts/out/A.json'", "Path(__file__).parents[1] / 'contracts' / 'out'"])
@pytest.mark.parametrize("changed", ["contracts/src/A.sol", "contracts/README.md"])
def test_a_relative_path_into_another_package_is_a_dependency(mono, path, changed):
    mono.write({"tool/load.py": f"ARTIFACT = {path}"}).commit()
    assert "tool" in selected(touch(mono, changed), changed=True)


@pytest.mark.parametrize("others", [0, 201])
def test_a_path_counts_in_a_new_file_and_in_a_tracked_one_that_gitignore_matches(mono, others):
    mono.write({"tool/dist/load.py": "'../../contracts/out'"}).git("add", "-f", "tool/dist/load.py")
    mono.commit().write({"py/[new].py": "'../ts/src'", **{f"py/{each}.txt": "" for each in range(others)}})
    with mono.run() as run:
        users = {used.name: {user.name for user in found} for used, found in graph.dependents(run).items()}
    assert "tool" in users["contracts"] and "py" in users["ts"]


def test_a_plan_asks_git_nothing_twice(mono, monkeypatch):
    asked, call = [], git.call
    monkeypatch.setattr(git, "call", lambda root, *args, **env: asked.append(args) or call(root, *args, **env))
    with touch(mono, "ts/src/a.ts").run(changed=True, base="HEAD") as run:
        plan.for_profile(run, only=["audit.quality", "docs.check", "unit"])
    assert sorted(args[0] for args in asked) == ["diff", "grep", "ls-files", "merge-base"]


def test_a_whole_profile_without_any_test_is_red_unless_that_is_meant(repo):
    def failing(**options):
        with repo.run(**options) as run:
            stages = plan.describe(run, "pr", plan.for_profile(run))["stages"]
        return [stage["name"] for stage in stages if stage["action"] == "fail"]

    result = repo.configure('profiles.pr.stages = ["audit.quality", "unit"]').commit().invoke("verify")
    assert result.returncode == 1 and 'without = ["unit"]' in result.stdout
    assert repo.outcomes("verify") == {"audit.quality": "passed", "unit": "failed"}
    repo.configure("").commit()
    assert (failing(), failing(changed=True), failing(lane=("hermetic",))) == (["unit"], [], [])
    for meant in (
        'profiles.pr.without = ["unit"]',
        'suites.own = { purpose = "own", command = ["true"], exit-code-only = true }',
    ):
        repo.configure(meant)
        assert failing() == []
    repo.configure("").write({"tests/integration/test_it.py": TEST})
    assert failing() == []


def test_the_plan_foresees_a_skip_that_only_running_can_settle(mono):
    def doubts(**options):
        with mono.run(**options) as run:
            stages = plan.describe(run, "pr", plan.for_profile(run))["stages"]
        return {stage["name"]: stage["may_skip"] for stage in stages if stage["may_skip"]}

    mono.configure('fork.base = { chain-id = 1, block = 1, url-env = ["UNSET_RPC_URL"], required = false }')
    mono.write({"py/baselines/coverage.json": {}})
    assert doubts() == {}
    mono.write({"py/tests/fork/test_fork.py": TEST})
    assert [*doubts()] == ["coverage.check"] and "UNSET_RPC_URL" in doubts()["coverage.check"]
    assert [*doubts(shard=Shard(1, 2))] == ["audit.quality", "coverage.check"]


def test_a_package_depends_on_those_nested_in_it(mono):
    mono.write({"tool/fixtures/sample/pyproject.toml": ""}).commit()
    assert selected(touch(mono, "tool/fixtures/sample/x.py"), changed=True) == {"sample", "tool"}


def test_a_rename_selects_both_packages_and_a_removal_everything(mono):
    mono.git("mv", "app/app.test.ts", "tool/app.test.ts")
    assert selected(mono, changed=True) == {"app", "tool"}
    shutil.rmtree(mono.root / "py")
    assert selected(mono, changed=True) == EVERYTHING - {"py"}


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ("contracts/src/A.sol", {"test/A.t.sol"}),
        ("contracts/foundry.toml", {"test/A.t.sol", "test/B.t.sol"}),
        ("ts/src/c.ts", {"b.test.ts"}),
        ("ts/a.test.ts", {"a.test.ts"}),
        ("ts/src/unreached.ts", {"a.test.ts", "b.test.ts"}),
        ("py/x/two.py", {"tests/test_two.py"}),
        ("py/x/__init__.py", {"tests/test_one.py", "tests/test_two.py"}),
        ("py/tests/conftest.py", {"tests/test_one.py", "tests/test_two.py"}),
    ],
)
def test_imports_narrow_a_package_to_test_files(mono, changed, expected):
    assert unit_files(touch(mono, changed), changed.partition("/")[0]) == expected


@pytest.mark.parametrize(
    ("files", "changed"),
    [
        ({"py/tests/conftest.py": "import x.two"}, "py/x/two.py"),
        ({"py/x/one.py": "import importlib"}, "py/x/two.py"),
        ({"py/x/one.py": "os.system('python -m x.two')"}, "py/x/two.py"),
        ({"ts/src/a.ts": "await import(name)"}, "ts/src/c.ts"),
        ({"ts/src/a.ts": 'import "#alias"'}, "ts/src/c.ts"),
        ({"ts/vitest.config.ts": 'setupFiles: ["./boot.ts"]', "ts/boot.ts": 'import "./src/c"'}, "ts/src/c.ts"),
        (
            {"contracts/test/B.t.sol": 'contract BT { function test_b() public { deployCode("A.sol"); } }'},
            "contracts/src/A.sol",
        ),
    ],
)
def test_what_imports_cannot_show_runs_too(mono, files, changed):
    assert len(unit_files(touch(mono.write(files).commit(), changed), changed.partition("/")[0])) == 2


def test_a_base_that_cannot_be_resolved_selects_everything_and_says_why(mono):
    result = mono.invoke("plan", "--changed", "--base", "nope", "--explain")
    assert "tool: everything runs, because nope cannot be resolved" in result.stdout


def test_a_detached_head_uses_the_remote_branch_or_the_event_and_records_which(mono, tmp_path):
    first = mono.git("rev-parse", "HEAD")
    mono.git("update-ref", "refs/remotes/origin/main", first)
    mono.git("checkout", "-q", "--detach")
    mono.git("branch", "-D", "main")
    second = touch(mono, "app/app.test.ts").commit().git("rev-parse", "HEAD")
    touch(mono, "tool/test_tool.py").commit()
    plan = json.loads(mono.invoke("plan", "--changed", "--json").stdout)
    assert plan["selection"]["base"] == {"commit": first, "ref": "origin/main"}
    assert [package["name"] for package in plan["packages"]] == ["app", "tool"]
    (tmp_path / "event.json").write_text(json.dumps({"before": second}))
    pushed = mono.invoke("plan", "--changed", "--json", env={"GITHUB_EVENT_PATH": str(tmp_path / "event.json")})
    assert [package["name"] for package in json.loads(pushed.stdout)["packages"]] == ["tool"]


def test_no_change_is_a_named_skip_and_an_empty_selection_fails(mono):
    assert mono.nox("unit", "--changed").returncode == 0
    assert (mono.receipt("unit")["outcome"], mono.receipt("unit")["reason"]) == ("skipped", "Nothing has changed.")
    assert mono.nox("unit", "--package", "py", "--path", "ts").returncode == 1


def test_values_of_a_flag_are_alternatives_and_flags_intersect(mono):
    mono.configure(
        "packages = { ts = { owner = 'a', area = 'sdk' }, py = { owner = 'b', area = 'sdk' }, app.owner = 'a' }"
    )
    assert selected(mono, owner=("a", "b")) == {"ts", "py", "app"}
    assert selected(mono, owner=("a",), area=("sdk",)) == {"ts"}
    assert selected(mono, path=("py/tests/test_one.py", "./app/")) == {"py", "app"}


def test_plan_loads_no_test(repo):
    plan = json.loads(repo.write({"tests/test_a.py": "open('loaded', 'w')"}).invoke("plan", "--json").stdout)
    stages = {stage["name"]: stage for stage in plan["stages"]}
    assert stages["unit"]["jobs"] == [{"package": "root", "runner": "pytest", "files": ["tests/test_a.py"]}]
    assert (stages["fork"]["action"], stages["fork"]["effects"]) == ("skip", "reads an endpoint")
    assert not (repo.root / "loaded").exists()


def test_watch_reruns_the_affected_tests_on_save(repo):
    repo.write({"tests/test_a.py": TEST, "tests/test_b.py": TEST}).commit()
    for user in "abcdefghijklmnopqrstuvwxyz":  # as a Node workspace links its members
        (repo.root / user / "node_modules").mkdir(parents=True)
        (repo.root / user / "node_modules/sibling").symlink_to("../../tests")
    with repo.start("invoke", "watch") as watcher:
        try:
            assert "Watching" in watcher.stdout.readline()
            repo.write({"tests/test_b.py": "def test_ok(): assert 0"})
            wait_until((repo.root / ".gatewright/reports/unit.md").exists)
        finally:
            watcher.terminate()
    assert repo.outcomes("unit") == {"tests/test_b.py::test_ok": "failed"}
