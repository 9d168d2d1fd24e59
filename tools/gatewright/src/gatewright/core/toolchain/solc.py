"""Which solc versions a project needs, and the variables that make forge use exactly those."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec

from gatewright.core import environment, files, process
from gatewright.core.errors import CouldNotRun, GateFailed, UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, foundry, machine, solc_native, solc_wasm
from gatewright.core.toolchain.tool import Tool

_PIN = re.compile(r"(?:solc:)?([0-9]+\.[0-9]+\.[0-9]+)(?:\+.*)?")
_SKIP_ALIASES = {"test": "*.t.sol", "tests": "*.t.sol", "script": "*.s.sol", "scripts": "*.s.sol"}


class _Resolved(msgspec.Struct):
    version: str
    paths: list[str]


def forge_env(
    run: Run, project: Path, forge_config: Mapping[str, Any], env: Mapping[str, str] | None = None
) -> dict[str, str]:
    """`forge_config` is what `forge config --json` printed, and `env` the environment that it ran in."""
    tools = compilers(run, project, forge_config, env)
    variables = {"FOUNDRY_OFFLINE": "true"}
    if len(tools) == 1:
        variables["FOUNDRY_SOLC"] = str(tools[0].path)
    elif tools:
        variables["HOME"] = str(run.once(("solc home", *tools), lambda: _home_with(run, tools)))
    return variables


def compilers(
    run: Run, project: Path, forge_config: Mapping[str, Any], env: Mapping[str, str] | None = None
) -> list[Tool]:
    """The one that foundry.toml pins, else those that the pragmas ask for."""
    if not (pin := forge_config.get("solc")):
        return [compiler(run, version) for version in _asked_by_pragmas(run, project, forge_config, env)]
    if version := _PIN.fullmatch(pin):
        return [compiler(run, version[1])]
    return [_recorded(run, run.once(("solc", project, pin), lambda: _at_path(run, project, pin)))]


def compiler(run: Run, version: str) -> Tool:
    """A program that answers `--version` and `--standard-json`. Native if there is one to be had."""

    def find() -> Tool:
        return solc_native.find(run, version) or solc_wasm.launcher(run, version)

    return _recorded(run, run.once(("solc", version), find))


def _recorded(run: Run, tool: Tool) -> Tool:
    run.used("solc", f"{tool.version} (wasm)" if tool.source.endswith("(wasm)") else tool.version)
    return tool


def _at_path(run: Run, project: Path, pin: str) -> Tool:
    found = machine.programs([project / pin]) or ([] if "/" in pin else machine.on_path(pin))
    if not found:
        raise CouldNotRun(
            f"{project / 'foundry.toml'} sets solc to `{pin}`, which is neither a version nor a program.",
            'Install it there, or pin a full version, such as solc = "0.8.30".',
        )
    if not (tool := solc_native.at(run, found[0], "foundry.toml")):
        raise UsageError(f"{found[0]} does not answer --version as solc does.", "Correct foundry.toml.")
    return tool


def _asked_by_pragmas(run: Run, project: Path, config: Mapping[str, Any], env: Mapping[str, str] | None) -> list[str]:
    """forge's own answer, so that imports, remappings and restrictions count as they do in a build."""

    def is_built(path: str) -> bool:
        patterns = (_SKIP_ALIASES.get(each, each).removeprefix("./") for each in config.get("skip", ()))
        return not any(fnmatchcase(path, pattern) for pattern in patterns)

    found = run.once(("pragmas", project, cache.digest(config)), lambda: _resolve(run, project, config, env))
    return sorted({each.version.partition("+")[0] for each in found if any(map(is_built, each.paths))})


def _resolve(run: Run, project: Path, config: Mapping[str, Any], env: Mapping[str, str] | None) -> list[_Resolved]:
    folders = _absolute_folders(project, config)
    # Resolving downloads nothing; offline, it would consider only the installed versions.
    variables = {**(env or environment.for_tests(run, project)), **folders, "FOUNDRY_OFFLINE": "false"}
    forge = foundry.tool(run, "forge").path
    argv: process.Argv = [forge, "compiler", "resolve", "--json", "-v", "--root", project]
    result = process.run(argv, env=variables, cwd=foundry.neutral_folder(run)).require(
        f"Choosing solc from the pragmas in {project}: forge",
        "Correct the pragmas or imports that it names, or pin `solc` in foundry.toml.",
        GateFailed,
    )
    by_language = files.parse_json(result.stdout or "{}", dict[str, list[_Resolved]], "forge compiler resolve")
    return by_language.get("Solidity", [])


def _absolute_folders(project: Path, config: Mapping[str, Any]) -> dict[str, str]:
    """Unlike a build, `compiler resolve` takes these as relative to where it starts, not to `--root`."""
    folders = {key: str(project / config.get(key, key)) for key in ("src", "test", "script")}
    folders["libs"] = json.dumps([str(project / lib) for lib in config.get("libs", ["lib"])], ensure_ascii=False)
    return {f"FOUNDRY_{key.upper()}": value for key, value in folders.items()}


def _home_with(run: Run, tools: Sequence[Tool]) -> Path:
    """forge takes several compilers only from ~/.svm: a home of links to the user's, with our own .svm."""
    home, real = run.scratch("home", outside=True), Path.home()
    for entry in real.iterdir() if os.access(real, os.R_OK) else ():
        if entry.name != ".svm":
            (home / entry.name).symlink_to(entry)
    for tool in tools:
        (home / ".svm" / tool.version).mkdir(parents=True)
        (home / ".svm" / tool.version / f"solc-{tool.version}").symlink_to(tool.path)
    return home
