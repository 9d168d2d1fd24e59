"""The one place where a command starts, reports its errors and picks its exit code."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gatewright.core import config, files, options, process
from gatewright.core.errors import CouldNotRun, GatewrightError, Interrupted
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.faces.render import terminal
from gatewright.gates import execute, plan, receipts
from gatewright.gates.stages import Gate


def guarded(work: Callable[[], int | None], *, quiet: bool = False) -> int:
    """Do `work` with progress shown and signals handled. An expected error becomes a message and a code."""
    gc.set_threshold(50_000)  # start-up is mostly imports, which the default interrupts a hundred times
    atexit.register(gc.freeze)  # or the interpreter would search all that we hold for garbage as it exits
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as standard error does
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        with _masked_logging(), process.interruptible():
            return work() or 0
    except GatewrightError as error:
        terminal.complain(error)
        return error.exit_code
    except BrokenPipeError:  # the reader, such as `head`, has gone
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return CouldNotRun.exit_code
    except OSError as error:
        terminal.complain(CouldNotRun.of_system(error))
        return CouldNotRun.exit_code
    except Interrupted as interruption:
        print("interrupted", file=sys.stderr)
        return interruption.exit_code


@contextmanager
def _masked_logging() -> Iterator[None]:
    """Nox shows every library's debug records, and web3's hold the endpoint's URL."""
    root = logging.getLogger()
    handlers, level = root.handlers, root.level
    root.handlers = [terminal.Progress()]
    root.setLevel(logging.WARNING)
    try:
        yield
    finally:
        root.handlers = handlers
        root.setLevel(level)


def in_repository(flags: Mapping[str, Any], work: Callable[[Run], int | None]) -> int:
    """Do `work` on the repository that holds the working folder."""

    def with_run() -> int | None:
        with Run(config.find_root(Path.cwd()), options.parse(flags)) as run:
            return work(run)

    return guarded(with_run, quiet=bool(flags.get("quiet")))


def one_stage(run: Run, name: str, gate: Gate | None = None) -> int:
    return one_step(plan.for_stage(run, name), gate)


def one_step(step: plan.Step, gate: Gate | None = None) -> int:
    done = execute.execute(step, gate)
    publish(done)
    return done.verdict.exit_code


def several_stages(run: Run, name: str, steps: Sequence[plan.Step], *, bail: bool, complete: bool) -> int:
    done = execute.verify(run.for_stage(name), steps, publish, bail=bail, complete=complete)
    publish(done)
    return done.verdict.exit_code


def publish(done: execute.Done) -> None:
    """Render a verdict everywhere but in its receipt, which is already written."""
    from gatewright.faces.render import junit, markdown

    state, name = done.run.state, receipts.name(done.run)
    terminal.show(done)
    if "GITHUB_ACTIONS" in os.environ:
        from gatewright.faces.render import github

        github.publish(done)
    files.write_all(
        {state / "reports" / f"{name}.md": markdown.render(done), state / "junit" / f"{name}.xml": junit.render(done)}
    )
