"""Tells a person whose floor has failed where to add tests."""

from collections.abc import Iterable
from itertools import groupby, islice

from msgspec.structs import replace

from gatewright.engines.report import Check
from gatewright.gates.coverage.history import History
from gatewright.gates.coverage.model import Coverage, Metric, missed_lines

MOST_FILES = 30
MOST_RANGES = 40


def located(failure: Check, metric: Metric, coverage: Coverage, history: History) -> Check:
    """The failure with the uncovered lines among those changed, or else with the files that have most."""
    missed = {path: _missed(coverage, path, metric) for path in sorted(coverage)}
    changed = ((path, history.among_changed(path, lines)) for path, lines in missed.items())
    if found := dict(islice(((path, lines) for path, lines in changed if lines), MOST_FILES)):
        first = next(iter(found))
        listing = _listing(f"Uncovered {metric} on changed lines:", found)
        data = {"uncovered_changed": {path: ranges(lines) for path, lines in found.items()}}
        return replace(failure, file=first, line=min(found[first]), output=listing, data=data)
    worst = sorted((path for path in missed if missed[path]), key=lambda path: -len(missed[path]))[:5]
    heading = f"No changed line is uncovered, so tests or covered code may have gone. The most uncovered {metric}:"
    return replace(failure, output=_listing(heading, {path: missed[path] for path in worst}) if worst else "")


def ranges(lines: Iterable[int]) -> str:
    """Such as `3-5, 9`."""
    runs = [[line for _, line in run] for _, run in groupby(enumerate(sorted(lines)), lambda pair: pair[1] - pair[0])]
    shown = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:MOST_RANGES]]
    return ", ".join([*shown, *(["..."] if len(runs) > MOST_RANGES else [])])


def _missed(coverage: Coverage, path: str, metric: Metric) -> set[int]:
    # forge does not say where its statements are.
    return missed_lines(coverage[path], "lines" if metric == "statements" and path.endswith(".sol") else metric)


def _listing(heading: str, found: dict[str, set[int]]) -> str:
    return "\n".join([heading, *(f"{path}: {ranges(lines)}" for path, lines in found.items())])
