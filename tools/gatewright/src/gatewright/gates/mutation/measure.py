"""Chooses the mutants that the flags ask for and the tests that they meet, and has them judged."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from gatewright.core.config.section import Tier
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines import loan
from gatewright.engines.mutation.mutant import Mutant, Outcome
from gatewright.engines.report import Check, ForkUse, NotRun
from gatewright.engines.runners.job import Job
from gatewright.engines.tier_rules import TIERS, Runner, as_tier
from gatewright.gates import jobs, selection
from gatewright.gates.mutation import changed, inventory
from gatewright.gates.mutation.inventory import Inventory
from gatewright.gates.mutation.register import Entry
from gatewright.gates.verdict import plural

if TYPE_CHECKING:
    from gatewright.engines.mutation.trials import Case


class Result(NamedTuple):
    """`untried` are the tiers that have tests for the mutant, and could not be run."""

    mutant: Mutant
    entry: Entry | None
    outcome: Outcome
    untried: frozenset[Tier] = frozenset()

    @property
    def is_unproven(self) -> bool:
        """Whether the tier that is recorded as catching it is one of those."""
        return self.outcome.fate == "survived" and bool(self.entry and self.entry.tier in self.untried)


class Measured(NamedTuple):
    results: list[Result]
    refused: list[Check]
    not_run: list[NotRun]
    fork: list[ForkUse]


def inventories(run: Run) -> list[Inventory]:
    """`--changed` narrows by mutant, not by package: another package's test may be the one that changed."""
    packages = selection.of(run.within(run.stage, changed=False)).packages
    return [inventory.of(run, package) for package in packages if inventory.is_concerned(run, package)]


def chosen(run: Run, found: Inventory) -> list[Mutant]:
    flags = selection.of(run.within(run.stage, changed=False))
    mutants = [each for each in found.mutants if flags.in_paths(each.source.path) and flags.in_shard(each.id)]
    return list(filter(changed.affected(run, found), mutants)) if run.options.changed and mutants else mutants


def measure(run: Run) -> Measured:
    from gatewright.engines.mutation import trials
    from gatewright.gates import built

    found = inventories(run)
    entries = {mutant: each.entries.get(mutant.id) for each in found for mutant in chosen(run, each)}
    ladders = {mutant: _ladder(run, mutant.source.package, mutant.source.runner) for mutant in entries}
    no_fork = _why_no_fork(run) if any(job.tier == "fork" for each in ladders.values() for job in each) else None
    untried: frozenset[Tier] = frozenset(["fork"] if no_fork else [])
    log.info("%s, %d at a time", plural(len(entries), "mutant"), run.jobs)
    cases = [_case(each, [job for job in ladders[each] if job.tier not in untried], entries[each]) for each in entries]
    outcomes, fork = trials.measure(run, cases, built.for_job)
    results = [Result(mutant, entry, outcomes[mutant], untried) for mutant, entry in entries.items()]
    refused = [check for each in found for check in each.refused]
    return Measured(results, refused, [*_left_out(run), *([NotRun("fork", no_fork)] if no_fork else [])], fork)


def _case(mutant: Mutant, ladder: Sequence[Job], entry: Entry | None) -> Case:
    from gatewright.engines.mutation.trials import Case

    if not entry:
        return Case(mutant, tuple(ladder))
    slow, breaks = (entry.status, entry.tier) != ("caught", "unit"), entry.status in ("timeout", "invalid")
    return Case(mutant, tuple(ladder), entry.killer(mutant.source.package), slow, breaks)


def _ladder(run: Run, package: Package, runner: Runner) -> list[Job]:
    """The jobs that can meet a mutant, cheapest tier first. Off a chain, another language's tests cannot."""

    def plan() -> list[Job]:
        settings = run.config.mutation
        tiers = [tier for tier in TIERS if tier in settings.tiers]
        names = dict.fromkeys((package.name, *settings.tested_by.get(package.name, ())))
        planned = [job for tier in tiers for name in names for job in _all_jobs(run, name, tier)]
        return [
            job for job in planned if job.runner == runner or job.package is not package or job.tier in loan.FOR_TIER
        ]

    return run.once(("ladder", package, runner), plan)


def _all_jobs(run: Run, package: str, tier: Tier) -> list[Job]:
    """The flags choose mutants; each mutant meets every test."""
    unfiltered = {"path": (), "owner": (), "area": (), "changed": False, "shard": None}
    return jobs.plan(as_tier(run, tier, package=(package,), **unfiltered), tier)


def _why_no_fork(run: Run) -> str | None:
    from gatewright.engines.fork import session

    return session.unavailable(as_tier(run, "fork"))


def _left_out(run: Run) -> list[NotRun]:
    return selection.of(run.within(run.stage, changed=False)).left_out(inventory.concerned(run))
