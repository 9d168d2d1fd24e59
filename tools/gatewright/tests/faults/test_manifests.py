"""Manifests and file names that no tool should meet: an error that names the file, never a crash."""

import copy
import os
from contextlib import suppress

import pytest
import tomlkit
from gatewright.core.errors import GatewrightError, UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain import node_manager, node_workspace
from gatewright.core.toolchain.python_project import workspace_of
from gatewright.engines.catalogue import catalogue
from gatewright.engines.fork import aliases, endpoints
from gatewright.engines.runners import script
from gatewright.gates import graph, plan
from gatewright.gates.package import publishable

SOURCES = {
    "a/test/A.t.sol": "contract A { function test_a() public {} }",
    "a/a.test.ts": "",
    "a/test_a.py": "def test_a(): pass",
}
MANIFESTS = {
    "package.json": {
        "name": "a",
        "scripts": {"test": "vitest run"},
        "dependencies": {"b": "1"},
        "publishConfig": {"directory": "dist"},
        "workspaces": {"packages": ["*"]},
        "devEngines": {"packageManager": {"name": "npm", "version": "10.9.4"}},
        "gatewright-bindings": {"abi.json": "a:A"},
    },
    "foundry.toml": {
        "profile": {"default": {"test": "test", "libs": ["lib"]}},
        "rpc_endpoints": {"base": {"endpoints": ["${BASE_RPC_URL}"], "auth": "x"}},
    },
    "pyproject.toml": {
        "project": {"name": "a", "classifiers": ["x"], "dependencies": ["b"], "optional-dependencies": {"test": []}},
        "dependency-groups": {"dev": ["c"]},
        "tool": {
            "pytest": {"ini_options": {"python_files": ["test_*.py"], "testpaths": ["."]}},
            "uv": {"workspace": {"members": ["*"]}},
            "poetry": {"dependencies": {"python": "^3.11", "d": {"path": "d", "extras": ["e"]}}, "group": {"dev": {}}},
        },
    },
}
WRONG = (7, "**x", [{}], {"x": [1]})


def saved(name, manifest):
    return {f"a/{name}": manifest if name.endswith(".json") else tomlkit.dumps(manifest)}


@pytest.fixture
def package(repo):
    for name, manifest in MANIFESTS.items():
        repo.write(saved(name, manifest))
    return repo.write(SOURCES)


def each_field_replaced(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for other in (*WRONG, *each_field_replaced(value[key])):
            changed = copy.copy(value)
            changed[key] = other
            yield changed


def read_everything(run):
    package = run.workspace.named("a", "the test")
    for read in (
        lambda: plan.describe(run, "pr", plan.for_profile(run)),
        lambda: graph.dependents(run),
        lambda: publishable.sources(run),
        lambda: script.of(package),
        lambda: node_manager.wanted(node_workspace.of(run, package)),
        lambda: [(each.name, each.requirements, each.requires_python) for each in workspace_of(run, package)],
        lambda: aliases.redirected(run, endpoints.declared(package.foundry_toml), str),
    ):
        with suppress(GatewrightError):
            read()


@pytest.mark.parametrize("name", MANIFESTS)
def test_any_field_of_any_type_is_read_or_refused(package, name, monkeypatch):
    monkeypatch.setattr(graph, "search", lambda *_: set())  # it reads no manifest, and starts git
    crashes = []
    with package.run() as sound:
        for manifest in each_field_replaced(MANIFESTS[name]):
            with Run(package.write(saved(name, manifest)).root, origin=sound) as run:
                try:
                    read_everything(run)
                except UsageError as error:
                    assert name in str(error)
                except Exception as error:
                    crashes.append(f"{error!r}: {manifest}")
    assert crashes == []


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("package.json", '{"scripts": ["vitest"]}', "at `scripts`"),
        ("package.json", "[]", "Expected `object`"),
        ("package.json", '{"a":' * 100_000, "cannot be read"),
        ("foundry.toml", '[profile.default]\nlibs = "lib"', "libs"),
        ("pyproject.toml", "tool.pytest = 1", "at `tool.pytest`"),
        ("pyproject.toml", "a = " + "[" * 100_000, "not valid TOML"),
        ("pyproject.toml", "a = " + "9" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[:20],
)
def test_the_error_names_the_file_and_the_field(package, name, text, said):
    with package.write({f"a/{name}": text}).run() as run, pytest.raises(UsageError, match=f"a/{name} .*{said}"):
        graph.dependents(run)


def wrong_type(repo):
    repo.write({"a/package.json": {"scripts": 1}})
    return "package.json has a field of the wrong type"


def broken_test(repo):
    (repo.root / "a/test_b.py").symlink_to("gone.py")
    return "test_b.py is a broken link"


def latin_1_name(repo):
    try:
        (repo.root / os.fsdecode(b"a/test_caf\xe9.py")).touch()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    return "is not UTF-8"


def no_table_at_the_root(repo):
    repo.write({"pyproject.toml": "tool = 1"})
    return "pyproject.toml has a field of the wrong type"


@pytest.mark.parametrize("spoil", [wrong_type, no_table_at_the_root, broken_test, latin_1_name])
@pytest.mark.parametrize("command", [["plan"], ["verify", "--only", "unit"]], ids=["plan", "verify"])
def test_the_commands_say_so(repo, spoil, command):
    said = spoil(repo.write({"a/pyproject.toml": "", "a/package.json": {}, "a/a.test.ts": ""}))
    result = repo.invoke(*command)
    # A plan that can be made lists the stages that are going to fail.
    assert result.returncode == (0 if (spoil, command) == (wrong_type, ["plan"]) else 2)
    assert said in " ".join(result.stdout.split())
    assert "Traceback" not in result.stdout


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_manifest_that_is_a_broken_link_is_not_taken_for_an_empty_one(package, name):
    (package.root / "a" / name).unlink()
    (package.root / "a" / name).symlink_to("gone")
    with package.run() as run, pytest.raises(UsageError, match=f"{name} is a broken link"):
        graph.dependents(run)


def test_an_editors_lock_and_a_stray_link_change_nothing(package):
    (package.root / "a/test/.#A.t.sol").symlink_to("me@machine.1234")
    (package.root / "a/latest").symlink_to("gone")
    with package.run() as run:
        assert {f"a/{file.path}" for file in catalogue(run, run.workspace.named("a", "")).files} == SOURCES.keys()


def test_a_broken_fixture_can_be_ignored(package):
    package.write({"a/fixture/foundry.toml": "profile = 1", "a/fixture/package.json": {"name": 1}})
    with package.configure('ignore = ["a/fixture/"]').run() as run:
        assert [each["name"] for each in plan.describe(run, "pr", plan.for_profile(run))["packages"]] == ["root", "a"]


def test_broken_links_among_sources_and_pages_crash_no_gate(repo):
    repo.write({"README.md": "# A\n", "a/pyproject.toml": "", "a/b.py": "b = 1\n", "a/test_a.py": "def test_a(): pass"})
    for name in ("old.md", "a/old.py", "a/Old.sol", "a/old.ts"):
        (repo.root / name).symlink_to("gone")
    repo.commit().write({"a/b.py": "b = 2\n"})
    result = repo.invoke("verify", "--only", "docs.check,audit.quality,suites.check,unit", "--changed")
    assert result.returncode in (0, 2)
    assert "Traceback" not in result.stdout
    assert "free space" not in result.stdout
