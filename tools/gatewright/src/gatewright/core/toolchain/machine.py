"""Finding programs on the machine, and asking them what they are."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from gatewright.core import environment, process
from gatewright.core.errors import CouldNotRun
from gatewright.core.run import Run
from gatewright.core.toolchain import cache
from gatewright.core.toolchain.tool import Tool

_NATIVE = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")  # ELF, Mach-O, universal Mach-O
_PROBE_SECONDS = 30


def on_path(name: str) -> list[Path]:
    """Every program of this name, in the order of PATH."""
    return programs(Path(folder, name).absolute() for folder in os.get_exec_path() if folder)


def programs(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if os.access(path, os.X_OK) and path.is_file()]


def folder(variable: str, default: str) -> Path:
    """Where another installer keeps its files."""
    return Path(os.environ.get(variable) or default).expanduser()


def head(path: Path, size: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError:
        return b""


def is_native(path: Path) -> bool:
    return head(path, 4) in _NATIVE


def is_direct(path: Path, name: str) -> bool:
    """False for wrappers and for the shims of pyenv, asdf, mise or Volta, whose target can change."""
    return is_native(path) and path.resolve().name.startswith(name)


def ask(run: Run, path: Path, name: str, arguments: Sequence[str], cwd: Path | None = None) -> str:
    """What the program prints; empty if it fails. Only a shim is started more than once in its life."""

    def answer() -> str:
        try:
            env = environment.for_installers(run)
            result = process.run([path, *arguments], env=env, cwd=cwd or run.root, timeout=_PROBE_SECONDS)
        except CouldNotRun:
            return ""
        return result.stdout.strip() if result.ok else ""

    return cache.remembered(path, " ".join(arguments), answer) if is_direct(path, name) else answer()


def version_of(run: Run, path: Path, name: str, pattern: str) -> str | None:
    # Outside the repository, where pnpm would answer for the version that `packageManager` names.
    found = re.search(pattern, ask(run, path, name, ["--version"], cwd=Path("/")))
    return found[1] if found else None


def runtime_at(run: Run, path: Path, name: str, arguments: Sequence[str], source: str) -> Tool | None:
    """An interpreter that `arguments` make print its version and its real path, which sees through shims."""
    version, _, real = ask(run, path, name, arguments).partition(" ")
    return Tool(name, version, Path(real), source) if real and Path(real).is_file() else None


def wrong_download(what: str, found: str | None, folder: Path) -> CouldNotRun:
    problem = f"reports version {found}" if found else "does not start on this machine"
    return CouldNotRun(f"The fetched {what} {problem}.", f"Delete {folder}, or put {what} on PATH.")
