"""The mutation gate against editing and recompiling, Stryker and mutmut: whole commands, one job each.

Each tool plants its own mutants, so a row gives both counts. The rivals run in full, without their result caches.
"""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from gatewright.core import environment, process
from gatewright.core.toolchain import node, uv
from gatewright.engines.forge import Forge
from gatewright.gates.mutation import inventory, register
from mutation import third_party
from support import CHECKOUT, Repo

from benchmarks.harness import Row, timed

NODE_TOOLS = ("@stryker-mutator/core@10.3.0", "@stryker-mutator/vitest-runner@10.3.0", "vitest@~4.1.12", "fast-check@4")
MUTMUT = "mutmut==3.10.0"
# Recompiling for every mutant would take minutes, so every fourth is timed and the time is scaled.
SAMPLE = 4


def rows(folder: Path) -> Iterator[Row]:
    yield from _solidity(folder)
    yield from _typescript(folder)
    yield from _python(folder)


def _rows(repo: Repo, what: str, against: str, theirs: float, goal: float, *flags: str) -> Iterator[Row]:
    """The first run, which writes the register, and a rerun, which tries the recorded tests first."""
    for label, command in (("first run", "mutation.update"), ("recorded rerun", "mutation.run")):
        ours = timed(lambda command=command: repo.invoke(command, "--jobs=1", *flags))  # type: ignore[misc]
        fates = repo.receipt(command)["details"]["fates"]
        assert fates.get("caught") and not fates.get("error")
        counts = f"{sum(fates.values())} mutants, {fates.get('survived', 0)} survive"
        yield Row(f"mutation, {what} ({counts}), {label}", against, ours, theirs, goal)


def _solidity(folder: Path) -> Iterator[Row]:
    repo = Repo.example(folder / "example").configure('mutation.tiers = ["unit"]')
    with repo.run() as run:
        package = run.workspace.named("contracts", "")
        register.path(package).unlink(missing_ok=True)
        forge, mutants = Forge(run, package), inventory.of(run, package).mutants
        linking = {
            "FOUNDRY_DYNAMIC_TEST_LINKING": "true",
            "FOUNDRY_OUT": "out/linked",
            "FOUNDRY_CACHE_PATH": "cache/linked",
        }

        def test() -> process.Result:
            return forge.call(
                "test", "--fail-fast", "-j1", "--nmt=^(invariant|testFork)", "--nmp=**/fork/*", env=linking
            )

        def edit_and_test() -> None:
            for mutant in mutants[::SAMPLE]:
                path = run.root / mutant.source.path
                path.write_text(mutant.text)
                assert "Compiler run successful" in test().stdout
                path.write_text(mutant.source.text)

        forge.call("build", env=linking).require("forge")
        test().require("forge")
        theirs = timed(edit_and_test) * len(mutants) / len(mutants[::SAMPLE])
        forge.build()
        against = (
            f"edit + `forge test` with dynamic linking, solc {run.tools['solc']}, scaled from 1 mutant in {SAMPLE}"
        )
    yield from _rows(repo, "Solidity, the example", against, theirs, 5, "--package=contracts")


def _from_example(root: Path, package: str, names: dict[str, str]) -> Repo:
    return Repo.create(root).write(
        {new: (CHECKOUT / "packages" / package / old).read_bytes() for new, old in names.items()}
    )


def _typescript(folder: Path) -> Iterator[Row]:
    example = _from_example(
        folder / "ts", "sdk-ts", {name: name for name in ("src/preview.ts", "test/preview.test.ts")}
    )
    projects = {"the example's previews": (example, "src/preview.ts")}
    projects["zod"] = (third_party.zod(folder / "zod"), third_party.ZOD_MODULE)
    tools = folder / "node-tools"
    tools.mkdir()
    process.run(["npm", "install", "--ignore-scripts", f"--prefix={tools}", *NODE_TOOLS], env=os.environ).require("npm")
    for name, (repo, module) in projects.items():
        shutil.copytree(tools / "node_modules", repo.root / "node_modules", symlinks=True)
        settings = {"testRunner": "vitest", "mutate": [module], "concurrency": 1, "reporters": ["json"]}
        repo.write({"package.json": {"type": "module"}, ".node-version": "22", "stryker.config.json": settings})
        theirs, count = _stryker(repo)
        yield from _rows(repo, f"TypeScript, {name}", f"Stryker ({count} mutants)", theirs, 5)


def _stryker(repo: Repo) -> tuple[float, int]:
    with repo.run() as run:
        tools = node.environment(run, run.workspace.packages[0])
        argv = [*(tools.command("stryker") or []), "run"]
        seconds = process.run(argv, env=tools.env(environment.for_tests(run)), cwd=repo.root).require("Stryker").seconds
    report = json.loads(repo.read("reports/mutation/mutation.json"))
    return seconds, sum(len(file["mutants"]) for file in report["files"].values())


def _python(folder: Path) -> Iterator[Row]:
    names = {"vault_sdk/preview.py": "src/vault_sdk/preview.py", "tests/test_preview.py": "tests/test_preview.py"}
    example = _from_example(folder / "py", "sdk-py", names)
    example.write({"vault_sdk/__init__.py": "from vault_sdk.preview import *"})
    projects = {"the example's previews": (example, "vault_sdk/preview.py")}
    projects["toolz"] = (third_party.toolz(folder / "toolz"), third_party.TOOLZ_MODULE)
    venv = folder / "python-tools"
    with example.run() as run:
        uv.call(run, ["venv", venv], folder).require("uv")
        install = ["pip", "install", "--compile-bytecode", f"--python={venv}", MUTMUT, "pytest", "hypothesis"]
        uv.call(run, install, folder).require("uv")
        env = environment.for_tests(run)
    for name, (repo, module) in projects.items():
        theirs, count = _mutmut(shutil.copytree(repo.root, folder / f"{repo.root.name}-mutmut"), module, venv, env)
        yield from _rows(repo, f"Python, {name}", f"mutmut ({count} mutants)", theirs, 1)


def _mutmut(root: Path, module: str, venv: Path, env: dict[str, str]) -> tuple[float, int]:
    settings = f'[tool.mutmut]\nsource_paths = ["{module.partition("/")[0]}"]\nonly_mutate = ["{module}"]\n'
    (root / "pyproject.toml").write_text(settings)
    result = process.run([venv / "bin/mutmut", "run", "--max-children=1"], env=env, cwd=root).require("mutmut")
    codes = json.loads((root / f"mutants/{module}.meta").read_text())["exit_code_by_key"]
    assert 1 in codes.values(), result.output
    return result.seconds, len(codes)
