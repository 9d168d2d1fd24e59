"""The figures as a table for people, and as details for the receipt."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gatewright.core.run import Run
from gatewright.engines.report import Check
from gatewright.gates.coverage.fixed import Fixed
from gatewright.gates.coverage.model import Figure, Metric
from gatewright.gates.coverage.ratchet import Standing, floor_in
from gatewright.gates.coverage.scope import Scope, Source
from gatewright.gates.verdict import Table, plural

_WORST_FIRST = ("failed", "skipped", "", "passed")


class Row(NamedTuple):
    """`subject` is a language, or the target of a fixed floor. `before` is the floor to compare `floor` with."""

    package: str
    subject: str
    metric: Metric
    figure: Figure
    floor: float | None
    before: float | None = None

    @property
    def id(self) -> str:
        return f"{self.subject}:{self.metric}"


def rows(standings: Sequence[Standing], fixed: Sequence[Fixed]) -> list[Row]:
    ratcheted = [
        Row(each.package, *row, floor_in(each.working, *row[:2]), floor_in(each.base, *row[:2]))
        for each in standings
        for row in each.rows
        if row[2].total
    ]
    return [*ratcheted, *(Row("", each.target, each.metric, each.figure, each.floor) for each in fixed)]


def table(found: Sequence[Row], checks: Sequence[Check], before: str) -> Table:
    """`before` heads the column of earlier floors, which appears only if one of them differs."""
    outcomes = {(check.package, check.id): check.outcome for check in checks}
    moved = any(row.before not in (None, row.floor) for row in found)
    cells = [
        [
            *(row.package, row.subject, row.metric, f"{row.figure.covered:,}/{row.figure.total:,}", str(row.figure)),
            *map(_percent, (row.floor, row.before) if moved else (row.floor,)),
            outcomes.get((row.package, row.id), ""),
        ]
        for row in found
    ]
    columns = ["package", "code", "metric", "covered", "measured", "floor", *([before] if moved else []), "outcome"]
    return Table("Coverage", columns, sorted(cells, key=lambda row: _WORST_FIRST.index(row[-1])))


def details(found: Sequence[Row]) -> list[dict[str, Any]]:
    return [
        {
            "package": row.package,
            "code": row.subject,
            "metric": row.metric,
            **row.figure._asdict(),
            "percent": row.figure.rounded_down(0.01),
            "floor": row.floor,
            "base_floor": row.before,
        }
        for row in found
    ]


def scope_table(run: Run, scope: Scope) -> Table:
    left_out: dict[str, Counter[str]] = defaultdict(Counter)
    for path, why in scope.left_out.items():
        left_out[run.workspace.owner_of(path).name][why] += 1
    cells = [
        [package.name, _where(list(scope.of(package).values())), _counted(left_out[package.name])]
        for package in run.workspace.packages
        if scope.of(package) or package.name in left_out
    ]
    return Table("Scope", ("package", "counted", "left out"), cells)


def reasons(standings: Sequence[Standing]) -> Iterator[str]:
    """What a reviewer must see: each reason that the change has recorded."""
    for each in standings:
        for entry in each.new_reasons:
            yield f"{each.package}: accepted ({'; '.join(entry.changes[:5])}), because: {entry.reason}"


def _where(sources: Sequence[Source]) -> str:
    tops = sorted({"".join(source.file.partition("/")[:2]) for source in sources})
    shown = ", ".join([*tops[:4], *(["..."] if len(tops) > 4 else [])])
    return f"{plural(len(sources), 'file')} ({shown})" if sources else "nothing"


def _counted(reasons: Counter[str]) -> str:
    return ", ".join(f"{why}: {number:,}" for why, number in sorted(reasons.items()))


def _percent(floor: float | None) -> str:
    return "-" if floor is None else f"{floor:g}%"
