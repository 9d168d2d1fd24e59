"""Makes `import ... from "gatewright"` work in a repository whose package.json files do not mention it."""

import os
from contextlib import suppress
from pathlib import Path

import gatewright
from gatewright.core import files

_LIBRARY = Path(gatewright.__file__).parent


def link(root: Path, library: Path = _LIBRARY) -> None:
    """Node and TypeScript look in the root's node_modules from any package, whichever manager installs.

    Call it after an install, which may remove the link. One that a package manager made is left alone.
    """
    modules = root / "node_modules"
    place = modules / "gatewright"
    if place.exists():
        return
    if not modules.exists():
        files.write(modules / ".gitignore", "*\n")
    with suppress(FileExistsError):  # another run got there first
        place.unlink(missing_ok=True)  # dangling
        place.symlink_to(os.path.relpath((library / "faces" / "vitest").resolve(), modules.resolve()))
