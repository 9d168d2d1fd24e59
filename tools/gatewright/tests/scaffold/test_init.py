import json
import os
import signal
import tomllib

import pytest
from gatewright.core.errors import Interrupted
from gatewright.engines.fork import endpoints
from gatewright.gates import jobs
from gatewright.scaffold import lockfile
from support import FOUNDRY_TOML

pytestmark = pytest.mark.usefixtures("source", "unlocked")

UNIT = "contract A { function test_a() public {} }"
FOUNDRY = {"foundry.toml": FOUNDRY_TOML, "test/A.t.sol": UNIT}
FORKED = {
    "foundry.toml": FOUNDRY_TOML
    + '[rpc_endpoints]\nethereum = "${L1_URL}"\nbase = "https://node.invalid/v2/the-key"\nsepolia = "${S}"\n',
    "test/A.t.sol": UNIT,
    "test/Base.sol": """
        abstract contract Base {
            uint256 constant BLOCK = 19_000_000;
            function setUp() public { vm.createSelectFork(vm.rpcUrl("ethereum"), BLOCK); }
        }""",
    "test/live data/B.t.sol": "contract B is Base { function test_b() public {} }",
    "test/C.t.sol": 'contract C { function test_c() public {} function test_d() public { vm.createFork("base"); } }',
}


def settings(repo):
    return tomllib.loads((repo.root / "pyproject.toml").read_text("utf-8-sig"))["tool"]["gatewright"]


def test_a_dry_run_names_the_files_and_writes_none(theirs, script, tree):
    before = tree(theirs.write(FOUNDRY).root)
    result = script("init", theirs.root, "--dry-run")
    assert result.returncode == 0 and tree(theirs.root) == before
    assert "add pyproject.toml" in result.stdout and "uv run invoke gas.update" in result.stdout


def test_a_second_run_changes_nothing(theirs, script, tree):
    script("init", theirs.write({**FORKED, "noxfile.py": "import nox\n", "tasks.py": "import invoke\n"}).root)
    before = tree(theirs.root)
    assert "needs no change" in script("init", theirs.root).stdout
    assert tree(theirs.root) == before


def test_tests_that_fork_get_their_tier_and_their_chains(theirs, script, tree):
    result = script("init", theirs.write(FORKED).root)
    assert settings(theirs)["fork"] == {
        "mainnet": {"chain-id": 1, "block": 19_000_000, "url-env": ["L1_URL"], "aliases": ["ethereum"]},
        "base": {"chain-id": 8453},
    }
    with theirs.run() as run:
        assert [job.files for job in jobs.plan(run, "unit")] == [("test/A.t.sol", "test/C.t.sol")]
        assert [job.files for job in jobs.plan(run, "fork")] == [("test/C.t.sol", "test/live data/B.t.sol")]
        assert endpoints.find(run, "base").source == "`base` in foundry.toml"
    assert "fork.pin --chain base" in result.stdout
    assert "the-key" not in result.stdout + theirs.read("pyproject.toml")


def test_a_chain_of_unknown_id_is_left_to_the_user(theirs, script):
    test = 'contract A { function testFork_a() public { vm.createSelectFork(vm.envString("MOON_RPC_URL")); } }'
    result = script("init", theirs.write({**FOUNDRY, "test/A.t.sol": test}).root)
    assert "fork" not in settings(theirs)
    assert "[tool.gatewright.fork.moon]" in result.stdout and "MOON_RPC_URL" in result.stdout


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({".tool-versions": "nodejs 22.1.0\nfoundry 1.5.1\n"}, "1.5.1"),
        ({"mise.toml": '[tools]\n"ubi:foundry-rs/foundry" = "v1.4.4"\n'}, "1.4.4"),
        ({"package.json": {"devDependencies": {"@foundry-rs/forge": "^1.7.0"}}}, "1.7.0"),
        ({".github/workflows/t.yml": "- uses: a/foundry-toolchain@v1\r\n  with:\r\n    version: v1.5.1\r\n"}, "1.5.1"),
        (
            {".github/workflows/t.yml": "- uses: a/foundry-toolchain@v1\n- uses: b\n  with:\n    version: 1.5.1"},
            "1.7.1",
        ),
        ({".foundry-version": "v1.0.0\n"}, "1.7.1"),
    ],
)
def test_the_foundry_version(theirs, script, files, version, monkeypatch):
    monkeypatch.setattr("gatewright.scaffold.detect.forge_version._installed", lambda _: None)
    script("init", theirs.write(FOUNDRY | files).root)
    assert settings(theirs)["toolchain"]["foundry"] == version


