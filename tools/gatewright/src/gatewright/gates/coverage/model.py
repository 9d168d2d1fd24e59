"""Coverage as data: what can be hit in each file, and how often it was."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Literal, NamedTuple, get_args

Language = Literal["solidity", "typescript", "python"]
Metric = Literal["lines", "branches", "functions", "statements"]
METRICS: tuple[Metric, ...] = get_args(Metric)

# Hits by point. A point is `LINE` or `LINE:LABEL`; line 0 means that the tool does not say where it is.
Points = dict[str, int]
# A metric that the tool does not give is absent; one with nothing to count is empty.
File = dict[Metric, Points]
# By path in the repository.
Coverage = dict[str, File]


class Figure(NamedTuple):
    covered: int
    total: int

    @property
    def percent(self) -> Fraction:
        return Fraction(100 * self.covered, self.total) if self.total else Fraction(100)

    def meets(self, floor: float) -> bool:
        return self.percent >= Fraction(str(floor))

    def rounded_down(self, step: float) -> float:
        exact = Fraction(str(step))
        return 100.0 if self.covered == self.total else float(self.percent // exact * exact)

    def __str__(self) -> str:
        # Rounded down, so that a figure below its floor never prints as equal to it.
        return f"{self.rounded_down(0.01):.2f}%"


Figures = dict[Metric, Figure]


def line_of(point: str) -> int:
    return int(point.partition(":")[0])


def label_of(point: str) -> str:
    return point.partition(":")[2]


def figures(files: Iterable[File]) -> Figures:
    totals: Figures = {}
    for file in files:
        for metric, points in file.items():
            covered, total = totals.get(metric, (0, 0))
            totals[metric] = Figure(covered + sum(map(bool, points.values())), total + len(points))
    return {metric: totals[metric] for metric in METRICS if metric in totals}


def missed_lines(file: File, metric: Metric) -> set[int]:
    return {line_of(point) for point, hits in file.get(metric, {}).items() if not hits} - {0}


def merge(reports: Iterable[Coverage]) -> Coverage:
    """Add up hits point by point. The order of the reports, and how they were grouped, makes no difference."""
    merged: Coverage = {}
    for report in reports:
        for path, file in report.items():
            merged[path] = _both(merged[path], file) if path in merged else file
    return merged


def _both(one: File, other: File) -> File:
    # A tool may place the points of a file that it never loaded differently, which would count them twice.
    if _was_loaded(one) != _was_loaded(other):
        return one if _was_loaded(one) else other
    return {metric: _added(one.get(metric, {}), other.get(metric, {})) for metric in {**one, **other}}


def _was_loaded(file: File) -> bool:
    return any(any(points.values()) for points in file.values())


def _added(one: Points, other: Points) -> Points:
    return {**one, **{point: one.get(point, 0) + hits for point, hits in other.items()}}
