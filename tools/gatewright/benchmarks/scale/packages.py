"""2,000 packages: 900 in a pnpm workspace, 900 in a uv workspace and 200 Foundry projects.

Each has five modules and a test, and the members of a workspace depend on each other in a binary tree. Starting the
real tools 2,000 times would time those tools, so one leaf of each language is changed, and they run on these three.
Only ruff starts quickly enough to run on all of its packages.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support import CHECKOUT, FOUNDRY_TOML, PRAGMA, Repo

from benchmarks.scale.meter import Cost, Growth, cost, growth

_ON_ALL = ("invoke --list", "invoke plan", "invoke ci.plan", "invoke audit.quality", "invoke docs.check")
_ON_CHANGED = (
    *("invoke plan", "nox -s lint --", "nox -s typecheck --", "nox -s unit --", "invoke suites.check"),
    *("invoke forge.build", "invoke forge.test", "invoke forge.fmt", "invoke gas.check", "invoke gas.diff"),
    *("invoke gas.update", "invoke contracts.check", "invoke contracts.update", "invoke fmt"),
)
_VERIFY = "invoke verify --profile quick --changed"
_CONFIGURATION = """
    profiles.quick.without = ["package.gate"]
    [tool.ruff]
    line-length = 120
    [tool.uv.workspace]
    members = ["py/*"]
"""


def rows(folder: Path) -> Iterator[Growth]:
    return growth(packages, folder, 2000)


def packages(folder: Path, count: int) -> Iterator[Cost]:
    repo, about = _monorepo(folder, count), f"{count:,} packages"
    cost(repo, _VERIFY)
    yield from (cost(repo, command, about) for command in _ON_ALL)
    yield cost(repo, "invoke doctor --no-matrix", about)
    yield cost(repo, "nox -s lint -- --path py", f"two starts of ruff in {count * 9 // 20:,} of {about}")
    yield from (cost(repo, f"{command} --changed", f"3 of {about}") for command in _ON_CHANGED)
    yield cost(repo, _VERIFY, f"3 of {about}")
    yield cost(repo, "invoke evidence.check --profile quick", f"{about}, refusing those partial runs", code=1)
    yield cost(repo, "invoke watch", f"{about}, until it is ready", until="Watching")


def _monorepo(root: Path, count: int) -> Repo:
    members, projects = count * 9 // 20, count // 10
    repo = Repo.create(root).configure(_CONFIGURATION).write(node_workspace("ts/*"))
    for number in range(members):
        repo.write(_typescript(number)).write(_python(number))
    for number in range(projects):
        repo.write(_solidity(number))
    for task in ("forge.fmt", "gas.update", "contracts.update"):
        cost(repo, f"invoke {task} --package sol0")
    leaves = (f"ts/ts{members - 1}/src/m0.ts", f"py/py{members - 1}/m0.py", "sol/sol0/src/M0.sol")
    repo.commit()
    for leaf in leaves:
        repo.edit(leaf, "+ 1", "+ 2")
    return repo


def node_workspace(members: str) -> dict[str, Any]:
    """A pnpm workspace with the example's versions of the tools."""
    root, sdk = (json.loads((CHECKOUT / each / "package.json").read_text()) for each in (".", "packages/sdk-ts"))
    versions = root["devDependencies"] | sdk["devDependencies"]
    tools = {name: versions[name] for name in ("@biomejs/biome", "typescript", "vitest")}
    return {
        "package.json": {"private": True, "packageManager": root["packageManager"], "devDependencies": tools},
        "pnpm-workspace.yaml": f"packages: ['{members}']\n",
        "biome.json": {},
    }


def _typescript(number: int) -> dict[str, Any]:
    uses = {f"ts{(number - 1) // 2}": "workspace:*"} if number else {}
    files = {
        "package.json": {"name": f"ts{number}", "version": "1.0.0", "type": "module", "dependencies": uses},
        "tsconfig.json": {"include": ["src"]},
        "README.md": f"# ts{number}\n\nStart at [the first module](src/m0.ts).\n",
        **{f"src/m{each}.ts": "export const next = (n: number) => n + 1;\n" for each in range(5)},
        "test/m0.test.ts": 'import { expect, test } from "vitest";\nimport { next } from "../src/m0.js";\n\n'
        'test("grows", () => expect(next(1)).toBeGreaterThan(1));\n',
    }
    return {f"ts/ts{number}/{name}": text for name, text in files.items()}


def _python(number: int) -> dict[str, str]:
    files = {
        "pyproject.toml": f'[project]\nname = "py{number}"\nversion = "1"\n'
        + (f'optional-dependencies.all = ["py{(number - 1) // 2}"]\n' if number else ""),
        **{f"m{each}.py": "def after(n: int) -> int:\n    return n + 1\n" for each in range(5)},
        "test_m0.py": "from m0 import after\n\n\ndef test_grows():\n    assert after(1) > 1\n",
    }
    return {f"py/py{number}/{name}": text for name, text in files.items()}


def _solidity(number: int) -> dict[str, str]:
    after = "function next(uint256 n) external pure returns (uint256) { return n + 1; }"
    test = "function test_grows() public { require(new M0().next(1) > 1); }"
    files = {
        "foundry.toml": FOUNDRY_TOML,
        **{f"src/M{each}.sol": f"{PRAGMA}contract M{each} {{ {after} }}\n" for each in range(5)},
        "test/M0.t.sol": f'{PRAGMA}import {{M0}} from "../src/M0.sol";\ncontract M0Test {{ {test} }}\n',
    }
    return {f"sol/sol{number}/{name}": text for name, text in files.items()}
