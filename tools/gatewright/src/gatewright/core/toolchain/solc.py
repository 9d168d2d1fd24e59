"""Which solc versions a project needs, and the variables that make forge use exactly those."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from gatewright.core import environment, files, process
from gatewright.core.errors import CouldNotRun, GateFailed, UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, foundry, machine, solc_native, solc_wasm
from gatewright.core.toolchain.tool import Tool

_PIN = re.compile(r"(?:solc:)?([0-9]+\.[0-9]+\.[0-9]+)(?:\+.*)?")


class _Resolved(msgspec.Struct):
    version: str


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

    def resolve() -> list[str]:
        # Resolving downloads nothing; offline, it would consider only the installed versions.
        variables = {**(env or environment.for_tests(run, project)), **folders, "FOUNDRY_OFFLINE": "false"}
        argv: process.Argv = [foundry.tool(run, "forge").path, "compiler", "resolve", "--json"]
        result = process.run(argv, env=variables, cwd=project).require(
            f"Choosing solc from the pragmas in {project}: forge",
            "Correct the pragmas or imports that it names, or pin `solc` in foundry.toml.",
            GateFailed,
        )
        found = files.parse_json(result.stdout or "{}", dict[str, list[_Resolved]], "forge compiler resolve")
        return sorted({each.version.partition("+")[0] for each in found.get("Solidity", [])})

    folders = {f"FOUNDRY_{key.upper()}": config[key] for key in ("src", "test", "script") if key in config}
    return run.once(("pragmas", project, cache.digest(config)), resolve)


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
