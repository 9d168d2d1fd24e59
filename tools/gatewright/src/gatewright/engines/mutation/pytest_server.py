"""A pytest plugin that stops before any of the project is imported, and forks from there for each order.

Each fork imports the sources from disk, so a mutant acts as it does in a new process, at import time too.
It runs in the package's own environment, so it imports only the standard library and pytest.
"""

from __future__ import annotations

import gc
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest

# Each fork is then a run like any other: it imports the dependencies itself, and its exit code counts.
_WHOLE_RUNS = bool(os.environ.get("GATEWRIGHT_WHOLE_RUNS"))


# The outermost wrapper, so that each fork sets up its own capture of output.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    order, pipe = _serve()
    early_config.pluginmanager.register(_Fork(early_config.rootpath, order, pipe))
    yield


def _serve() -> tuple[dict[str, Any], int]:
    """Returns only in a fork: its order, and where to write its answer."""
    orders, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    print("@gatewright {}", file=answers, flush=True)
    for order in map(json.loads, orders):
        reading, writing = os.pipe()
        gc.freeze()  # or the fork's collector would copy every page
        if not (pid := os.fork()):
            return order, writing
        os.close(writing)
        with os.fdopen(reading) as pipe:
            answer = json.loads(pipe.readline() or "{}")
        status = os.waitpid(pid, 0)[1]
        answer["ok"] = _WHOLE_RUNS and status == 0 and _loaded(ours=True) == []
        _load(answer.pop("modules", []))
        print("@gatewright", json.dumps(answer), file=answers, flush=True)
    os._exit(0)


def _load(modules: list[str]) -> None:
    for name in modules:
        if name not in sys.modules:
            with suppress(BaseException):  # the next fork imports it for itself
                import_module(name)


class _Fork:
    def __init__(self, root: Path, order: dict[str, Any], pipe: int) -> None:
        self.order, self.pipe = order, pipe
        self.files = {root / file for file in order["files"]}
        self.passed = 0
        self.failed: list[str] = []

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        wanted = not self.order["test"] or any(file.is_relative_to(collection_path) for file in self.files)
        return None if wanted or collection_path.name == "__init__.py" else True

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if "::" in (test := self.order["test"] or ""):
            # Hypothesis draws on the constants of every module that is loaded, so alone it tries other inputs.
            items[:] = [item for item in items if item.nodeid == test and not item.get_closest_marker("hypothesis")]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.failed.append(report.nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.passed += report.when == "call" and report.passed
        if report.failed:
            self.failed.append(report.nodeid)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        modules = [] if self.order["planted"] else _loaded(ours=False)
        with os.fdopen(self.pipe, "w") as pipe:
            print(json.dumps({"passed": self.passed, "failed": self.failed, "modules": modules}), file=pipe)
        if not _WHOLE_RUNS:
            os._exit(0)


def _loaded(*, ours: bool) -> list[str]:
    """The modules that are the project's, as a plugin's would be in the server; or those that are not."""
    root = os.environ["GATEWRIGHT_SANDBOX"]

    def is_ours(file: str) -> bool:
        return file.startswith(root) and os.path.realpath(file).startswith(root)  # the copy links to the library

    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    return [name for name, file in files.items() if isinstance(file, str) and is_ours(file) == ours]
