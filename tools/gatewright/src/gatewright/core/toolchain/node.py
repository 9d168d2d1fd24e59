"""What a Node package needs in order to run: Node, its package manager and its dependencies."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gatewright.core import files
from gatewright.core.environment import for_installers
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain import (
    cache,
    machine,
    node_install,
    node_manager,
    node_runtime,
    node_workspace,
    npm,
)
from gatewright.core.toolchain.node_runtime import runtime
from gatewright.core.toolchain.node_workspace import NodeWorkspace
from gatewright.core.toolchain.tool import Tool, recorded
from gatewright.core.workspace import Package

__all__ = ["NodeEnv", "environment", "is_installed", "path_with", "runtime", "tool", "under"]

# pnpm's scripts in .bin end by naming their target; older ones have it only in the `exec` line.
_SHIM_TARGET = re.compile(r'^# cmd-shim-target=(.+)$|^ *exec .*"\$basedir/(\.\./[^"]+)" +"\$@"$', re.MULTILINE)
# Otherwise `pnpm run` and `pnpm pack` may install again, and write the lockfile.
_NO_INSTALL = {"pnpm_config_verify_deps_before_run": "false", "pnpm_config_pm_on_fail": "ignore"}


@dataclass(frozen=True)
class NodeEnv:
    """`root` is the workspace's folder, and `folder` the package's."""

    workspace: NodeWorkspace
    folder: Path
    node: Tool
    manager: Tool

    @property
    def root(self) -> Path:
        return self.workspace.root

    def env(self, base: Mapping[str, str]) -> dict[str, str]:
        """`base` with this Node, the manager and the installed programs first on PATH."""
        installed = os.pathsep.join([*map(str, self.bin_folders), base.get("PATH", os.defpath)])
        return path_with({**base, **_NO_INSTALL, "PATH": installed}, self.node, self.manager)

    def command(self, name: str) -> list[str] | None:
        """What runs an installed program, such as vitest, under this Node. None if it is not installed."""
        if (self.root / ".pnp.cjs").is_file():
            return self._plug_and_play(name)
        found = machine.programs(folder / name for folder in self.bin_folders)
        return under(self.node, _target(found[0])) if found else None

    def script(self, name: str) -> list[str]:
        """What runs a script of package.json, from the package's folder."""
        return self.manage("run", name)

    def manage(self, *arguments: str) -> list[str]:
        """What runs the package manager with these arguments."""
        return [*under(self.node, self.manager.path), *arguments]

    @property
    def bin_folders(self) -> list[Path]:
        folders = (each for each in (self.folder, *self.folder.parents) if each.is_relative_to(self.root))
        return [folder / "node_modules/.bin" for folder in folders]

    def _plug_and_play(self, name: str) -> list[str] | None:
        """There is no .bin folder: only yarn can start a program, and it knows the direct dependencies'."""
        owner = {"tsc": "typescript", "biome": "@biomejs/biome"}.get(name, name)
        for folder, flags in ((self.folder, ()), (self.root, ("--top-level",))):
            if owner in self.workspace.dependencies(folder):
                return self.manage("run", *flags, "--binaries-only", name)
        return None


def environment(run: Run, package: Package) -> NodeEnv:
    """Installs the package's workspace from its lockfile if it is stale."""
    workspace = node_workspace.of(run, package)
    node, manager = runtime(run), recorded(run, node_manager.resolve(run, workspace))
    if not run.origin:
        run.once(("node_modules", workspace.root), lambda: _install(run, workspace, manager))
    found = NodeEnv(workspace, package.path, node, manager)
    _refuse_other_node(run, found)
    return found


def is_installed(run: Run, workspace: NodeWorkspace) -> bool:
    tracker = node_install.tracker(run, workspace, node_manager.resolve(run, workspace))
    return tracker is None or tracker.is_fresh()


def tool(run: Run, name: str, version: str) -> Path:
    """A folder in the per-user cache whose node_modules holds that npm package."""
    folder = npm.install(run, name, version)
    run.used(name, str(node_workspace.manifest(folder / "node_modules" / name).get("version", version)))
    return folder


def path_with(base: Mapping[str, str], *tools: Tool) -> dict[str, str]:
    """`base` with these tools, and none of their neighbours, first on PATH."""
    folder = cache.links({each.name: each.path for each in tools})
    return {**base, "PATH": f"{folder}{os.pathsep}{base.get('PATH', os.defpath)}"}


def _install(run: Run, workspace: NodeWorkspace, manager: Tool) -> None:
    def install() -> None:
        # All legs of the matrix share node_modules, so none of them chooses what is in it.
        node = node_runtime.development(run)
        env = path_with(for_installers(run), node, manager)
        node_install.install(run, workspace, manager, under(node, manager.path), env)

    if tracker := node_install.tracker(run, workspace, manager):
        tracker.ensure(f"the dependencies in {workspace.root} with {manager.name} {manager.version}", install)


def _refuse_other_node(run: Run, found: NodeEnv) -> None:
    """Managers put .bin first for scripts, so a Node among the dependencies would win over ours."""
    for program in machine.programs(folder / "node" for folder in found.bin_folders):
        other = run.once(("node at", program), partial(node_runtime.at, run, program))
        if other and other.version != found.node.version:
            raise UsageError(
                f"{program} is Node {other.version}, so scripts would not run on {found.node.version}.",
                "Pin that version in .node-version, or take Node out of the dependencies.",
            )


def _target(program: Path) -> Path:
    if program.is_symlink() or machine.is_native(program):
        return program.resolve()
    found = _SHIM_TARGET.findall(files.read_text(program))
    target = program.parent.resolve() / "".join(found[-1]) if found else program
    return target.resolve() if target.is_file() else program


def under(node: Tool, program: Path) -> list[str]:
    """What starts `program`: this Node if it is a script."""
    first_line = machine.head(program, 128).partition(b"\n")[0]
    is_script = program.suffix in (".js", ".cjs", ".mjs") or re.match(rb"#!.*\bnode\b", first_line)
    return [str(node.path), str(program)] if is_script else [str(program)]
