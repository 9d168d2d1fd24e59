"""Reaching the run's pool. Under bare pytest there is none, so this starts one."""

from __future__ import annotations

import gc
import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest

from gatewright.core.errors import CouldNotRun
from gatewright.engines.chain.client import POOL_VARIABLE, Lease
from gatewright.engines.chain.rpc import Rpc, RpcError

_SKIP = 0  # the pool's error code for an optional chain that is not to be had


class Link:
    def __init__(self, start: Path) -> None:
        self._start = start
        self._env = dict(os.environ)  # before any test has patched it
        self._rpc: Rpc | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._refusal = ""
        self._targets: dict[tuple[str, bool, str | None], str] = {}

    @property
    def is_own(self) -> bool:
        return self._process is not None

    def target(self, item: pytest.Item) -> str:
        """The fork that the test gets; empty for a local chain."""
        markers = list(item.iter_markers("fork"))
        names = (name for marker in markers for name in (*marker.args, *marker.kwargs.values()))
        question = (str(item.path), bool(markers), next(names, None))
        if question not in self._targets:
            with _as_outcome():
                self._targets[question] = self._ask("target", *question)
        return self._targets[question]

    @contextmanager
    def lease(self, item: pytest.Item) -> Iterator[Lease]:
        with _importing_web3_meanwhile(item), _as_outcome():
            lease = Lease(self._ask, self.target(item))
        with closing(lease):
            yield lease

    def close(self) -> None:
        if self._rpc:
            self._rpc.close()
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.communicate(timeout=10)  # it ends when its input does
            with self._process:
                self._process.kill()  # a process that a test forked may hold that pipe open

    def _ask(self, method: str, *params: Any) -> Any:
        if self._rpc is None:
            self._rpc = Rpc(self._env.get(POOL_VARIABLE) or self._start_pool(), timeout=None)
        try:
            return self._rpc.call(method, *params)
        except RpcError as error:
            if error.code == _SKIP:
                pytest.skip(error.message)
            raise CouldNotRun(error.message) from None

    def _start_pool(self) -> str:
        if tier := self._env.get("GATEWRIGHT_TIER"):
            raise CouldNotRun(
                f"This test asks for a chain, and the {tier} tier has none.",
                "Move it under integration/ or fork/, or mark it with `@pytest.mark.integration`.",
            )
        if self._refusal:
            raise CouldNotRun(self._refusal)
        root = _root(self._start)
        argv = [self._python(root), "-I", "-m", "gatewright.faces.pool"]
        pipe = subprocess.PIPE
        with suppress(OSError):
            self._process = subprocess.Popen(
                argv, cwd=root, env=self._env, stdin=pipe, stdout=pipe, start_new_session=True
            )
        greeting = json.loads((self._process and self._process.stdout and self._process.stdout.readline()) or "{}")
        if "socket" in greeting:
            return str(greeting["socket"])
        self._refusal = greeting.get("error") or f"{argv[0]} cannot run Gatewright. Run `uv sync` in {_project(root)}."
        raise CouldNotRun(self._refusal)

    def _python(self, root: Path) -> str:
        """The repository's own environment has the library's dependencies; this one may not."""
        usual = _project(root) / self._env.get("UV_PROJECT_ENVIRONMENT", ".venv") / "bin" / "python"
        return self._env.get("GATEWRIGHT_PYTHON") or (str(usual) if usual.exists() else sys.executable)


def _project(root: Path) -> Path:
    """Whose environment holds the library: the root's, unless the library has a lockfile of its own."""
    apart = root / "tools" / "gatewright"
    return apart if (apart / "uv.lock").exists() else root


def _root(start: Path) -> Path:
    for folder in (start, *start.parents, Path.cwd(), *Path.cwd().parents):
        with suppress(OSError):
            if re.search(rb"(?m)^[^#\n]*\btool\.gatewright\b", (folder / "pyproject.toml").read_bytes()):
                return folder
    raise CouldNotRun(
        f"No pyproject.toml at or above {start} has a [tool.gatewright] table.",
        "Run `gatewright init .` at the repository's root.",
    )


@contextmanager
def _as_outcome() -> Iterator[None]:
    """The message, with no traceback."""
    try:
        yield
    except CouldNotRun as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@contextmanager
def _importing_web3_meanwhile(item: pytest.Item) -> Iterator[None]:
    """The import takes about as long as starting a chain."""

    def load() -> None:
        with suppress(Exception):  # `w3` raises it again
            import_module("web3")
            gc.freeze()  # or each collection, and pytest forces several, walks all that web3 has loaded

    loader = threading.Thread(target=load if "w3" in getattr(item, "fixturenames", ()) else None)
    loader.start()
    try:
        yield
    finally:
        loader.join()