def test_the_forge_on_path_counts_where_nothing_is_pinned(theirs, script, tmp_path, monkeypatch):
    (tmp_path / "forge").write_text("#!/bin/sh\necho 'forge Version: 1.5.0-stable'\n")
    (tmp_path / "forge").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert "npm has no Foundry 1.5.0" in script("init", theirs.write(FOUNDRY).root).stdout
    assert settings(theirs)["toolchain"]["foundry"] == "1.5.0"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"justfile": "test:\n  forge test \\\n    --isolate\n"}, {"isolate": True}),
        ({"Makefile": "# forge test --isolate\n"}, None),
        ({"Makefile": "a:\n\tforge test --isolate\n\tforge snapshot\n", ".gas-snapshot": ""}, None),
        ({"test/F.t.sol": "contract F { function testFailX() public {} }"}, {"exclude-tests": ["testFail*"]}),
        ({"test/a.spec.ts": "", "package.json": {}}, {"exclude-paths": ["/test/a.spec.ts"]}),
        (
            {"test/e2e/a.test.ts": "", "src/fork/b.test.ts": "", "package.json": {"devDependencies": {"vitest": "4"}}},
            {"tiers": {"e2e": {"extra-paths": ["/test/e2e/"]}}},
        ),
    ],
)
def test_what_needs_a_setting(theirs, script, files, expected):
    script("init", theirs.write(FOUNDRY | files).root)
    assert settings(theirs).get("packages", {}).get("root") == expected


def test_another_runners_tests_become_a_suite(theirs, script):
    theirs.write({"sdk/package.json": {"scripts": {"test": "jest"}}, "sdk/a.test.ts": "", "sdk/yarn.lock": ""})
    script("init", theirs.root)
    assert settings(theirs)["suites"]["sdk-tests"]["command"] == ["yarn", "run", "test"]
    with theirs.run() as run:
        assert jobs.plan(run, "unit") == [] and not jobs.uncollected(run, run.workspace.owner_of("sdk"))


def test_a_manifest_saved_on_windows_keeps_its_bytes_and_its_settings(theirs, script):
    text = (
        "\ufeff# ours\r\n[project]\r\nname='x'  # short\r\n\r\n[tool.gatewright.packages.root]\r\nisolate = false\r\n"
    )
    script("init", theirs.write({**FOUNDRY, "pyproject.toml": text.encode(), "a.sh": "forge test --isolate"}).root)
    after = (theirs.root / "pyproject.toml").read_bytes()
    assert after.startswith(text.encode()) and after.count(b"\n") == after.count(b"\r\n")
    assert settings(theirs)["packages"]["root"] == {"isolate": False}


def test_the_users_workflow_and_action_keep_their_names(theirs, script):
    own = {".github/workflows/ci.yml": "mine\n", ".github/actions/setup/action.yaml": "mine too\n"}
    script("init", theirs.write(own).root)
    assert {name: theirs.read(name) for name in own} == own
    assert "./.github/actions/gatewright-setup" in theirs.read(".github/workflows/gatewright-ci.yml")
    assert theirs.read(".github/actions/gatewright-setup/action.yml") == "name: setup\n"


def test_the_users_sessions_and_tasks_run_beside_ours(theirs, script):
    own = {
        "noxfile.py": "import nox\n@nox.session(python=False)\ndef lint(session):\n    print('my lint')",
        "tasks.py": "from invoke import task\n@task\ndef doctor(c):\n    print('my doctor')\n",
        "tests/test_a.py": "def test_a():\n    assert 1 + 1 == 2\n",
    }
    assert "`gatewright-lint`" in script("init", theirs.write(own).root).stdout
    assert all(theirs.read(name).startswith(text) for name, text in own.items())
    bare = theirs.call("nox")
    assert bare.returncode == 0 and "my lint" in bare.stdout and "unit" not in bare.stdout
    listed = theirs.call("nox", "-l").stdout
    assert "gatewright-lint" in listed and "matrix(python3.12)" in listed
    assert theirs.nox("unit").returncode == 0 and theirs.receipt("unit")["counts"]["passed"] == 1
    assert "my doctor" in theirs.invoke("doctor").stdout
    listed = theirs.invoke("--list").stdout
    assert "gatewright.doctor" in listed and "gas.check" in listed


def test_a_tasks_module_that_is_not_invokes_is_left_alone(theirs, script):
    result = script("init", theirs.write({"tasks.py": "import celery\n"}).root)
    assert theirs.read("tasks.py") == "import celery\n" and "invoke -c gatewright_tasks" in result.stdout
    assert "gas.check" in theirs.invoke("-c", "gatewright_tasks", "--list").stdout


def test_no_ignore_rule_drops_a_part_of_the_library_unnoticed(theirs, script):
    result = script("init", theirs.write({".gitignore": "docs/\n*.lock"}).root)
    tracked = theirs.commit().git("ls-files").splitlines()
    assert {"tools/gatewright/docs/gas.md", "tools/gatewright/src/gatewright/gates/docs/__init__.py"} <= {*tracked}
    assert "git ignores uv.lock" in result.stdout


