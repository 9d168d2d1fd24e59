"""A few fixed cases as one pytest test, on the chain of the test's tier."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing

from gatewright.core.errors import GatewrightError, UsageError
from gatewright.engines.chain.controls import Chain
from gatewright.engines.differential.records import Sdk
from gatewright.engines.differential.rig import Rig
from gatewright.engines.differential.schedule import Schedule, by_scene
from gatewright.engines.differential.tally import Tally, replay, stale, told


def check_subset(chain: Chain, sdk: str, *, cases: int = 30, seed: int = 1) -> None:
    """Fail the test unless `cases` cases of each operation agree, judged as by `invoke differential.run`.

    The run's seed is not used: on a fork, other cases would read state that the cache does not hold.
    """
    import pytest

    try:
        if not (prepared := chain.lease.ask("differential", sdk)):
            pytest.skip(f"The package {sdk} is gone.")
        with closing(Rig(chain.lease, [Sdk(*prepared)])) as rig:
            problems = list(_problems(rig, Sdk(*prepared), chain.fork, cases, seed))
    except GatewrightError as error:
        problems = [f"{error}\n{error.output}"]
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


def _problems(rig: Rig, sdk: Sdk, fork: str | None, cases: int, seed: int) -> Iterator[str]:
    schedule, tally = Schedule(rig.outlines(), [sdk.name], seed), Tally()
    if cases < 1 or not schedule.lanes:
        raise UsageError(f"There is no case to run for {sdk.name}.", "Check `cases`, and the operations' `sdks`.")
    orders = schedule.first(cases * len(schedule.lanes), schedule.lanes)
    for order in by_scene(orders):
        tally.add(rig.trial(order))
    for first in tally.firsts.values():
        simple = rig.shrunk(first) if first.finding.kind else first
        yield f"{first.order.operation}: {told(simple)}\n{simple.finding.output}  replay: {replay(simple, sdk, fork)}"
    for order in schedule.examples(schedule.lanes):
        if problem := stale(rig.trial(order), schedule.outlines[order.operation]):
            yield f"{order.operation}: {problem}"
    for (operation, _), problem in tally.shortfalls(schedule.lanes, schedule.outlines, orders, sdk.max_skipped_percent):
        yield f"{operation}: {problem}"
    for ((operation, _), what), count in tally.expected.items():
        print(f"{operation}: {count} expected, {what}")
