"""A test runner that stays loaded in a sandbox, and runs tests on order after each edit."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from gatewright.core import process
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.toolchain import node
from gatewright.engines.mutation.fast import Unsure
from gatewright.engines.mutation.mutant import Source
from gatewright.engines.mutation.plain import NOT_PARSED
from gatewright.engines.mutation.sandbox import Sandbox
from gatewright.engines.runners import pytest, vitest
from gatewright.engines.runners.job import Job

_MARK = b"@gatewright "

# Given the job as it is in the sandbox, the server's arguments and environment.
Command = Callable[[Run, Job], tuple[list[str], dict[str, str]]]


class _Order(msgspec.Struct):
    """`test` narrows `files` to one test. `planted` are the files that differ from the real ones."""

    files: Sequence[str]
    test: str | None
    planted: Sequence[str]


class Answer(msgspec.Struct):
    """`ok` says that a whole run ended as one that passes. `readers` are test files that can read files."""

    passed: int = 0
    failed: list[str] = []
    ok: bool = False
    readers: list[str] = []


class Server:
    """Starts at the first order, and again after a hang or a crash. `limit` is each order's deadline."""

    def __init__(self, sandbox: Sandbox, job: Job, command: Command, limit: float) -> None:
        self._sandbox, self._job, self._command, self._limit = sandbox, job, command, limit
        self._stack = ExitStack()
        self._child: process.Child | None = None
        self._can_start = True

    def ask(self, files: Sequence[str], edits: Mapping[Source, str], test: str | None = None) -> Answer:
        child = self._child or self._start()
        order = _Order(files, test, [str(self._sandbox.root / source.path) for source in edits])
        assert child.stdin
        with self._sandbox.edited(edits):
            with suppress(BrokenPipeError):
                child.stdin.write(msgspec.json.encode(order) + b"\n")
                child.stdin.flush()
            return self._answer(child, self._limit)

    def close(self) -> None:
        if self._child:
            self._child.stop(grace=0)
        self._stack.close()
        self._child = None

    def _start(self) -> process.Child:
        if not self._can_start:
            raise Unsure
        run, job = self._sandbox.run_for(self._job)
        argv, env = self._command(self._stack.enter_context(run), job)
        child = self._stack.enter_context(process.Child(argv, env=env, cwd=job.package.path, streams="pipe"))
        self._child, self._can_start = child, False
        try:
            self._answer(child, 3 * self._limit)
        except Unsure:
            log.info("%s: %s cannot be kept loaded, so the plain engine does more", job.package.name, job.runner)
            raise
        self._can_start = True
        return child

    def _answer(self, child: process.Child, limit: float) -> Answer:
        assert child.stdout
        with child.deadline(limit, grace=0):
            for line in child.stdout:  # tests print here too
                if line.startswith(_MARK):
                    return msgspec.json.decode(line.removeprefix(_MARK), type=Answer)
        log.debug("%s", child.tail())
        self.close()
        process.check_interrupted()
        raise Unsure


def vitest_command(script: str, *args: str) -> Command:
    """`script` gets `args`, and then the flags that the package's vitest is run with."""

    def command(run: Run, job: Job) -> tuple[list[str], dict[str, str]]:
        # Inside the package, from where `vitest` resolves to the package's own.
        folder = job.package.path / ".gatewright"
        folder.mkdir(exist_ok=True)
        for each in Path(__file__).parent.glob("vitest_*.mjs"):
            shutil.copy(each, folder)
        argv, env = vitest.command(
            run, job, [seed := f"--sequence.seed={run.seed}"], {"GATEWRIGHT_NOT_PARSED": NOT_PARSED.pattern}
        )
        return [str(node.runtime(run).path), str(folder / script), *args, *argv[argv.index(seed) :]], env

    return command


def pytest_command(*, whole: bool) -> Command:
    """With `whole`, the server loads no dependency, and each fork runs to the end of its process."""

    def command(run: Run, job: Job) -> tuple[list[str], dict[str, str]]:
        args = ["-n0", "--exitfirst", "--tb=no", "-p", "gatewright.engines.mutation.pytest_server"]
        env = {"GATEWRIGHT_SANDBOX": str(run.root), "GATEWRIGHT_WHOLE_RUNS": "1" if whole else ""}
        return pytest.command(run, job, args, env, run.scratch("pytest") / "report.json")

    return command
