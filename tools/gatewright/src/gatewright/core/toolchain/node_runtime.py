"""Node at the version that a matrix leg or the project asks for."""

import re
from collections.abc import Iterable
from pathlib import Path

from gatewright.core import files
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain import conda, machine
from gatewright.core.toolchain.tool import Tool, recorded, satisfies

_PROBE = ("-p", "process.versions.node + ' ' + process.execPath")
_VERSION = re.compile(r"v?([0-9]+(?:\.[0-9]+){0,2})(?:\.[x*])*")
_LTS_NAMES = {"lts/hydrogen": "18", "lts/iron": "20", "lts/jod": "22", "lts/krypton": "24"}
# These name no version, so they pin nothing.
_FLOATING = ("", "node", "stable", "latest", "current", "system", "default", "lts", "lts/*")


def runtime(run: Run, version: str | None = None) -> Tool:
    """`version`, else the matrix leg's, else the project's pin, else the first on PATH."""
    asked = version or run.options.node
    return recorded(run, _chosen(run, _version(asked, "The Node version") if asked else pin(run)))


def development(run: Run) -> Tool:
    """The project's own Node, also on a matrix leg."""
    return _chosen(run, pin(run))


def any_node(run: Run) -> Tool:
    """For Gatewright's own scripts, to which the version does not matter."""
    return _chosen(run, None if machine.on_path("node") else pin(run))


def at(run: Run, path: Path, source: str = "machine") -> Tool | None:
    """The Node at `path`, if it starts."""
    return machine.runtime_at(run, path, "node", _PROBE, source)


def pin(run: Run) -> str | None:
    if configured := run.config.toolchain.node:
        return _version(configured, "`node` in [tool.gatewright.toolchain]")
    for path in (run.root / ".node-version", run.root / ".nvmrc"):
        if path.is_file():
            lines = (line.partition("#")[0].strip() for line in files.read_text(path).splitlines())
            return _version(next(filter(None, lines), ""), str(path))
    return None


def _version(text: str, source: str) -> str | None:
    if text.lower() in _FLOATING:
        return None
    if not (match := _VERSION.fullmatch(_LTS_NAMES.get(text.lower(), text))):
        raise UsageError(f"{source} is `{text[:80]}`.", "Give a version of Node such as 22 or 22.12.0.")
    return match[1]


def _chosen(run: Run, wanted: str | None) -> Tool:
    return run.once(("node", wanted), lambda: _matching(run, wanted) if wanted else _first(run))


def _first(run: Run) -> Tool:
    if found := next(filter(None, (at(run, path) for path in machine.on_path("node"))), None):
        return found
    raise CouldNotRun("Node is not on PATH.", "Install Node 20 or newer, or pin a version in .node-version.")


def _matching(run: Run, wanted: str) -> Tool:
    def first(paths: Iterable[Path]) -> Tool | None:
        tools = filter(None, (at(run, path) for path in paths))
        return next((tool for tool in tools if satisfies(tool.version, wanted)), None)

    candidates = [*machine.on_path("node"), *_kept_by_nvm(wanted)]
    # A shim has to be started on every run, so it is worth asking only to save a download.
    if conda.has("nodejs", wanted, "bin/node"):
        candidates = [path for path in candidates if machine.is_direct(path, "node")]
    return first(candidates) or _fetch(run, wanted)


def _kept_by_nvm(wanted: str) -> list[Path]:
    folders = (machine.folder("NVM_DIR", "~/.nvm") / "versions/node").glob(f"v{wanted}*")
    newest_first = sorted(folders, key=lambda each: list(map(int, re.findall(r"\d+", each.name))))[::-1]
    return machine.programs(folder / "bin/node" for folder in newest_first)


def _fetch(run: Run, wanted: str) -> Tool:
    path = conda.install(run, "nodejs", wanted, f"Node {wanted}", "bin/node")
    found = at(run, path, conda.SOURCE)
    if not found or not satisfies(found.version, wanted):
        raise machine.wrong_download(f"Node {wanted}", found.version if found else None, path.parents[1])
    return found
