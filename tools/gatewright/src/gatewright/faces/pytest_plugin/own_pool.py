"""The pool that bare pytest starts for itself, when a test first asks for a chain."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

Greeting = dict[str, str]  # `socket` or `error`, as `faces.pool` prints it


class OwnPool:
    def __init__(self, start: Path, env: Mapping[str, str]) -> None:
        self._start, self._env = start, env
        self._process: subprocess.Popen[bytes] | None = None
        self._greeting: Greeting | None = None
        self._starting = threading.Lock()  # each xdist worker's request arrives on a thread of its own

    @property
    def is_started(self) -> bool:
        return self._process is not None

    def greeting(self) -> Greeting:
        with self._starting:
            self._greeting = self._greeting or self._launch()
            return self._greeting

    def close(self) -> None:
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.communicate(timeout=10)  # it ends when its input does
            with self._process:
                self._process.kill()  # a process that a test forked may hold that pipe open

    def _launch(self) -> Greeting:
        if not (root := _root(self._start)):
            problem = f"No pyproject.toml at or above {self._start} has a [tool.gatewright] table."
            return {"error": f"{problem} Run `gatewright init .` at the repository's root."}
        argv, pipe = [self._python(root), "-I", "-m", "gatewright.faces.pool"], subprocess.PIPE
        with suppress(OSError, json.JSONDecodeError):
            self._process = subprocess.Popen(
                argv, cwd=root, env=self._env, stdin=pipe, stdout=pipe, start_new_session=True
            )
            assert self._process.stdout
            return dict(json.loads(self._process.stdout.readline()))
        return {"error": f"{argv[0]} cannot run Gatewright. Run `uv sync` in {_project(root)}."}

    def _python(self, root: Path) -> str:
        """The repository's own environment has the library's dependencies; this one may not."""
        usual = _project(root) / self._env.get("UV_PROJECT_ENVIRONMENT", ".venv") / "bin" / "python"
        return self._env.get("GATEWRIGHT_PYTHON") or (str(usual) if usual.exists() else sys.executable)


def _project(root: Path) -> Path:
    """Whose environment holds the library: the root's, unless the library has a lockfile of its own."""
    apart = root / "tools" / "gatewright"
    return apart if (apart / "uv.lock").exists() else root


def _root(start: Path) -> Path | None:
    for folder in (start, *start.parents, Path.cwd(), *Path.cwd().parents):
        with suppress(OSError):
            if re.search(rb"(?m)^[^#\n]*\btool\.gatewright\b", (folder / "pyproject.toml").read_bytes()):
                return folder
    return None
