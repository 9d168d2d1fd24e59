"""The reference engine: edit a copy, and run the tests with the tiers' own runners."""

import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NamedTuple

from msgspec.structs import replace

from gatewright.core.errors import CouldNotRun, GateFailed
from gatewright.core.run import Run
from gatewright.engines import build, loan
from gatewright.engines.forge import Forge
from gatewright.engines.mutation import defects
from gatewright.engines.mutation.mutant import Mutant, Outcome, Test
from gatewright.engines.mutation.sandbox import Sandbox
from gatewright.engines.report import Check, ForkUse
from gatewright.engines.runners.job import Extras, Instrument, Job, Report, uninstrumented

# A mutant may take this many times as long as the unmutated tests, and the configured `timeout` more.
PATIENCE = 3
# Vite's words for a file that it cannot parse.
NOT_PARSED = re.compile("Transform failed|Parse failure|Failed to parse source")
_FORGE_MEMORIES = [f"FOUNDRY_{kind}_FAILURE_PERSIST_DIR" for kind in ("FUZZ", "INVARIANT")]


# Builds what a job's tests use of other packages, as its tier does.
Prepare = Callable[[Run, Job, Instrument], Instrument]


class Trial(NamedTuple):
    """One job, run once. `breakdown` is the runner's hang or crash, `fault` a chain's, `unbuilt` a compiler's no."""

    checks: Sequence[Check] = ()
    seconds: float = 0
    breakdown: Check | None = None
    timed_out: bool = False
    fault: Check | None = None
    unbuilt: Check | None = None

    @property
    def failed(self) -> list[Check]:
        return [check for check in self.checks if check.bad]

    @property
    def trouble(self) -> Check | None:
        return self.unbuilt or self.fault or self.breakdown or next(iter(self.failed), None)

    @property
    def test_files(self) -> set[str]:
        """Relative to the package."""
        return {Test("", check.id).file for check in self.checks}

    @property
    def passed_by_file(self) -> Counter[str]:
        return Counter(Test("", check.id).file for check in self.checks if check.outcome == "passed")

    def limit(self, run: Run) -> float:
        """The seconds that a mutant is given, if this was the unmutated run."""
        return run.config.mutation.timeout + PATIENCE * self.seconds


class Plain:
    def __init__(self, run: Run, prepare: Prepare) -> None:
        self._run, self._prepare = run, prepare
        self.fork_use: list[ForkUse] = []

    def baseline(self, sandbox: Sandbox, job: Job) -> Trial:
        """The unmutated job, run once. It must pass."""
        return self._run.once(("unmutated", job), lambda: self._passing(sandbox, job))

    def refresh(self, sandbox: Sandbox, job: Job) -> None:
        """Rebuild what the job uses: an earlier mutant may be in those artifacts."""
        run, job = sandbox.run_for(job)
        with run:
            self._prepare(run, job, uninstrumented)

    def judge(
        self, sandbox: Sandbox, mutant: Mutant, ladder: Sequence[Job], recorded: Test | None, survived: int = 0
    ) -> Outcome:
        """The first job that catches the mutant decides; for a defect, the first with a test that cites it.

        It is known to have `survived` that many of the jobs.
        """
        best = Outcome("survived")
        for job in ladder[survived:]:
            outcome = self._judge_by(sandbox, mutant, job, recorded)
            if outcome.fate == "invalid" and job is not ladder[0]:
                continue  # it runs, as the first job showed; this one needs a build that checks types too
            if outcome.fate == "caught" and mutant.kind == "defect" and not outcome.cited:
                best = best if best.by else outcome
            elif outcome.fate != "survived":
                return outcome
        return best

    def _judge_by(self, sandbox: Sandbox, mutant: Mutant, job: Job, recorded: Test | None) -> Outcome:
        limit = self.baseline(sandbox, job).limit(self._run)
        trial = self._trial(sandbox, job, mutant, limit)
        if trial.breakdown and not trial.fault:
            # Is it the mutant's doing, or a machine that has become slow or broken?
            needed = PATIENCE * self._passing(sandbox, job).seconds
            if needed > limit or not trial.timed_out:
                trial = self._trial(sandbox, job, mutant, limit + needed)
        if job.tier == "fork" and trial.trouble and not (trial.fault or trial.unbuilt):
            trial = _confirmed(trial, self._trial(sandbox, job, mutant, limit))
        return _outcome(sandbox, mutant, job, trial, recorded)

    def _passing(self, sandbox: Sandbox, job: Job) -> Trial:
        trial = self._trial(sandbox, job, None, None)
        if bad := trial.trouble:
            error = GateFailed if bad.outcome == "failed" else CouldNotRun
            cause = bad.id if bad.file else bad.reason.rstrip(".")
            raise error(
                f"The {job.tier} tests of {job.package.name} do not pass without a mutant: {cause}.",
                f"Make `nox -s {job.tier}` pass first.",
                output=bad.output,
            )
        return trial

    def _trial(self, sandbox: Sandbox, job: Job, mutant: Mutant | None, limit: float | None) -> Trial:
        run, job = sandbox.run_for(job)
        with run, sandbox.edited(mutant.edits if mutant else {}):
            started = time.monotonic()
            try:
                _build(run, job, mutant)
                instrument = self._prepare(run, job, lambda job: _extras(run, job, mutant))
            except GateFailed as error:
                return Trial(unbuilt=Check.of_error(job.package.name, job.runner, error))
            if limit and job.tier in loan.FOR_TIER:  # a deploy script compiles a mutated contract again
                limit += PATIENCE * (time.monotonic() - started)
            with loan.chains(run, loan.FOR_TIER.get(job.tier)) as lent:
                trial = _tests(run, job, lent, instrument, limit)
        self.fork_use += lent.usage()
        return trial._replace(fault=next(iter(lent.faults()), None))


