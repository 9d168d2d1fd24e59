"""One command's view of the repository, handed to every gate and engine."""

from __future__ import annotations

import copy
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar, cast

from gatewright.core import config, files, git, process
from gatewright.core.config.section import Lane
from gatewright.core.config.stages import StageSettings
from gatewright.core.errors import GatewrightError
from gatewright.core.options import Options
from gatewright.core.workspace import Workspace

T = TypeVar("T")


class Run:
    """Configuration, flags and the work already done. Leaving its `with` block cleans up.

    Each stage gets its own copy from `for_stage`; the copies share `once`, `scratch` and `cleanup`.
    """

    def __init__(self, root: Path, options: Options | None = None, origin: Run | None = None) -> None:
        self.root = root.resolve()
        # The run on the real tree, if `root` is a copy that borrows its installed dependencies.
        self.origin = origin
        self.config = config.load(self.root)
        self.options = options or Options()
        self.stage = ""
        self.lane: Lane = "hermetic"
        self.tools: dict[str, str] = {}
        self.cleanup = ExitStack()
        self._done: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    def for_stage(self, stage: str, lane: Lane = "hermetic", **options: Any) -> Run:
        """The same run as `stage` sees it, with no tool used yet."""
        staged = self.within(stage, lane, **options)
        staged.tools = {}
        return staged

    def within(self, stage: str, lane: Lane = "hermetic", **options: Any) -> Run:
        """For a gate that runs another stage's tests: that stage's settings, and this one's receipt."""
        inner = copy.copy(self)
        inner.stage, inner.lane, inner.options = stage, lane, self.options._replace(**options)
        return inner

    @property
    def settings(self) -> StageSettings:
        return self.config.stages.get(self.stage, StageSettings())

    @property
    def seed(self) -> int:
        return self.config.seed if self.options.seed is None else self.options.seed

    @property
    def jobs(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.options.jobs or cores or 1

    @property
    def workspace(self) -> Workspace:
        def build() -> Workspace:
            listed = self.origin.workspace.listing if self.origin else git.listing(self.root)
            return Workspace(self.root, self.config, listed)

        return self.once("workspace", build)

    @property
    def git(self) -> git.State:
        return self.once("git", lambda: git.state(self.state.parent))  # `state` sees to it that git ignores it

    @property
    def state(self) -> Path:
        """`.gatewright/`, which ignores itself, so no run can dirty the tree."""
        folder = self.root / ".gatewright"
        if not (folder / ".gitignore").exists():
            files.write(folder / ".gitignore", "*\n")
        return folder

    def scratch(self, label: str, *, outside: bool = False) -> Path:
        """A new empty folder that is removed when the run ends; `outside` the repository if asked."""
        parent = None if outside else self.state / "tmp"
        if parent:
            parent.mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=f"gatewright-{label}-", dir=parent)).resolve()
        self.cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        process.remove_after_death(folder)
        return folder

    def used(self, tool: str, version: str) -> None:
        """Record for the receipt that this version of a tool really ran."""
        versions = {*filter(None, self.tools.get(tool, "").split(", ")), version}
        self.tools[tool] = ", ".join(sorted(versions))

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """Do `work` the first time any stage or thread asks for `key`; remember its result or error."""
        if key not in self._done:
            self._do(key, work)
        if isinstance(done := self._done[key], GatewrightError):
            raise done
        return cast(T, done)

    def _do(self, key: Hashable, work: Callable[[], object]) -> None:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._done:
                try:
                    self._done[key] = work()
                except GatewrightError as error:
                    self._done[key] = error
