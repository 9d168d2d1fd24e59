"""Judges many mutants side by side: each by a fast or warm engine if one can, else by the plain one."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from importlib import import_module
from queue import SimpleQueue
from typing import NamedTuple

from gatewright.core import process
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.toolchain import node
from gatewright.engines import loan
from gatewright.engines.forge import Forge
from gatewright.engines.mutation import fast, plain, sites, warm
from gatewright.engines.mutation.mutant import Mutant, Outcome, Test
from gatewright.engines.mutation.sandbox import Sandbox
from gatewright.engines.report import ForkUse, summed
from gatewright.engines.runners.job import Job

_PROGRESS_SECONDS = 5


class Case(NamedTuple):
    """`ladder` holds the jobs to try, in order.

    The last run found no use for a fast engine if it is `slow`, and none for a warm one if it `breaks` the tests' run.
    """

    mutant: Mutant
    ladder: tuple[Job, ...]
    recorded: Test | None = None
    slow: bool = False
    breaks: bool = False

    @property
    def own_job(self) -> Job | None:
        """The unit tests of the mutant's own package and language, if they come first."""
        source, job = self.mutant.source, self.ladder[0] if self.ladder else None
        own = job and (job.package, job.runner, job.tier) == (source.package, source.runner, "unit")
        return job if own and not self.breaks and self.mutant.kind != "defect" else None


class Measured(NamedTuple):
    outcomes: Mapping[Mutant, Outcome]
    fork: list[ForkUse]


def measure(run: Run, cases: Sequence[Case], prepare: plain.Prepare) -> Measured:
    _install(run, {job for case in cases for job in case.ladder})
    court = _Court(run, cases, prepare)
    return Measured(court.judge_all(), summed(court.plain.fork_use))


class _Worker:
    """A sandbox, and the engines of the job that it saw last."""

    def __init__(self, run: Run) -> None:
        self.sandbox = Sandbox(run)
        self.engines = ExitStack()
        self.turn_to(None)

    def turn_to(self, job: Job | None) -> None:
        self.engines.close()
        self.job = job
        self.fast: fast.Engine | None = None
        self.warm: warm.Engine | None = None


class _Court:
    def __init__(self, run: Run, cases: Sequence[Case], prepare: plain.Prepare) -> None:
        self.run, self.plain, self.cases = run, plain.Plain(run, prepare), cases
        self.by_job: dict[Job | None, list[Case]] = defaultdict(list)
        for case in cases:
            self.by_job[case.own_job].append(case)
        self.idle: SimpleQueue[_Worker] = SimpleQueue()
        self.last_killer: dict[tuple[str, str], str] = {}
        self.tally, self.tallying, self.reported = Counter[str](), threading.Lock(), time.monotonic()

    def judge_all(self) -> dict[Mutant, Outcome]:
        width = min(self.run.jobs, len(self.cases))
        workers = [_Worker(self.run) for _ in range(width)]
        try:
            for worker in workers:
                self.idle.put(worker)
            return dict(process.side_by_side(self._judge, self._in_order(), width))
        finally:
            for worker in workers:
                worker.engines.close()

    def _in_order(self) -> list[Case]:
        """The first case of a job makes its fast engine compile; the slow cases fill that wait."""
        forge = (cases for job, cases in self.by_job.items() if job and job.runner == "forge")
        compiles = {next((case.mutant for case in cases if not case.slow), None) for cases in forge}
        return sorted(self.cases, key=lambda case: (case.mutant not in compiles, bool(case.own_job), not case.slow))

    def _judge(self, case: Case) -> tuple[Mutant, Outcome]:
        process.check_interrupted()
        worker = self.idle.get()
        try:
            outcome = self._outcome(worker, case)
        finally:
            self.idle.put(worker)
        self._report(outcome)
        return case.mutant, outcome

    def _outcome(self, worker: _Worker, case: Case) -> Outcome:
        if sites.breaks_syntax(case.mutant):
            return Outcome("invalid", output="It has a syntax error.")
        job = case.own_job if self.run.config.mutation.engine == "fast" else None
        if worker.job != job:
            worker.turn_to(job)
        survived = False
        with suppress(fast.Unsure):
            if job and not case.slow and (caught := self._catch(worker, job, case)):
                return caught
            survived = bool(job and self._survives(worker, job, case.mutant))
        if survived and len(case.ladder) == 1:
            return Outcome("survived", engine="fast")
        return self.plain.judge(worker.sandbox, case.mutant, case.ladder, case.recorded, int(survived))

    def _catch(self, worker: _Worker, job: Job, case: Case) -> Outcome | None:
        if not worker.fast:
            module = import_module(f"gatewright.engines.mutation.{'fast_forge' if job.runner == 'forge' else 'served'}")
            mutants = [each.mutant for each in self.by_job[job] if not each.slow]
            engine = module.Engine(self.run, worker.sandbox, job, self._ready(worker, job), mutants)
            worker.fast = worker.engines.enter_context(closing(engine))
        # Without a record, the test that caught the mutant's neighbour is the best guess.
        scope = (case.mutant.source.path, case.mutant.scope)
        likely = case.recorded.id if case.recorded else self.last_killer.get(scope)
        if not (killer := fast.catch(worker.fast, case.mutant, [likely] if likely else [])):
            return None
        self.last_killer[scope] = killer
        return Outcome("caught", job.tier, (Test(job.package.name, killer),), "fast")

    def _survives(self, worker: _Worker, job: Job, mutant: Mutant) -> bool:
        if not worker.warm and warm.serves(self.run, job):
            mutants = [each.mutant for each in self.by_job[job]]
            engine = warm.Engine(self.run, worker.sandbox, job, self._ready(worker, job), mutants)
            worker.warm = worker.engines.enter_context(closing(engine))
        return bool(worker.warm and worker.warm.survives(mutant))

    def _ready(self, worker: _Worker, job: Job) -> plain.Trial:
        """The unmutated run, with the sandbox's builds as they were for it."""
        baseline = self.plain.baseline(worker.sandbox, job)
        self.plain.refresh(worker.sandbox, job)
        return baseline

    def _report(self, outcome: Outcome) -> None:
        with self.tallying:
            self.tally[outcome.fate] += 1
            if time.monotonic() - self.reported > _PROGRESS_SECONDS or self.tally.total() == len(self.cases):
                self.reported = time.monotonic()
                fates = ", ".join(f"{number:,} {fate}" for fate, number in sorted(self.tally.items()))
                log.info("mutant %d of %d: %s", self.tally.total(), len(self.cases), fates)


def _install(run: Run, jobs: set[Job]) -> None:
    """A sandbox borrows the real tree's node_modules, and never installs."""
    deploys = any(job.tier in loan.FOR_TIER for job in jobs)
    runners = {(job.package, job.runner) for job in jobs}
    for package in run.workspace.packages:
        if (package, "vitest") in runners:
            node.environment(run, package)
        if (package, "forge") in runners or (deploys and "forge" in package.kinds):
            _ = Forge(run, package).env
