"""`invoke tool`: a pinned program, for what a user does by hand, such as adding a dependency."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from gatewright.core import process
from gatewright.core.errors import UsageError, suggest
from gatewright.core.run import Run
from gatewright.core.toolchain import foundry, node, node_manager, node_workspace
from gatewright.core.toolchain.tool import Tool

_FOUNDRY = {name: name for name in get_args(foundry.Name)}
_MANAGERS = set(node_workspace.LOCKFILES.values())


def call(run: Run, words: Sequence[str]) -> process.Result:
    """In the working folder, with the shell's own environment and terminal."""
    if not words:
        raise UsageError("`tool` got no command.", "Give one after `--`: invoke tool -- pnpm install")
    tools = _tools(run, words[0])
    argv = [*node.under(tools[-1], tools[0].path), *words[1:]]
    return process.run(argv, env=node.path_with(os.environ, *tools), timeout=None, terminal=True)


def _tools(run: Run, name: str) -> list[Tool]:
    """That program, and last the one that runs it."""
    if name in _FOUNDRY:
        return [foundry.tool(run, _FOUNDRY[name])]
    if name == "node":
        return [node.runtime(run)]
    if name not in _MANAGERS:
        raise UsageError(f"`{name}` is no tool that Gatewright pins.", suggest(name, {*_FOUNDRY, "node", *_MANAGERS}))
    here = run.workspace.owner_of(Path.cwd().resolve().relative_to(run.root).as_posix())
    workspace = node_workspace.of(run, here)
    if (manager := node_manager.resolve(run, workspace)).name != name:
        remedy = f"Run {manager.name}, or set `packageManager` in its package.json."
        raise UsageError(f"{workspace.root} is installed with {manager.name}, not {name}.", remedy)
    return [manager, node.runtime(run)]
