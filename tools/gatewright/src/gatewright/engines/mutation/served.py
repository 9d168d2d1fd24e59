"""A fast engine that keeps its runner loaded, and has it run tests again after each edit of the sandbox."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress

import msgspec

from gatewright.core import process
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.engines.mutation.fast import Unsure
from gatewright.engines.mutation.mutant import Mutant, Test
from gatewright.engines.mutation.plain import PATIENCE, Trial
from gatewright.engines.mutation.sandbox import Sandbox
from gatewright.engines.runners.job import Job

_MARK = b"@gatewright "


class _Order(msgspec.Struct):
    """`test` narrows `files` to one test. `planted` is the file that differs from the real one, if any does."""

    files: Sequence[str]
    test: str | None
    planted: str | None


class _Answer(msgspec.Struct):
    passed: int = 0
    failed: list[str] = []


class Served:
    """A subclass says how the server starts, and whether one order can leave anything behind for the next."""

    keeps_state: bool

    def __init__(self, run: Run, sandbox: Sandbox, job: Job, baseline: Trial, _: Sequence[Mutant]) -> None:
        self._sandbox, self._job = sandbox, job
        self._limit = run.config.mutation.timeout / 5 + PATIENCE * baseline.seconds
        self._files = sorted({Test("", check.id).file for check in baseline.checks if check.outcome == "passed"})
        self._trusted: dict[str | None, bool] = {}
        self._stack = ExitStack()
        self._child: process.Child | None = None
        self._works = bool(self._files)

    def command(self, run: Run, job: Job, files: Sequence[str]) -> tuple[list[str], dict[str, str]]:
        raise NotImplementedError

    def takes(self, mutant: Mutant) -> bool:
        return self._works

    def killer(self, mutant: Mutant, test: str | None) -> str | None:
        if test not in self._trusted:
            self._trusted[test] = False  # also if it hangs
            self._trusted[test] = self._passes(test)
        if not self._trusted[test] or not (failed := self._ask(test, mutant).failed):
            return None
        if self.keeps_state and not self._passes(failed[0]):
            self.close()
            raise Unsure
        return failed[0]

    def close(self) -> None:
        if self._child:
            self._child.stop(grace=0)
        self._stack.close()
        self._child = None

    def _passes(self, test: str | None) -> bool:
        answer = self._ask(test, None)
        return bool(answer.passed) and not answer.failed

    def _ask(self, test: str | None, mutant: Mutant | None) -> _Answer:
        child = self._child or self._start()
        files = [file for file in self._files if not test or file == Test("", test).file]
        if not files:
            return _Answer()
        order = _Order(files, test, str(self._sandbox.root / mutant.source.path) if mutant else None)
        assert child.stdin
        with self._sandbox.planted(mutant):
            with suppress(BrokenPipeError):
                child.stdin.write(msgspec.json.encode(order) + b"\n")
                child.stdin.flush()
            return self._answer(child, self._limit)

    def _start(self) -> process.Child:
        run, job = self._sandbox.run_for(self._job)
        argv, env = self.command(self._stack.enter_context(run), job, self._files)
        child = self._stack.enter_context(process.Child(argv, env=env, cwd=job.package.path, streams="pipe"))
        self._child, self._works = child, False
        try:
            self._answer(child, 3 * self._limit)
        except Unsure:
            log.info("%s: %s cannot be kept loaded, so the plain engine takes over", job.package.name, job.runner)
            raise
        self._works = True
        return child

    def _answer(self, child: process.Child, limit: float) -> _Answer:
        assert child.stdout
        with child.deadline(limit, grace=0):
            for line in child.stdout:  # tests print here too
                if line.startswith(_MARK):
                    return msgspec.json.decode(line.removeprefix(_MARK), type=_Answer)
        log.debug("%s", child.tail())
        self.close()
        process.check_interrupted()
        raise Unsure
