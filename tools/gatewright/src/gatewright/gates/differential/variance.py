"""`gas.variance`: how far the gas that a transaction needs moves between its estimate and its block."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any

from gatewright.core.errors import UsageError
from gatewright.core.options import whole_number
from gatewright.core.run import Run
from gatewright.engines.differential import crew
from gatewright.engines.differential.records import GasSample, Order, Trial
from gatewright.engines.differential.schedule import Schedule, by_scene
from gatewright.engines.differential.tally import told
from gatewright.engines.report import Check
from gatewright.gates.differential import subjects
from gatewright.gates.verdict import Table, Verdict

_MOST_AMOUNTS, _MOST_DELAY = 10_000, 2**32
# Two tables, since one does not fit 80 columns.
_TABLES = {
    "Estimate against gas used": ("estimate", "used"),
    "Margin": ("samples", "used / estimate", "margin", "SDK short"),
}

Measured = tuple[Trial, list[GasSample]]


def variance(
    run: Run, operations: Sequence[str], amounts: int, delays: str, margin: int | None, fork: str | None
) -> Verdict:
    waits = _waits(delays)
    if not 1 <= amounts <= _MOST_AMOUNTS:
        raise UsageError(f"--amounts got {amounts}.", f"Give a number from 1 to {_MOST_AMOUNTS:,}.")
    if run.options.shard:
        raise UsageError("gas.variance has no shards.", "Choose a part with --op or --package.")
    measured: list[Measured] = []

    def work(worker: crew.Worker, order: Order) -> None:
        measured.append(worker.ask("gas", order, waits))

    with crew.hired(run, subjects.chosen(run), subjects.fork_of(run, fork)) as hands:
        schedule = Schedule(hands.prepare(amounts * len(waits)), list(run.config.differential.sdks), run.seed)
        orders = [
            Order(operation, sdk, next(iter(schedule.outlines[operation].modes)), run.seed, number)
            for operation, sdk in subjects.lanes(run, schedule, operations)
            for number in range(amounts)
        ]
        hands.spread(by_scene(orders), work)
    measured.sort(key=lambda each: (each[0].order.lane, each[0].order.number))
    rows = list(_spreads(measured))
    return Verdict.of(
        hands.loan.with_faults([*_checks(measured, margin), *_unmeasured(measured, rows)]),
        noun="sample",
        tables=_tables(rows),
        notes=[*_margins(rows), *hands.loan.notes()],
        not_run=list(subjects.left_out(run, schedule)),
        fork=hands.loan.usage(),
        details={"spread": rows},
        complete=not operations,
    )


def margin_of(sample: GasSample) -> float:
    """The percentage on top of the estimate that would have sufficed, rounded up to a hundredth."""
    return max(0, ceil(((sample.needed or 0) - sample.estimate) * 10_000 / sample.estimate)) / 100


def _waits(text: str) -> list[int]:
    waits = sorted({whole_number("delays", each.strip()) or 0 for each in text.split(",")})
    if waits[-1] > _MOST_DELAY:
        raise UsageError(f"--delays got {waits[-1]}.", "Give seconds, at most 2^32.")
    return waits


def _checks(measured: Sequence[Measured], most: int | None) -> Iterator[Check]:
    for trial, samples in measured:
        sdk, name = trial.order.sdk, f"{trial.order.operation} #{trial.order.number}"
        if not samples:
            skipped = trial.finding.status == "skipped"
            yield Check(sdk, name, "skipped" if skipped else "failed", told(trial), output=trial.finding.output)
        for each in samples:
            id, data = f"{name} after {each.delay} s", {"case": trial.spelled, **each._asdict()}
            if each.needed is None:
                yield Check(sdk, id, "skipped", "By then the chain refuses it.", data=data)
            elif most is not None and margin_of(each) > most:
                reason = f"{trial.spelled} needs {each.needed:,} gas, {margin_of(each):g}% over its estimate."
                yield Check(sdk, id, "failed", f"{reason} --margin allows {most}%.", data=data)
            else:
                yield Check(sdk, id, "passed", data=data)


def _unmeasured(measured: Sequence[Measured], rows: Sequence[dict[str, Any]]) -> Iterator[Check]:
    """One operation's figures must not stand for another's."""
    firsts = {trial.order.lane: trial for trial, _ in reversed(measured)}
    for operation, sdk in sorted(firsts.keys() - {(row["operation"], row["sdk"]) for row in rows}):
        why = firsts[operation, sdk].finding.detail or "After every delay the chain refuses it."
        yield Check(sdk, operation, "failed", f"No sample was mined. {why}")


def _spreads(measured: Sequence[Measured]) -> Iterator[dict[str, Any]]:
    groups = defaultdict(list)
    for trial, samples in measured:
        for each in samples:
            if each.used:
                groups[*trial.order.lane, each.delay].append(each)
    for (operation, sdk, delay), samples in sorted(groups.items()):
        figures: dict[str, list[float]] = {
            "estimate": [each.estimate for each in samples],
            "used": [each.used or 0 for each in samples],
            "ratio": [round((each.used or 0) / each.estimate, 4) for each in samples],
        }
        yield {
            "operation": operation,
            "sdk": sdk,
            "delay": delay,
            "samples": len(samples),
            **{name: [min(values), max(values)] for name, values in figures.items()},
            "margin_percent": max(map(margin_of, samples)),
            "sdk_limit_too_low": sum(each.limit < (each.needed or 0) for each in samples),
        }


def _tables(rows: Sequence[dict[str, Any]]) -> list[Table]:
    cells = list(map(_cells, rows))
    return [
        Table(title, columns, [[row[column] for column in columns] for row in cells])
        for title, own in _TABLES.items()
        for columns in [("operation", "sdk", "delay", *own)]
    ]


def _cells(row: dict[str, Any]) -> dict[str, str]:
    def span(name: str, form: str) -> str:
        return " to ".join(dict.fromkeys(format(each, form) for each in row[name]))

    return {
        **{name: str(row[name]) for name in ("operation", "sdk", "samples")},
        "delay": f"{row['delay']} s",
        "estimate": span("estimate", ","),
        "used": span("used", ","),
        "used / estimate": span("ratio", ".1%"),
        "margin": f"{row['margin_percent']:.2f}%",
        "SDK short": str(row["sdk_limit_too_low"]),
    }


def _margins(rows: Sequence[dict[str, Any]]) -> Iterator[str]:
    for operation in dict.fromkeys(row["operation"] for row in rows):
        most = max(row["margin_percent"] for row in rows if row["operation"] == operation)
        yield f"{operation}: a margin of {most:g}% over the estimate would have sufficed."
