"""Which SDKs, operations and chain the flags choose."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gatewright.core.errors import UsageError, suggest
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.differential import sdks
from gatewright.engines.differential.records import Lane
from gatewright.engines.report import NotRun
from gatewright.engines.tier_rules import lane_of
from gatewright.gates import selection
from gatewright.gates.verdict import Skip, listing

if TYPE_CHECKING:
    from gatewright.engines.differential.schedule import Schedule


def foresee(run: Run) -> Skip | None:
    settings = run.config.differential
    if not settings.sdks:
        return Skip(f"The repository names no SDK in {sdks.TABLE}.", absent=True)
    if not _present(run):
        packages = listing([package.name for package in run.workspace.packages])
        return Skip(f"{sdks.TABLE} names {listing([*settings.sdks])}, and the packages are {packages}.", absent=True)
    if not chosen(run):
        return selection.of(run).nothing("differential operation", exists=True)
    if settings.fork:
        from gatewright.engines.fork import session

        if reason := session.unavailable(run):
            return Skip(reason)
    return None


def chosen(run: Run) -> list[Package]:
    """The operations' own package stands for every SDK, and so does a change to any contract."""
    picked, settings = selection.of(run), run.config.differential
    everything = run.workspace.owner_of(settings.operations) in picked.packages or (
        picked.impact and any("forge" in package.kinds for package in picked.packages)
    )
    return [
        package
        for package in _present(run)
        if everything or {package, run.workspace.owner_of(settings.sdks[package.name])} & {*picked.packages}
    ]


def left_out(run: Run, schedule: Schedule) -> Iterator[NotRun]:
    picked, offering = chosen(run), {sdk for _, sdk in schedule.lanes}
    yield from (
        NotRun(name, "its package is gone") for name in run.config.differential.sdks if not sdks.package_of(run, name)
    )
    yield from (NotRun(each.name, "no operation lists it in `sdks`") for each in picked if each.name not in offering)
    yield from selection.of(run).left_out(package for package in _present(run) if package not in picked)


def fork_of(run: Run, asked: str | None) -> str | None:
    """Reading an endpoint moves the run to the fork tier's lane."""
    if not (name := asked or run.config.differential.fork):
        return None
    if name not in run.config.fork:
        raise UsageError(f"There is no forked chain `{name}`.", suggest(name, run.config.fork))
    run.lane = lane_of("fork")
    return name


def lanes(run: Run, schedule: Schedule, operations: Sequence[str]) -> list[Lane]:
    wanted, names = [name.lower() for name in operations], {package.name for package in chosen(run)}
    for name in wanted:
        if name not in schedule.outlines:
            raise UsageError(f"--op names `{name}`, which is no operation.", suggest(name, schedule.outlines))
    found = [(name, sdk) for name, sdk in schedule.lanes if sdk in names and (not wanted or name in wanted)]
    if not found:
        raise UsageError(
            "No selected SDK has a selected operation.", "Check --op, --package and the operations' `sdks`."
        )
    return found


def _present(run: Run) -> list[Package]:
    return [package for name in run.config.differential.sdks if (package := sdks.package_of(run, name))]