def limited(run: Run, seconds: float | None) -> Run:
    """The same run, with a deadline for each child."""
    bounded = run.within(run.stage, run.lane)
    if seconds:
        stages = {**run.config.stages, run.stage: replace(run.settings, timeout=seconds)}
        bounded.config = replace(run.config, stages=stages)
    return bounded


def forgetful(run: Run, job: Job) -> dict[str, str]:
    """Settings that keep forge from replaying the inputs that it saved for another mutant."""
    config = Forge(run, job.package).config
    corpora = [f"FOUNDRY_{kind.upper()}_CORPUS_DIR" for kind in ("fuzz", "invariant") if config[kind].get("corpus_dir")]
    folder = run.scratch("inputs")
    return {name: str(folder / name) for name in (*_FORGE_MEMORIES, *corpora)}


def _build(run: Run, job: Job, mutant: Mutant | None) -> None:
    """Compile first, so that the tests' deadline is for the tests."""
    if mutant and mutant.source.runner == "forge":
        Forge(run, run.workspace.owner_of(mutant.source.path)).build()
    if job.runner == "forge":
        Forge(run, job.package).build()
    elif job.runner == "vitest":
        build.node_siblings(run, job.package)


def _extras(run: Run, job: Job, mutant: Mutant | None) -> Extras:
    if job.runner == "forge":
        return Extras(env=forgetful(run, job))
    first_failure_is_enough = job.runner == "pytest" and mutant and mutant.kind != "defect"
    return Extras(["--exitfirst"] if first_failure_is_enough else [])


def _tests(run: Run, job: Job, lent: loan.Loan, instrument: Instrument, limit: float | None) -> Trial:
    runner, started = import_module(f"gatewright.engines.runners.{job.runner}"), time.monotonic()
    try:
        report: Report = runner.run_job(limited(run, limit), job, lent, instrument)
        checks = report.checks
    except CouldNotRun as error:
        checks = [Check.of_error(job.package.name, job.runner, error)]
    seconds = time.monotonic() - started
    tests = [check for check in checks if check.file]
    breakdown = next((check for check in checks if check.bad and not check.file), None)
    if job.runner == "vitest" and (found := [each for each in checks if each.bad and NOT_PARSED.search(each.output)]):
        return Trial(unbuilt=found[0])
    return Trial(tests, seconds, breakdown, timed_out=bool(breakdown and limit and seconds >= limit))


def _confirmed(first: Trial, second: Trial) -> Trial:
    """What went wrong both times."""
    failed_before = {check.id for check in first.failed}
    checks = [check for check in second.checks if not check.bad or check.id in failed_before]
    return second._replace(checks=checks, breakdown=first.breakdown and second.breakdown)


def _outcome(sandbox: Sandbox, mutant: Mutant, job: Job, trial: Trial, recorded: Test | None) -> Outcome:
    if trial.unbuilt:
        return Outcome("invalid", output=trial.unbuilt.output or trial.unbuilt.reason)
    if trial.fault:
        return Outcome("error", job.tier, reason=trial.fault.reason, output=trial.fault.output)
    if trial.failed:
        cited = defects.citing(sandbox.root, mutant.id, trial.checks) if mutant.kind == "defect" else set()
        tests = [Test(job.package.name, check.id) for check in trial.failed]
        # A forge test with arguments is fuzzed, and a test that fails on every seed is the better witness.
        tests.sort(key=lambda test: (test.id not in cited, test != recorded, not test.id.endswith("()"), test.id))
        return Outcome("caught", job.tier, tuple(tests), cited=tests[0].id in cited)
    if trial.breakdown:
        return Outcome("timeout" if trial.timed_out else "caught", job.tier, reason=trial.breakdown.reason)
    return Outcome("survived")
