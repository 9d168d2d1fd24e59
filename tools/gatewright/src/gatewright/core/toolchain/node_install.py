"""Installing a Node workspace from its lockfile, which is never changed."""

import re
from pathlib import Path
from typing import NamedTuple

from gatewright.core import files, process
from gatewright.core.errors import GateFailed, UsageError
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, node_manager
from gatewright.core.toolchain.installs import Install
from gatewright.core.toolchain.node_workspace import NodeWorkspace
from gatewright.core.toolchain.tool import Missing, Tool, install_remedy, may_download


class _Recipe(NamedTuple):
    frozen: str
    unlocked: str | None
    outdated: str


_RECIPES = {
    "pnpm": _Recipe(
        "install --frozen-lockfile",
        "install --no-frozen-lockfile --no-lockfile",
        r"OUTDATED_LOCKFILE|LOCKFILE_CONFIG_MISMATCH|LOCKFILE_MISSING_DEPENDENCY|NO_IMPORTER",
    ),
    "npm": _Recipe(
        "ci --include=dev --no-audit --no-fund",
        "install --no-package-lock --include=dev --no-audit --no-fund",
        r"are in sync",
    ),
    "yarn": _Recipe(
        "install --frozen-lockfile --check-files --non-interactive --production=false",
        "install --no-lockfile --check-files --non-interactive --production=false",
        r"lockfile needs to be updated",
    ),
    "berry": _Recipe("install --immutable", None, r"YN0028"),
    "bun": _Recipe("install --frozen-lockfile", "install --no-save", r"lockfile is frozen"),
}
# What each manager rewrites when anyone installs, on this branch or another.
_MARKERS = (
    *("node_modules/.modules.yaml", "node_modules/.package-lock.json", "node_modules/.yarn-integrity"),
    *("node_modules/.yarn-state.yml", ".pnp.cjs"),
)


def tracker(run: Run, workspace: NodeWorkspace, manager: Tool) -> Install | None:
    """None if there is nothing to install."""

    def state() -> object:
        return [cache.stamp(workspace.root / marker) for marker in _MARKERS], [
            cache.stamp(folder / "node_modules" / name / "package.json")
            for member in workspace.members
            for name in workspace.dependencies(member)
            for folder in dict.fromkeys((member, workspace.root))
        ]

    if not any(map(workspace.dependencies, workspace.members)):
        return None
    return Install(run, workspace.root / "node_modules", workspace.inputs, manager[:2], state)


def install(run: Run, workspace: NodeWorkspace, manager: Tool, argv: list[str], env: dict[str, str]) -> None:
    """`argv` starts the manager."""
    recipe = _RECIPES[node_manager.flavour(manager)]
    lockfile = node_manager.lockfile_of(workspace, manager.name)
    arguments = recipe.frozen if lockfile else _without_lockfile(workspace, manager, recipe)
    if lockfile and node_manager.flavour(manager) == "yarn":
        _check_classic_lockfile(workspace, lockfile, manager)
    offline_arguments, offline_env = ([], {}) if may_download(run) else _offline(run, workspace, manager)
    # CI: ask no question. NODE_ENV=production would leave out the test runner.
    env = {name: value for name, value in env.items() if name != "NODE_ENV"} | {"CI": "true", **offline_env}
    result = process.run([*argv, *arguments.split(), *offline_arguments], env=env, cwd=workspace.root)
    if lockfile and not result.ok and re.search(recipe.outdated, result.stdout + result.stderr):
        raise _outdated(lockfile, manager, result.output)
    result.require(f"Installing the dependencies in {workspace.root}: {manager.name}", install_remedy(run))


def _without_lockfile(workspace: NodeWorkspace, manager: Tool, recipe: _Recipe) -> str:
    remedy = _relock(manager, "there")
    if workspace.lockfiles:
        found = workspace.lockfiles[0]
        raise UsageError(f"package.json asks for {manager.name}, which does not read {found}.", remedy)
    if recipe.unlocked is None:
        raise GateFailed(f"{workspace.root} has no yarn.lock, and yarn cannot install without one.", remedy)
    log.warning("%s has no lockfile, so its dependencies' versions can drift. %s", workspace.root, remedy)
    return recipe.unlocked


def _offline(run: Run, workspace: NodeWorkspace, manager: Tool) -> tuple[list[str], dict[str, str]]:
    """What confines a manager to its own cache. bun has no such switch."""
    if manager.name == "bun":
        raise Missing(f"The node_modules of {workspace.root}", run)
    return ([], {"YARN_ENABLE_NETWORK": "0"}) if node_manager.flavour(manager) == "berry" else (["--offline"], {})


def _check_classic_lockfile(workspace: NodeWorkspace, lockfile: Path, manager: Tool) -> None:
    """yarn 1 checks only the root's package.json, and installs what a member added without a word."""
    headings = re.findall(r"^(\S.*):$", files.read_text(lockfile), re.MULTILINE)
    locked = {entry.strip('"') for heading in headings for entry in heading.split(", ")}
    siblings = {member.get("name") for member in workspace.members.values()}
    for member in workspace.members:
        for name, spec in workspace.dependencies(member).items():
            local = name in siblings or str(spec).startswith(("file:", "link:", ".", "/"))
            if not local and f"{name}@{spec}" not in locked:
                raise _outdated(lockfile, manager, f"{name}@{spec} is not in it.")


def _outdated(lockfile: Path, manager: Tool, output: str) -> GateFailed:
    return GateFailed(
        f"{lockfile} does not match package.json.",
        _relock(manager, f"in {lockfile.parent}"),
        output=output,
    )


def _relock(manager: Tool, where: str) -> str:
    return f"Run `invoke tool -- {manager.name} install` {where}, and commit the lockfile."
