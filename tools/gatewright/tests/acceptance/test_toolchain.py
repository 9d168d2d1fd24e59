"""Every package manager, runtime and style of Python project, with the real tools and registries."""

import json
import shutil
import subprocess
import sys

import pytest
from gatewright.core import environment
from gatewright.core.errors import GateFailed
from gatewright.core.options import Options
from gatewright.core.run import Run
from gatewright.core.toolchain import node, python, uv
from support import Repo

MANAGERS = {
    "pnpm-12": ("pnpm@12.31.0", {"pnpm-workspace.yaml": "packages: [app]"}),
    "pnpm-10": ("pnpm@10.18.3", {"pnpm-workspace.yaml": "packages: [app]"}),
    "pnpm-8": ("pnpm@8.15.9", {"pnpm-workspace.yaml": "packages: [app]"}),
    "npm": ("npm@10.9.4", {}),
    "yarn-1": ("yarn@1.22.22", {}),
    "yarn-3": ("yarn@3.8.7", {".yarnrc.yml": "nodeLinker: node-modules"}),
    "yarn-4": ("yarn@4.10.3", {".yarnrc.yml": "nodeLinker: node-modules"}),
    "yarn-pnp": ("yarn@4.19.0", {"yarn.lock": ""}),
    "bun": ("bun@1.5.0", {}),
}
IGNORED = "node_modules\n.yarn\n.pnp.*\n*.egg-info\n"
APP = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\n'
POETRY = """
[tool.poetry]
name = "app"
version = "1"
description = ""
authors = []
[tool.poetry.dependencies]
python = "^3.11"
idna = "^3.0"
[tool.poetry.group.test.dependencies]
six = "~1.16"
[build-system]
requires = ["poetry-core"]
build-backend = "poetry.core.masonry.api"
"""


@pytest.fixture
def root(tmp_path):
    folder = tmp_path.resolve() / "my repo"
    write(folder, {".gitignore": IGNORED})
    git(folder, "init", "-q")
    return folder


def write(root, contents):
    for name, text in contents.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def git(root, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=root, text=True)


def prepared(kind, root, **options):
    with Run(root, Options(**options)) as run:
        found = kind.environment(run, run.workspace.named("app", "the test"))
        return found, found.env(environment.for_installers(run))


def output(argv, cwd, env):
    return subprocess.check_output(argv, cwd=cwd, env=env, text=True).strip()


def app(**dependencies):
    scripts = {"version-of-node": "node -p process.versions.node"}
    manifest = {"name": "app", "version": "1.0.0", "scripts": scripts, "devDependencies": dependencies}
    return {"app/package.json": json.dumps(manifest)}


