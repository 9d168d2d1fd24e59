"""Whether a full set of shards, none of which failed, adds up to the run that was planned."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gatewright.core.config.section import Tier
from gatewright.core.errors import GateFailed
from gatewright.engines.catalogue import catalogue
from gatewright.gates import jobs
from gatewright.gates.plan import Step
from gatewright.gates.receipts import Receipt
from gatewright.gates.verdict import listing


def require_cover(whole: Step, shards: Sequence[tuple[Step, Receipt]]) -> None:
    ran = [receipt for _, receipt in shards if receipt.outcome == "passed"]
    if len(seeds := sorted({receipt.seed for receipt in ran})) > 1:
        raise GateFailed(f"The shards ran with different seeds: {listing([*map(str, seeds)])}.")
    if not (tier := whole.stage.tier) or tier != whole.stage.name:
        return
    problems = {
        "No shard accounts for": [path for step, receipt in shards for path in _unaccounted(step, tier, receipt)],
        "More than one shard ran": _overlap(ran),
        "Every test was skipped in": list(_all_skipped(whole, tier, ran)),
    }
    for problem, names in problems.items():
        if names:
            raise GateFailed(f"{problem} {listing(names)}.")


def _unaccounted(shard: Step, tier: Tier, receipt: Receipt) -> Iterator[str]:
    """A receipt names each of its files in a test, or as one in which the runner found none."""
    named = {*(check.file for check in receipt.checks), *(each.id for each in receipt.not_run)}
    for job in jobs.plan(shard.run, tier):
        certain = {file.path for file in catalogue(shard.run, job.package).files if file.certain}
        paths = (job.package.from_root(file) for file in job.files if file in certain)
        yield from (path for path in paths if path not in named)


def _overlap(ran: Sequence[Receipt]) -> list[str]:
    runs = Counter(test for receipt in ran for test in {f"{check.package}:{check.id}" for check in receipt.checks})
    return sorted(test for test, times in runs.items() if times > 1)


def _all_skipped(whole: Step, tier: Tier, ran: Sequence[Receipt]) -> Iterator[str]:
    """An unsharded run fails on this. A shard cannot, since it may hold only the skipped files."""
    passed = {(each.package, each.file) for receipt in ran for each in receipt.checks if each.outcome == "passed"}
    planned = {
        job: {(job.package.name, job.package.from_root(file)) for file in job.files}
        for job in jobs.plan(whole.run, tier)
    }
    # Inherited tests and doctests are reported in files that no job lists.
    elsewhere = {package for package, _ in passed.difference(*planned.values())}
    for job, files in planned.items():
        if not files & passed and job.package.name not in elsewhere:
            yield f"{job.package.name} ({job.runner})"
