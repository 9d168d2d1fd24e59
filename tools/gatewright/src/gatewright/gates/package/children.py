"""The gate's child processes: side by side, and never more at once than `--jobs`."""

import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from gatewright.core import process
from gatewright.core.run import Run

T = TypeVar("T")

START_SECONDS = 20
_DEADLINE = 900.0


def together(*jobs: Callable[[], T]) -> list[T]:
    """Each job in a thread. They mostly wait for children, whose number `slot` limits."""
    return process.side_by_side(lambda job: job(), jobs, min(len(jobs), 16) or 1)


def slot(run: Run, kind: str = "children") -> threading.Semaphore:
    """Held around each child, so that at most `--jobs` of one kind run at once."""
    return run.once(("package gate slots", kind), lambda: threading.Semaphore(run.jobs))


def child(run: Run, argv: process.Argv, cwd: Path, env: Mapping[str, str], **more: Any) -> process.Result:
    with slot(run):
        return process.run(argv, cwd=cwd, env=env, **{"timeout": _DEADLINE, **more})


def crashed(result: process.Result, trace_mark: str) -> bool:
    """A command has started if it answers --help, refuses it politely, or is still running."""
    return not result.timed_out and (trace_mark in result.stderr or not 0 <= result.code < 126)
