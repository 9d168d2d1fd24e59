"""Which tools the repository needs, where each one is, and what to do about the rest."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, get_args

from msgspec.structs import replace

from gatewright.core.errors import GatewrightError
from gatewright.core.run import Run
from gatewright.core.toolchain import (
    Missing,
    Tool,
    cache,
    foundry,
    machine,
    node,
    node_manager,
    node_workspace,
    python,
    python_runtime,
    solc,
)
from gatewright.core.toolchain.node_workspace import NodeWorkspace
from gatewright.core.toolchain.tool import may_download
from gatewright.core.workspace import Package
from gatewright.engines.forge import Forge
from gatewright.engines.report import Check
from gatewright.gates.ci import runtimes
from gatewright.gates.verdict import Table, Verdict, plural

_LATER = "The first run that needs it installs it; `invoke doctor --install` does it now."


class Need(NamedTuple):
    """`find` returns what meets the need, or raises."""

    name: str
    find: Callable[[], Sequence[Tool]]


class Finding(NamedTuple):
    name: str
    tools: Sequence[Tool] = ()
    problem: GatewrightError | None = None


def check(run: Run, *, install: bool = False, matrix: bool = True) -> Verdict:
    """Without `install`, nothing is downloaded or installed. With it, `downloads = false` is set aside."""
    own = run.cleanup.enter_context(Run(run.root, run.options._replace(offline=run.options.offline or not install)))
    if install:
        own.config = replace(own.config, toolchain=replace(own.config.toolchain, downloads=True))
    needs = [*_needs(own, install), *(_matrix_needs(own) if matrix else ())]
    return judge(list(map(_examine, needs)), fetchable=may_download(run))


def judge(findings: Sequence[Finding], *, fetchable: bool) -> Verdict:
    """What a later run can fetch by itself is a skip; what it cannot is an error."""
    checks = [_check(finding, fetchable) for finding in findings]
    rows = [row for finding, each in zip(findings, checks, strict=True) for row in _rows(finding, each)]
    table = Table("Tools", ("tool", "version", "source", "path or remedy"), rows)
    notes = [f"Downloads are kept in {cache.root().parent}."]
    if waiting := sum(each.outcome == "skipped" for each in checks):
        notes.append(f"{plural(waiting, 'item')} still to install. {_LATER}")
    return Verdict.of(checks, noun="tool", tables=[table], notes=notes)


def _examine(need: Need) -> Finding:
    try:
        return Finding(need.name, need.find())
    except GatewrightError as error:
        return Finding(need.name, problem=error)


def _check(finding: Finding, fetchable: bool) -> Check:
    if finding.problem is None:
        found = [{"version": tool.version, "source": tool.source} for tool in finding.tools]
        return Check("", finding.name, "passed", data={"found": found})
    if isinstance(finding.problem, Missing) and fetchable:
        return Check("", finding.name, "skipped", f"{finding.problem.what} is not installed yet.")
    return Check.of_error("", finding.name, finding.problem)


def _rows(finding: Finding, outcome: Check) -> list[tuple[str, ...]]:
    if finding.problem:
        remedy = " Run `invoke doctor --install`." if outcome.outcome == "skipped" else ""
        state = "missing" if isinstance(finding.problem, Missing) else "error"
        return [(finding.name, "", state, outcome.reason + remedy)]
    return [(finding.name, tool.version, tool.source, str(tool.path)) for tool in finding.tools]


def _one(name: str, find: Callable[[], Tool]) -> Need:
    return Need(name, lambda: [find()])


def _needs(run: Run, install: bool) -> Iterator[Need]:
    """In an order in which each can be installed: pragmas can lead into node_modules."""
    yield _one("python", python_runtime.running)
    yield _one("uv", partial(python.uv, run))
    yield Need("git", partial(_git, run))
    yield from _node_needs(run, install)
    yield from _forge_needs(run)
    for package in run.workspace.of_kind("python"):
        yield _one(f"environment of {package.name}", partial(_python_environment, run, package, install))


def _git(run: Run) -> list[Tool]:
    paths = machine.on_path("git")[:1]
    return [
        Tool("git", machine.version_of(run, path, "git", r"version (\S+)") or "", path, "machine") for path in paths
    ]


def _node_needs(run: Run, install: bool) -> Iterator[Need]:
    if packages := run.workspace.of_kind("node"):
        yield _one("node", partial(node.runtime, run))
    for workspace, package in {node_workspace.of(run, each): each for each in packages}.items():
        name = run.workspace.owner_of(workspace.root.relative_to(run.root).as_posix()).name
        yield _one(f"{_manager_name(workspace)} for {name}", partial(node_manager.resolve, run, workspace))
        yield _one(f"node_modules of {name}", partial(_node_modules, run, package, name, install))


def _manager_name(workspace: NodeWorkspace) -> str:
    try:
        return node_manager.wanted(workspace).name
    except GatewrightError:  # resolving it raises this again, for the table
        return "package manager"


def _node_modules(run: Run, package: Package, name: str, install: bool) -> Tool:
    workspace = node_workspace.of(run, package)
    if install:
        node.environment(run, package)
    elif not node.is_installed(run, workspace):
        raise Missing("An up-to-date node_modules", run)
    source = workspace.lockfiles[0].name if workspace.lockfiles else "package.json"
    return Tool(f"node_modules of {name}", "", workspace.root / "node_modules", source)


def _python_environment(run: Run, package: Package, install: bool) -> Tool:
    if not install and not python.is_installed(run, package):
        raise Missing("An up-to-date environment", run)
    found = python.environment(run, package)
    source = "running" if found.prefix == Path(sys.prefix) else "uv"
    return Tool(f"environment of {package.name}", found.version, found.prefix, source)


def _forge_needs(run: Run) -> Iterator[Need]:
    packages = run.workspace.of_kind("forge")
    for name in get_args(foundry.Name) if packages or run.config.fork else ():
        yield _one(name, partial(foundry.tool, run, name))
    for package in packages:
        for pin in _solc_pins(package):
            label = f"solc {pin} for {package.name}" if pin else f"solc for the pragmas of {package.name}"
            yield Need(label, partial(_solc, run, package, pin))


def _solc(run: Run, package: Package, pin: str | None) -> list[Tool]:
    if pin:
        return solc.compilers(run, package.path, {"solc": pin})
    config = Forge(run, package).config
    # Imports that lead into node_modules cannot be followed before it is installed.
    if "node_modules" in str([config["libs"], config["remappings"]]) and not config["solc"]:
        _node_modules(run, package, package.name, install=False)
    return solc.compilers(run, package.path, config)


def _matrix_needs(run: Run) -> Iterator[Need]:
    for kind, version in runtimes.declared(run):
        find = node.runtime if kind == "node" else python.interpreter
        yield _one(f"{kind} {version} for the matrix", partial(find, run, version))


def _solc_pins(package: Package) -> list[str | None]:
    """Of every profile. None stands for the pragmas, which decide if the default profile has no pin."""
    profiles = {"default": {}, **package.foundry_toml.get("profile", {})}
    pins = {name: table.get("solc") or table.get("solc_version") for name, table in profiles.items()}
    return list(dict.fromkeys(str(pin) if pin else None for name, pin in pins.items() if pin or name == "default"))
