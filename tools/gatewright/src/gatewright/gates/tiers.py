"""The test tiers: runs a tier's jobs side by side, and fails closed on whatever did not really run."""

import time
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import NamedTuple, cast

from gatewright.core import environment, process
from gatewright.core.config.section import Tier
from gatewright.core.errors import GatewrightError, UsageError
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.engines import loan
from gatewright.engines.catalogue import catalogue
from gatewright.engines.report import Check, NotRun
from gatewright.engines.runners.job import Instrument, Job, Report, uninstrumented
from gatewright.engines.tier_rules import as_tier
from gatewright.gates import jobs, selection
from gatewright.gates.verdict import Skip, Verdict, count, summary

_WHERE_TO_LOOK = {
    "forge": "Check `test` and the filters in foundry.toml.",
    "vitest": "Check `include` and `exclude` in vitest's configuration.",
    "pytest": "Check pytest's `testpaths` and `addopts`, and that the tests are named test_*.",
}


class Measured(NamedTuple):
    reports: list[Report]
    loan: loan.Loan

    @property
    def checks(self) -> list[Check]:
        """Every test, after any fault of the chains that they ran on."""
        return self.loan.with_faults(check for report in self.reports for check in report.checks)


def foresee(run: Run, tier: Tier | None = None) -> Skip | None:
    tier = tier or cast(Tier, run.stage)
    if not jobs.plan(run, tier) and not any(_uncollected(run, tier)):
        return selection.of(run).nothing(f"{tier} test", exists=any(jobs.packages_with(run, tier)))
    if tier == "fork":
        from gatewright.engines.fork import session

        if reason := session.unavailable(run):
            return Skip(reason)
    return None


def check(run: Run, tier: Tier | None = None) -> Verdict:
    tier = tier or cast(Tier, run.stage)
    planned = jobs.plan(run, tier)
    measured = measure(run, tier, planned)
    details = {f"{each.job.package.name}:{each.job.runner}": each.details for each in measured.reports}
    ignored = sorted(
        {name for job in planned for name in environment.withheld(run, job.package.path)} - {*measured.loan.env}
    )
    # A fork's own variables are meant for the cache alone, so nobody misses them.
    missed = [name for name in ignored if all(name not in chain.url_env for chain in run.config.fork.values())]
    notes = (
        [f"Kept from the tests: {', '.join(missed)}. `pass-env` admits what is no key or endpoint."] if missed else []
    )
    return Verdict.of(
        [*measured.checks, *_uncollected(run, tier)],
        noun="test",
        not_run=list(_not_run(run, tier, measured.reports)),
        notes=[*notes, *measured.loan.notes()],
        fork=measured.loan.usage(),
        details={"runners": details, "ignored_env": ignored},
    )


def measure(run: Run, tier: Tier, planned: Sequence[Job], instrument: Instrument = uninstrumented) -> Measured:
    """Run jobs under their tier's settings and lane, on the chains that the tier gets."""
    run = as_tier(run, tier)
    if run.options.extra and len(runners := sorted({job.runner for job in planned})) > 1:
        raise UsageError(
            f"`{run.options.extra[0]}` would go to {' and '.join(runners)} alike.",
            "Choose one runner's tests with --package or --path.",
        )
    if tier == "live":
        from gatewright.gates import live

        live.require_consent(run)
    with loan.chains(run, loan.FOR_TIER.get(tier) if planned else None) as lent:
        # One more than there are cores, since a runner's start-up is mostly one thread waiting on files.
        width = run.options.jobs or run.jobs + 1
        reports = process.side_by_side(lambda job: _run_job(run, job, lent, instrument), planned, width)
    return Measured(reports, lent)


def _run_job(run: Run, job: Job, lent: loan.Loan, instrument: Instrument) -> Report:
    started = time.monotonic()
    try:
        if job.runner != "forge":
            from gatewright.gates import built

            instrument = built.for_job(run, job, instrument)
        report: Report = import_module(f"gatewright.engines.runners.{job.runner}").run_job(run, job, lent, instrument)
    except UsageError:
        raise
    except GatewrightError as error:
        report = Report(job, [Check.of_error(job.package.name, job.runner, error)])
    report = report._replace(checks=[*report.checks, *_proved_nothing(run, report)])
    seconds = time.monotonic() - started
    log.info("%s (%s): %s in %.1f s", job.package.name, job.runner, summary(count(report.checks)), seconds)
    return report


def _proved_nothing(run: Run, report: Report) -> Iterator[Check]:
    """A package whose tests did not run fails, however green its siblings are."""
    job = report.job
    if any(check.outcome != "skipped" for check in report.checks) or run.options.extra:
        return
    if not report.checks:
        reason = f"{job.runner} collected no {job.tier} test from {job.package.from_root(job.files[0])}."
        yield Check(job.package.name, job.runner, "failed", f"{reason} {_WHERE_TO_LOOK[job.runner]}")
    elif not (run.options.shard or run.options.changed):
        reason = f"Every {job.tier} test was skipped. Make one run, or list the files in `exclude-paths`."
        yield Check(job.package.name, job.runner, "failed", reason)


def _uncollected(run: Run, tier: Tier) -> Iterator[Check]:
    for package in selection.of(run).whole() if tier == "unit" else []:
        if reason := jobs.uncollected(run, package):
            yield Check(package.name, "tests", "failed", reason)


def _not_run(run: Run, tier: Tier, reports: Sequence[Report]) -> Iterator[NotRun]:
    chosen = selection.of(run)
    yield from chosen.left_out(jobs.packages_with(run, tier))
    for report in reports:
        yield from report.not_run
        silent = {report.job.package.from_root(file) for file in report.job.files} - {c.file for c in report.checks}
        unsure = {
            report.job.package.from_root(f.path) for f in catalogue(run, report.job.package).files if not f.certain
        }
        if any(check.file for check in report.checks):
            yield from (NotRun(path, f"{report.job.runner} ran no test of it") for path in sorted(silent - unsure))
    for package in chosen.packages if tier == "unit" else []:
        known = catalogue(run, package)
        yield from (NotRun(package.from_root(path), why) for path, why in known.set_aside.items())
        yield from (NotRun(package.from_root(path), "no tier collects it") for path in known.orphans)
        yield from (NotRun(f"{package.name}:{glob}", "in exclude-tests") for glob in package.settings.exclude_tests)
        if not any("unit" in file.tiers for file in known.files):
            yield NotRun(package.name, "has no unit test" if known.files else "has no tests")
