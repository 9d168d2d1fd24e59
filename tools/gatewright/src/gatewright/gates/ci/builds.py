"""The cache of a job's compiled contracts and deployed state. It saves time only: each tool decides what is stale."""

import posixpath
from collections.abc import Iterator

from gatewright.core import files
from gatewright.core.run import Run

_OURS = (".gatewright/forge", ".gatewright/chain")
_INPUTS = ("*.sol", "*.vy", "foundry.toml", "foundry.lock", "remappings.txt", "/pyproject.toml")


def folders(run: Run) -> list[str]:
    """None that holds a file of the repository, which an older cache would overwrite."""
    if not (run.workspace.of_kind("forge") or run.config.chain.deploy):
        return []
    inside = (folder for folder in _forge_folders(run) if not folder.startswith(("/", "..")) and folder != ".")
    holding = files.folders_of(run.workspace.files)
    return [*dict.fromkeys(each for each in inside if each not in holding), *_OURS]


def digest(run: Run) -> str:
    """Changes when there is something new to compile or deploy."""
    hook = run.config.chain.deploy
    is_input = files.matcher((*_INPUTS, *(hook.inputs if hook else ())))
    return files.digest(run.root, filter(is_input, run.workspace.files))[:20]


def _forge_folders(run: Run) -> Iterator[str]:
    for package in run.workspace.of_kind("forge"):
        profiles = package.foundry_toml.get("profile", {}).values()
        for key, default in (("out", "out"), ("cache_path", "cache")):
            for folder in (default, *(profile[key] for profile in profiles if key in profile)):
                yield posixpath.normpath(posixpath.join(package.folder, folder))