def test_workspace_patterns_and_linters_pass_over_the_library(theirs, script):
    theirs.write(
        {
            "pnpm-workspace.yaml": "packages:\n  - 'tools/**' # all\n\ncatalog: {}\n",
            "pyproject.toml": "[tool.uv.workspace]\nmembers = ['tools/*']\n[tool.mypy]\nstrict = true\n",
            "eslint.config.js": "export default [\n\t{ rules: { semi: 'off' } },\n];\n",
            ".prettierrc": "{}",
        }
    )
    script("init", theirs.root)
    assert '# all\n  - "!tools/gatewright/**"\n\ncatalog' in theirs.read("pnpm-workspace.yaml")
    tool = tomllib.loads(theirs.read("pyproject.toml"))["tool"]
    assert tool["uv"]["workspace"]["exclude"] == ["tools/gatewright"] and tool["mypy"]["exclude"]
    assert "[\n\t{ ignores: ['tools/gatewright/'] },\n\t{ rules" in theirs.read("eslint.config.js")
    assert "/tools/gatewright/\n" in theirs.read(".prettierignore")
    assert "tools/gatewright/src" not in theirs.call("ruff", "check", "--show-files", ".").stdout


@pytest.mark.parametrize(("version", "told"), [("1.8.0", True), ("2.1.0", False)])
def test_only_biome_1_needs_an_exclusion_by_hand(theirs, script, version, told):
    theirs.write({"biome.json": {"$schema": f"https://biomejs.dev/schemas/{version}/schema.json"}})
    assert ("`files.ignore` in biome.json" in script("init", theirs.root).stdout) == told


def test_npm_workspaces_pass_over_the_library(theirs, script):
    script("init", theirs.write({"package.json": {"workspaces": ["a", "**"]}}).root)
    assert theirs.read("package.json") == json.dumps({"workspaces": ["a", "**", "!tools/gatewright/**"]}, indent=2)


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"pyproject.toml": "[tool.poetry]\nname = 'x'\n"}, "Poetry"),
        ({"setup.py": ""}, "without a [project] table"),
        ({".python-version": "3.9.1\n"}, "pins 3.9"),
    ],
)
def test_a_project_that_cannot_take_the_dependency_gets_only_settings(theirs, script, files, why):
    result = script("init", theirs.write(files).root)
    assert why in result.stdout and "uv run --project tools/gatewright invoke verify" in result.stdout
    manifest = tomllib.loads(theirs.read("pyproject.toml"))
    assert manifest.keys() == {"tool"} and "uv" not in manifest["tool"]
    assert not (theirs.root / "uv.lock").exists()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"pyproject.toml": "[project"}, "not valid TOML"),
        ({"pyproject.toml": "dependency-groups = 1\n"}, "dependency-groups"),
        ({"tools/gatewright/notes.txt": "mine"}, "holds other files"),
        ({"tools": "a file"}, "is in the way"),
        ({"package.json": "{"}, "cannot be read"),
    ],
)
def test_bad_input_changes_nothing(theirs, script, tree, files, message):
    before = tree(theirs.write(files).root)
    result = script("init", theirs.root)
    assert (result.returncode, tree(theirs.root)) == (2, before) and message in result.stdout


def test_a_folder_outside_git_is_refused(tmp_path, script):
    assert "git init" in script("init", tmp_path).stdout
    assert script("init", tmp_path / "absent").returncode == 2


def test_an_interrupted_lock_leaves_the_users_project_as_it_was_and_is_tried_again(theirs, script, monkeypatch):
    def interrupted(root, *_):
        (root / "uv.lock").write_text("half")
        raise Interrupted(signal.SIGINT)

    theirs.write({"pyproject.toml": "[project]\nname = 'x'\n", "uv.lock": "version = 1\n"})
    with monkeypatch.context() as patch:
        patch.setattr(lockfile, "lock", interrupted)
        assert script("init", theirs.root).returncode == 130
    assert theirs.read("uv.lock") == "version = 1\n" and "tool.uv" not in theirs.read("pyproject.toml")
    assert script("init", theirs.root).returncode == 0 and "tool.uv.sources" in theirs.read("pyproject.toml")


def test_without_a_registry_it_says_what_is_left_to_do(theirs, script, monkeypatch):
    monkeypatch.setattr(lockfile, "lock", lambda *_: "no route")
    result = script("init", theirs.root)
    assert "Run `uv lock`" in result.stdout and "no route" in result.stdout and "--project" not in result.stdout


def test_the_workflows_learn_an_unusual_default_branch_for_good(theirs, script, source, whole_source):
    source[".github/workflows/ci.yml"] = whole_source[".github/workflows/ci.yml"]
    theirs.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/v2")
    script("init", theirs.root)
    assert "No unedited file differs" in script("upgrade", theirs.root).stdout
    assert ', "v2"]' in theirs.read(".github/workflows/ci.yml")


@pytest.mark.parametrize(("others", "expected"), [({}, {"tests": False}), ({".gas-snapshot": ""}, None)])
def test_a_project_that_keeps_only_named_snapshots_gates_only_those(theirs, script, others, expected):
    result = script("init", theirs.write({**FOUNDRY, "snapshots/A.json": {}, **others}).root)
    assert settings(theirs).get("gas") == expected
    assert "gas.check" in result.stdout and "gas.update" not in result.stdout


def test_examples_are_named_until_they_are_ignored(theirs, script, source, unlocked):
    theirs.write({"examples/python/main.py": "import ape\n"})
    assert 'add "/examples/" to `ignore`' in script("init", theirs.root, "--dry-run").stdout
    theirs.configure('ignore = ["/examples/"]')
    assert "examples/" not in script("init", theirs.root, "--dry-run").stdout
