"""`gatewright init` on repositories of each kind, followed by the commands that it prints."""

import os
import re
import shlex
import tarfile

import pytest
from support import BIN, FOUNDRY_TOML, PRAGMA, Repo

CONTRACTS = {
    "foundry.toml": FOUNDRY_TOML,
    "src/Counter.sol": PRAGMA + "\ncontract Counter {\n    uint256 public n;\n\n    function add() external {\n"
    "        n++;\n    }\n}\n",
    "test/Counter.t.sol": PRAGMA
    + '\nimport {Counter} from "../src/Counter.sol";\nimport {Test} from "std/Test.sol";\n\n'
    "contract CounterTest is Test {\n    function test_add() public {\n        Counter counter = new Counter();\n"
    "        counter.add();\n        assert(counter.n() == 1);\n    }\n}\n",
}
ON_CHAIN = "def test_chain(w3):\n    assert w3.eth.chain_id == 31337\n"
HELPER_TEST = """
    import { expect, test } from "vitest";
    import * as helper from "gatewright";

    // @ts-expect-error an import that did not resolve would be `any`
    export const typed: symbol = helper.useChain;

    test("imports", () => expect(helper.useChain).toBeTypeOf("function"));
"""


def python_project(name, *dependencies, python=">=3.11"):
    return (
        f'[project]\nname = "{name}"  # ours\nversion = "1"\nrequires-python = "{python}"\n'
        f"dependencies = {list(dependencies)!r}\n"
    )


class Theirs(Repo):
    def uv(self, *words):
        path = os.pathsep.join(each for each in os.get_exec_path() if each != str(BIN))
        return self.call("uv", *words, env={"PATH": path, "VIRTUAL_ENV": ""})

    def adopt(self):
        """The output of `init`, and the commands that it ends with."""
        result = self.commit().call("gatewright", "init", ".")
        assert result.returncode == 0
        return result.stdout, [shlex.split(line) for line in re.findall(r"(?m)^  uv (run [^#]*)#", result.stdout)]

    def passes(self, *words):
        return self.uv(*words).returncode == 0


@pytest.fixture
def theirs(tmp_path):
    repo = Theirs(tmp_path / "their répo")
    repo.root.mkdir()
    repo.git("init", "-q", "-b", "main")
    return repo


def test_a_bare_foundry_project_passes_each_command_that_init_prints(theirs, tmp_path):
    library = Repo.create(tmp_path / "std").write({"src/Test.sol": PRAGMA + "abstract contract Test {}\n"}).commit()
    theirs.write(CONTRACTS).git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "lib/std")
    _, commands = theirs.adopt()
    assert commands[-1] == ["run", "invoke", "verify"]
    for command in commands[:-1]:
        assert theirs.passes(*command)
    assert theirs.commit().passes(*commands[-1]) and theirs.git("status", "--porcelain") == ""
    assert not theirs.git("ls-files", "out", "cache", ".venv", "*.pyc")


@pytest.mark.parametrize("manager", ["pnpm", "npm"])
def test_a_node_workspace_imports_the_helper_with_its_types(theirs, manager):
    listing = {"pnpm": {"pnpm-workspace.yaml": "packages:\n  - '**'\n"}, "npm": {}}[manager]
    root = {"private": True, **({"packageManager": "pnpm@10.18.3"} if listing else {"workspaces": ["**"]})}
    package = {"name": "sdk", "type": "module", "devDependencies": {"vitest": "~4.1.0", "typescript": "~5.9.0"}}
    options = {"strict": True, "module": "nodenext", "skipLibCheck": True}
    theirs.write({"package.json": root, **listing, "js/sdk/package.json": package, ".gitignore": "node_modules\n"})
    theirs.write({"js/sdk/tsconfig.json": {"compilerOptions": options}, "js/sdk/a.test.ts": HELPER_TEST})
    install = {"pnpm": ["npx", "--yes", "pnpm@10.18.3", "install", "--lockfile-only"]}
    assert theirs.call(*install.get(manager, ["npm", "install", "--package-lock-only"])).returncode == 0
    theirs.adopt()
    assert theirs.commit().passes("run", "nox", "-s", "typecheck", "unit")
    assert theirs.outcomes("typecheck")["tsc"] == "passed" and theirs.receipt("unit")["counts"]["passed"] == 1
    assert theirs.git("status", "--porcelain") == ""


def test_a_uv_workspace_is_joined_and_keeps_its_versions(theirs):
    workspace = '\n[dependency-groups]\ndev = ["six"]\n\n[tool.uv.workspace]\nmembers = ["py/*", "tools/*"]\n'
    theirs.write({"pyproject.toml": python_project("top", python=">=3.10") + workspace})
    theirs.write({"py/sdk/pyproject.toml": python_project("sdk", "idna==3.7", python=">=3.10")})
    theirs.write(
        {"py/sdk/tests/integration/test_chain.py": ON_CHAIN, "tests/test_a.py": "def test_a():\n    import six\n"}
    )
    assert theirs.passes("lock")
    output, _ = theirs.adopt()
    assert "of its own" not in output and '"top"  # ours' in theirs.read("pyproject.toml")
    assert theirs.commit().passes("run", "nox", "-s", "unit", "integration")
    assert theirs.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("requirement", "flags"), [("pytest==7.4.4", []), ("pytest>=7.4,<99", ["-P", "pytest==7.4.4"])]
)
def test_pins_that_do_not_fit_stay_and_gatewright_runs_apart(theirs, requirement, flags):
    test = "import pytest\n\n\ndef test_theirs():\n    assert pytest.__version__ == '7.4.4'\n"
    theirs.write({"pyproject.toml": python_project("top", requirement, "web3>=7"), "tests/test_a.py": test})
    assert theirs.write({"tests/integration/test_chain.py": ON_CHAIN}).passes("lock", *flags)
    locked = theirs.read("uv.lock")
    output, commands = theirs.adopt()
    assert "environment of its own" in output and "pytest" in output and theirs.read("uv.lock") == locked
    assert theirs.commit().passes("lock", "--check") and "needs no change" in theirs.adopt()[0]
    assert theirs.passes(*next(command for command in commands if command[-1] == "unit"), "integration")
    assert theirs.git("status", "--porcelain") == ""


def test_a_poetry_project_and_a_package_outside_any_workspace(theirs):
    poetry = '[tool.poetry]\npackage-mode = false\n\n[tool.poetry.dependencies]\npython = "^3.11"\nsix = "^1.16"\n'
    theirs.write({"pyproject.toml": poetry, "tests/test_a.py": "def test_a():\n    import six\n"})
    theirs.write({"sdk/pyproject.toml": python_project("sdk", "web3>=7"), "sdk/tests/integration/test_b.py": ON_CHAIN})
    _, commands = theirs.adopt()
    assert theirs.passes(*next(command for command in commands if command[-1] == "unit"), "integration")


@pytest.mark.parametrize(
    ("requires", "backend"),
    [(["hatchling"], "hatchling.build"), (["setuptools", "setuptools-scm"], "setuptools.build_meta")],
)
def test_the_users_sdist_does_not_ship_the_library(theirs, requires, backend):
    system = f"[build-system]\nrequires = {requires}\nbuild-backend = '{backend}'\n[tool.setuptools_scm]\n"
    theirs.write({"pyproject.toml": python_project("top") + system, "src/top/__init__.py": ""}).adopt()
    assert theirs.commit().passes("build", "--sdist")
    with tarfile.open(next(theirs.root.glob("dist/*.tar.gz"))) as sdist:
        names = " ".join(sdist.getnames())
    assert "src/top/__init__.py" in names and "tools/gatewright" not in names
