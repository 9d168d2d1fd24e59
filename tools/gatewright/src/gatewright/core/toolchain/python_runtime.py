"""CPython at a given version: the machine's, else uv's download, else conda-forge's."""

import functools
import re
import sys
from pathlib import Path

from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, conda, machine, uv
from gatewright.core.toolchain.tool import Tool, may_download, recorded, registries_only, satisfies

# A free-threaded build or another implementation gets a suffix, so that it is not taken for the usual one.
_PROBE = (
    *("-I", "-S", "-c"),
    "import sys; print(sys.version.split()[0] + 't' * ('t' in sys.abiflags)"
    " + sys.implementation.name.replace('cpython', ''), getattr(sys, '_base_executable', sys.executable))",
)


def interpreter(run: Run, version: str) -> Tool:
    if not re.fullmatch(r"3\.[0-9]+(\.[0-9]+)?", version):
        raise UsageError(f"`{version}` is not a version of Python.", "Give one such as 3.12 or 3.12.8.")
    return recorded(run, run.once(("python", version), lambda: _find(run, version) or _fetch(run, version)))


@functools.cache
def running() -> Tool:
    """The interpreter behind the environment that runs Gatewright."""
    return Tool("python", sys.version.split()[0], Path(sys.executable).resolve(), "machine")


def _find(run: Run, wanted: str) -> Tool | None:
    if satisfies(running().version, wanted):
        return running()
    name = "python" + ".".join(wanted.split(".")[:2])
    kept = [
        *(machine.folder("PYENV_ROOT", "~/.pyenv") / "versions").glob(f"{wanted}*/bin/{name}"),
        *machine.folder("UV_PYTHON_INSTALL_DIR", "~/.local/share/uv/python").glob(f"cpython-*/bin/{name}"),
    ]
    # Shims are left out: pyenv's exit with 127 for a version that is installed but not active.
    for path in (*machine.on_path(name), *machine.programs(sorted(kept, reverse=True))):
        found = _probe(run, path, "machine") if machine.is_direct(path, "python") else None
        if found and satisfies(found.version, wanted):
            return found
    return None


def _fetch(run: Run, wanted: str) -> Tool:
    if path := _from_uv(run, wanted):
        found = _probe(run, path, "uv")
    else:
        path = conda.install(run, "python", wanted, f"Python {wanted}", "bin/python3")
        found = _probe(run, path, conda.SOURCE)
    if not found or not satisfies(found.version, wanted):
        raise machine.wrong_download(f"Python {wanted}", found.version if found else None, path.parents[1])
    return found


def _from_uv(run: Run, wanted: str) -> Path | None:
    def fill(folder: Path) -> None:
        arguments = ["python", "install", "--no-bin", "--install-dir", str(folder), f"cpython-{wanted}"]
        uv.call(run, arguments, run.root).require("uv")
        for program in sorted(folder.glob("cpython-*/bin/python3"))[:1]:
            (folder / "python3").symlink_to(program)

    key = f"uv/python-{wanted}"
    unwanted = registries_only() or not may_download(run) or conda.has("python", wanted, "bin/python3")
    if unwanted and not cache.has(key, "python3"):
        return None
    try:
        return cache.fetched(run, key, f"Python {wanted}", "uv's builds", fill, "python3") / "python3"
    except CouldNotRun:
        log.info("uv could not fetch Python %s", wanted)
        return None


def _probe(run: Run, path: Path, source: str) -> Tool | None:
    return machine.runtime_at(run, path, "python", _PROBE, source)
