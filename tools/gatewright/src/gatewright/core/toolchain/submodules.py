"""Foundry's libraries. Left to forge, a missing one is fetched even offline, and foundry.lock is rewritten."""

from collections.abc import Iterable
from pathlib import Path

from gatewright.core import environment, files, git, process
from gatewright.core.errors import CouldNotRun
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.toolchain.tool import may_download

_UPDATE = ("git", "submodule", "update", "--init", "--recursive")


def check_out(run: Run, libs: Iterable[Path]) -> None:
    """The submodules in these folders that a clone left empty. One that is there stays at its commit."""
    empty = [each for lib in libs if lib.name != "node_modules" for each in lib.glob("*/") if not any(each.iterdir())]
    for folder in () if run.origin else empty:
        with files.locked(run.state / "locks" / "submodules", "another run to fetch a submodule"):
            if git.call(folder.parent, "submodule", "status", "--", folder.name).stdout.startswith("-"):
                _fetch(run, folder)


def _fetch(run: Run, folder: Path) -> None:
    remedy = f"Run `{' '.join(_UPDATE)}`."
    if not may_download(run):
        raise CouldNotRun(f"The submodule {folder} is not checked out, and downloads are off.", remedy)
    log.info("fetching the submodule %s", folder)
    result = process.run([*_UPDATE, "--", folder.name], env=environment.for_installers(run), cwd=folder.parent)
    result.require(f"Fetching the submodule {folder}: git", remedy)