def node_workspace(root, manager, monkeypatch):
    pin, settings = MANAGERS[manager]
    registry = output(["npm", "config", "get", "registry"], root, None).rstrip("/")
    # yarn has a registry of its own, and does not read npm's settings.
    monkeypatch.setenv("YARN_REGISTRY" if manager == "yarn-1" else "YARN_NPM_REGISTRY_SERVER", registry)
    monkeypatch.setenv("YARN_ENABLE_TELEMETRY", "0")
    if manager == "yarn-1":
        monkeypatch.setenv("YARN_DISABLE_SELF_UPDATE_CHECK", "true")
    manifest = {"private": True, "workspaces": ["app"], "packageManager": pin}
    write(root, {"package.json": json.dumps(manifest), **app(), **settings})
    return pin


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_clone_is_installed_from_its_lockfile(root, manager, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    pin = node_workspace(root, manager, monkeypatch)
    found, env = prepared(node, root)
    write(root, app(semver="7.6.0"))
    del env["pnpm_config_pm_on_fail"]  # as at a user's prompt, where pnpm locks its own version too
    output(found.manage("install"), root, env)
    git(root, "add", ".")
    git(root, "clean", "-qfdx")

    found, env = prepared(node, root, node="24")
    assert f"{found.manager.name}@{output(found.manage('--version'), root, env)}" == pin
    assert output([*found.command("semver"), "-i", "major", "1.2.3"], root / "app", env) == "2.0.0"
    assert found.node.version.startswith("24.")
    assert found.node.version in output(found.script("version-of-node"), root / "app", env).splitlines()
    assert git(root, "ls-files", "--modified", "--others", "--exclude-standard") == ""
    with Run(root) as run:
        assert node.is_installed(run, found.workspace)

    write(root, app(semver="7.6.0", ms="2.1.3"))
    with pytest.raises(
        GateFailed, match=f"does not match package.json. Run `invoke tool -- {found.manager.name} install`"
    ):
        prepared(node, root)
    assert git(root, "diff", "--name-only") == "app/package.json\n"
    Repo.create(root).write({".gitignore": IGNORED})
    assert Repo(root).invoke("tool", "--", found.manager.name, "install").returncode == 0
    assert prepared(node, root)[0].command("semver")


@pytest.mark.parametrize("manager", ["pnpm-12", "pnpm-10", "npm", "yarn-1", "bun"])
def test_without_a_lockfile_none_is_written(root, manager, monkeypatch, caplog):
    node_workspace(root, manager, monkeypatch)
    write(root, app(semver="7.6.0"))
    git(root, "add", ".")
    assert prepared(node, root)[0].command("semver")
    assert "has no lockfile" in caplog.text
    assert git(root, "ls-files", "--modified", "--others", "--exclude-standard") == ""


@pytest.mark.parametrize("version", ["20", "22", "24"])
def test_each_node_of_the_matrix_is_the_one_on_path(root, version):
    write(root, app())
    _, env = prepared(node, root, node=version)
    assert output(["node", "--version"], root, env).startswith(f"v{version}.")


@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13", "3.14"])
def test_each_python_of_the_matrix_runs_pytest(root, version):
    test = f"import sys\ndef test_version():\n    assert sys.version.startswith('{version}.')"
    write(root, {"app/pyproject.toml": APP, "app/test_version.py": test})
    found, env = prepared(python, root, python=version)
    assert "1 passed" in output([*found.command("pytest"), "-n1"], root / "app", env)


@pytest.mark.parametrize(
    "contents",
    [
        {"pyproject.toml": POETRY, "app/__init__.py": "", "poetry.lock": '[[package]]\nname = "idna"\nversion = "3.7"'},
        {"pyproject.toml": "[tool.ruff]", "requirements.txt": "idna==3.7\r\n", "requirements/dev.txt": "six==1.16.0"},
        {"pyproject.toml": APP + 'dependencies = ["idna==3.7"]\noptional-dependencies.test = ["six==1.16.0"]'},
        {
            "pyproject.toml": APP + 'dependencies = ["idna==3.7"]\noptional-dependencies.dev = ["six==1.16.0"]\n'
            '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"',
            "app/__init__.py": "",
        },
    ],
    ids=["poetry", "requirements", "extras", "built"],
)
def test_each_style_of_python_project_gets_its_pins(root, contents):
    write(root / "app", contents)
    git(root, "add", ".")
    found, env = prepared(python, root)
    code = "import idna, six; print(idna.__version__, six.__version__)"
    assert output([found.python, "-c", code], root, env) == "3.7 1.16.0"
    assert git(root, "ls-files", "--modified", "--others", "--exclude-standard") == ""


def test_a_packages_own_lockfile_keeps_its_old_pytest_and_a_deleted_environment_returns(root):
    write(root, {"app/pyproject.toml": APP + '[dependency-groups]\ndev = ["pytest==7.4.4"]'})
    with Run(root) as run:
        uv.call(run, ["lock", f"--python={sys.executable}"], root / "app").require("uv lock")
    shutil.rmtree(prepared(python, root)[0].prefix)
    found, env = prepared(python, root)
    assert output([*found.command("pytest"), "--version"], root, env) == "pytest 7.4.4"


def test_runs_that_start_together_on_an_empty_cache_fetch_once(root, tmp_path, monkeypatch):
    monkeypatch.setenv("GATEWRIGHT_CACHE_DIR", str(tmp_path / "tool cache"))
    code = """
import logging, pathlib, sys
from gatewright.core.run import Run
from gatewright.core.toolchain import foundry, solc
logging.basicConfig(level="INFO", stream=sys.stdout)
foundry._find = solc.solc_native.find = lambda *_: None
with Run(pathlib.Path.cwd()) as run:
    foundry.tool(run, "anvil"), solc.compiler(run, "0.8.26")
"""
    runs = [
        subprocess.Popen([sys.executable, "-c", code], cwd=root, stdout=subprocess.PIPE, text=True) for _ in range(3)
    ]
    said = "".join(run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0, 0]
    assert (said.count("fetching anvil"), said.count("fetching solc")) == (1, 1)
