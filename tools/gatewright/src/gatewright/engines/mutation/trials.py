"""Judges many mutants side by side: each by a fast engine if one can, else by the plain one."""

import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib import import_module
from queue import SimpleQueue
from typing import NamedTuple

from msgspec.structs import replace

from gatewright.core import process
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.toolchain import node
from gatewright.engines import loan
from gatewright.engines.forge import Forge
from gatewright.engines.mutation import fast, plain, sites
from gatewright.engines.mutation.mutant import Mutant, Outcome, Test
from gatewright.engines.mutation.sandbox import Sandbox
from gatewright.engines.report import ForkUse
from gatewright.engines.runners.job import Job

_PROGRESS_SECONDS = 5


class Case(NamedTuple):
    """`ladder` holds the jobs to try, in order. With `slow`, the last run found no use for a fast engine."""

    mutant: Mutant
    ladder: tuple[Job, ...]
    recorded: Test | None = None
    slow: bool = False

    @property
    def fast_job(self) -> Job | None:
        """The unit tests of the mutant's own package and language, if they come first."""
        source, job = self.mutant.source, self.ladder[0] if self.ladder else None
        own = job and (job.package, job.runner, job.tier) == (source.package, source.runner, "unit")
        return job if own and not self.slow and self.mutant.kind != "defect" else None


class Measured(NamedTuple):
    outcomes: Mapping[Mutant, Outcome]
    fork: list[ForkUse]


def measure(run: Run, cases: Sequence[Case], prepare: plain.Prepare) -> Measured:
    _install(run, {job for case in cases for job in case.ladder})
    if run.config.mutation.engine == "plain":
        cases = [case._replace(slow=True) for case in cases]
    court = _Court(run, cases, prepare)
    return Measured(court.judge_all(), _totals(court.plain.fork_use))


class _Worker:
    """A sandbox, and the fast engine of the job that it saw last."""

    def __init__(self, run: Run) -> None:
        self.sandbox = Sandbox(run)
        self.job: Job | None = None
        self.engine: fast.Engine | None = None

    def close(self) -> None:
        if self.engine:
            self.engine.close()
        self.job = self.engine = None


class _Court:
    def __init__(self, run: Run, cases: Sequence[Case], prepare: plain.Prepare) -> None:
        self.run, self.plain, self.cases = run, plain.Plain(run, prepare), cases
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
                worker.close()

    def _in_order(self) -> list[Case]:
        """The first case of a job makes its fast engine compile; the slow cases fill that wait."""
        first = {case.fast_job: case for case in reversed(self.cases) if case.fast_job}
        compiles = [case for job, case in first.items() if job.runner == "forge"]
        return sorted(self.cases, key=lambda case: (case not in compiles, bool(case.fast_job)))

    def _judge(self, case: Case) -> tuple[Mutant, Outcome]:
        process.check_interrupted()
        worker = self.idle.get()
        try:
            outcome = self._quickly(worker, case)
            outcome = outcome or self.plain.judge(worker.sandbox, case.mutant, case.ladder, case.recorded)
        finally:
            self.idle.put(worker)
        self._report(outcome)
        return case.mutant, outcome

    def _quickly(self, worker: _Worker, case: Case) -> Outcome | None:
        job, mutant = case.fast_job, case.mutant
        if not job or sites.breaks_syntax(mutant):
            return None
        # Without a record, the test that caught the mutant's neighbour is the best guess.
        scope = (mutant.source.path, mutant.scope)
        likely = case.recorded.id if case.recorded else self.last_killer.get(scope)
        if not (killer := fast.catch(self._engine(worker, job), mutant, [likely] if likely else [])):
            return None
        self.last_killer[scope] = killer
        return Outcome("caught", job.tier, (Test(job.package.name, killer),), "fast")

    def _engine(self, worker: _Worker, job: Job) -> fast.Engine:
        if worker.job != job or not worker.engine:
            worker.close()
            baseline = self.plain.baseline(worker.sandbox, job)
            self.plain.refresh(worker.sandbox, job)
            mutants = [case.mutant for case in self.cases if case.fast_job == job]
            module = import_module(f"gatewright.engines.mutation.fast_{job.runner}")
            worker.job, worker.engine = job, module.Engine(self.run, worker.sandbox, job, baseline, mutants)
        assert worker.engine
        return worker.engine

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
    for package in run.workspace.packages:
        runners = {job.runner for job in jobs if job.package is package}
        if "vitest" in runners:
            node.environment(run, package)
        if "forge" in runners or (deploys and "forge" in package.kinds):
            _ = Forge(run, package).env


def _totals(uses: Sequence[ForkUse]) -> list[ForkUse]:
    totals: dict[tuple[str, int], ForkUse] = {}
    for use in uses:
        if before := totals.get((use.name, use.block)):
            counts = ("upstream_calls", "cache_hits", "retries")
            use = replace(use, **{name: getattr(use, name) + getattr(before, name) for name in counts})
        totals[use.name, use.block] = use
    return list(totals.values())
