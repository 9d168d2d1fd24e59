"""Runs the cases of `differential.run`, and shrinks what they find."""

import re
import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from gatewright.core.config.differential import MOST_CASES
from gatewright.core.errors import CouldNotRun, UsageError, suggest
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.engines.differential import crew
from gatewright.engines.differential.records import Lane, Order
from gatewright.engines.differential.schedule import Schedule, by_scene
from gatewright.engines.report import Check
from gatewright.gates.differential import subjects
from gatewright.gates.differential.report import Report
from gatewright.gates.verdict import Verdict

_INDEX = re.compile(r"[0-9]{1,18}")
_INPUT = r"[^=,:]+=-?[0-9]{1,200}"
_SPELLED = re.compile(rf"(.+):((?:{_INPUT}(?:,{_INPUT})*)?)")
_PROGRESS_SECONDS = 3


class Request(NamedTuple):
    """The command's own flags."""

    cases: int | None = None
    case: str | None = None
    operations: Sequence[str] = ()
    fork: str | None = None


def sweep(run: Run, request: Request) -> Verdict:
    settings, count = run.config.differential, _count(run, request)
    fork = subjects.fork_of(run, request.fork)
    with crew.hired(run, subjects.chosen(run), fork) as hands:
        schedule = Schedule(hands.prepare(count), list(settings.sdks), run.seed)
        lanes = subjects.lanes(run, schedule, request.operations)
        whole = schedule.first(count, lanes) if request.case is None else _replayed(request.case, schedule, lanes)
        if not (orders := schedule.share(whole, *run.options.shard) if run.options.shard else whole):
            return Verdict(outcome="skipped", reason=f"Shard {run.options.shard} has no case.")
        report = Report(run, schedule, hands.sdks, fork)
        try:
            _run_cases(hands, orders, report)
            if request.case is None:
                _follow_up(hands, schedule, lanes, report)
                report.hold_to_policy(lanes, whole)
        except CouldNotRun as error:
            report.trouble.append(Check.of_error("", "differential", error))
    is_whole = count >= settings.cases and not request.operations and request.case is None and fork == settings.fork
    return report.verdict(hands.loan, count, complete=is_whole)


def _count(run: Run, request: Request) -> int:
    if request.case is None:
        if request.cases is not None and not 1 <= request.cases <= MOST_CASES:
            raise UsageError(f"--cases got {request.cases}.", f"Give a number from 1 to {MOST_CASES:,}.")
        return request.cases or run.config.differential.cases
    if run.options.shard:
        raise UsageError("--case runs one case, and --shard a part of many.", "Drop --shard.")
    if not (_INDEX.fullmatch(request.case) or _SPELLED.fullmatch(request.case)):
        raise UsageError(f"--case got `{request.case}`.", "Give an index, such as 17, or MODE:INPUT=NUMBER,...")
    return 1


def _replayed(case: str, schedule: Schedule, lanes: Sequence[Lane]) -> list[Order]:
    if not (spelled := _SPELLED.fullmatch(case)):
        if (order := schedule.at(int(case))).lane not in lanes:
            raise UsageError(f"Case {case} is `{order.operation}` in {order.sdk}, which is not selected.")
        return [order]
    if len(operations := {operation for operation, _ in lanes}) > 1:
        raise UsageError("A case that is spelled out belongs to one operation.", "Name it with --op.")
    if spelled[1] not in (modes := schedule.outlines[operations.pop()].modes):
        raise UsageError(f"--case names the mode `{spelled[1]}`.", suggest(spelled[1], modes))
    inputs = {name: int(value) for name, value in re.findall(r"([^=,]+)=([^,]+)", spelled[2])}
    return [Order(operation, sdk, spelled[1], inputs=inputs) for operation, sdk in lanes]


def _run_cases(hands: crew.Crew, orders: Sequence[Order], report: Report) -> None:
    turn, shown = threading.Lock(), time.monotonic()

    def work(worker: crew.Worker, order: Order) -> None:
        nonlocal shown
        trial = worker.ask("trial", order)
        with turn:
            report.add(trial)
            if len(report.cases) == len(orders) or time.monotonic() - shown > _PROGRESS_SECONDS:
                shown = time.monotonic()
                log.info(
                    "%s of %s cases, %s failed", *(f"{n:,}" for n in (len(report.cases), len(orders), report.failed))
                )

    hands.spread(by_scene(orders), work)


def _follow_up(hands: crew.Crew, schedule: Schedule, lanes: Sequence[Lane], report: Report) -> None:
    for first in report.tally.firsts.values():
        if first.finding.kind:
            log.info("shrinking case %s", first.order.serial)
            report.shrunk[first.order.serial] = hands.worker(first.order.sdk).ask("shrunk", first)
    for order in schedule.examples(lanes):
        report.add_example(hands.worker(order.sdk).ask("trial", order))
