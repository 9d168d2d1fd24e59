"""Runs the counted tiers under the probes."""

from typing import get_args

import msgspec

from gatewright.core.config.coverage import Counted
from gatewright.core.config.section import Tier
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.engines.report import Check, ForkUse
from gatewright.engines.runners.job import Job
from gatewright.engines.tier_rules import as_tier
from gatewright.gates import jobs, tiers
from gatewright.gates.coverage.model import Coverage, merge
from gatewright.gates.coverage.probes.forge import ForgeProbe
from gatewright.gates.coverage.probes.probe import Probe
from gatewright.gates.coverage.probes.pytest import PytestProbe
from gatewright.gates.coverage.probes.vitest import VitestProbe
from gatewright.gates.coverage.scope import Scope
from gatewright.gates.verdict import count


class Measurement(msgspec.Struct, kw_only=True):
    """With `failures` there is no coverage. `tests` counts those that passed, by tier; `tools` is by package.

    `no_fork` is the reason why an optional fork tier did not run.
    """

    coverage: Coverage = {}
    failures: list[Check] = []
    tests: dict[str, int] = {}
    tools: dict[str, dict[str, str]] = {}
    no_fork: str | None = None
    fork: list[ForkUse] = []
    notes: list[str] = []


def counted_tiers(run: Run) -> list[Tier]:
    return [tier for tier in get_args(Counted) if tier in run.config.coverage.tiers]


def no_fork(run: Run) -> str | None:
    """Why the fork tier, which would count, is skipped."""
    if "fork" not in run.config.coverage.tiers or not any(jobs.packages_with(run, "fork")):
        return None
    from gatewright.engines.fork import session

    return session.unavailable(as_tier(run, "fork"))


def measure(run: Run, scope: Scope) -> Measurement:
    probes = {"forge": ForgeProbe(run, scope), "vitest": VitestProbe(run, scope), "pytest": PytestProbe(run, scope)}
    found = Measurement(no_fork=no_fork(run))
    for tier in counted_tiers(run):
        if not (tier == "fork" and found.no_fork) and (planned := _plan(run, scope, tier)):
            _run_tier(run, tier, planned, probes, found)
        if found.failures:
            return found
    found.coverage = merge(report for probe in probes.values() for report in probe.collect())
    for probe in probes.values():
        found.notes += probe.notes
        for package, tools in probe.tools.items():
            found.tools.setdefault(package, {}).update(tools)
    return found


def _plan(run: Run, scope: Scope, tier: Tier) -> list[Job]:
    """A Foundry project stays in one shard: each would compile all of it, and statements cannot be added up."""
    shard, unsharded = run.options.shard, run.within(run.stage, run.lane, shard=None)
    solidity = [job for job in jobs.plan(unsharded, tier, only="forge") if scope.of(job.package, "solidity")]
    ours = [job for job in solidity if not shard or shard.holds(job.package.name)]
    return [*ours, *(job for job in jobs.plan(run, tier) if job.runner != "forge")]


def _run_tier(run: Run, tier: Tier, planned: list[Job], probes: dict[str, Probe], found: Measurement) -> None:
    log.info("measuring the %s tier", tier)
    ran = tiers.measure(run, tier, planned, lambda job: probes[job.runner].extras(job))
    found.failures += [probes[each.id].explain(each) if each.id in probes else each for each in ran.checks if each.bad]
    found.tests[tier] = count(ran.checks)["passed"]
    found.fork += ran.loan.usage()
    found.notes += ran.loan.notes()
