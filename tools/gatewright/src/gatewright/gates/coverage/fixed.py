"""The floors that the configuration fixes for a path or a contract."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gatewright.core.config import coverage as config
from gatewright.core.errors import UsageError, suggest
from gatewright.core.files import matcher
from gatewright.gates.coverage.model import METRICS, Coverage, Figure, File, Metric, figures, label_of, line_of


class Fixed(NamedTuple):
    """One floor, with the coverage that it applies to."""

    target: str
    metric: Metric
    floor: float
    coverage: Coverage

    @property
    def figure(self) -> Figure:
        return figures(self.coverage.values())[self.metric]

    @property
    def id(self) -> str:
        return f"{self.target}:{self.metric}"


def resolve(settings: config.Coverage, coverage: Coverage) -> list[Fixed]:
    """A floor that matches nothing, or whose metric is not measured, is an error: it would guard nothing."""
    targets = [*_paths(settings, coverage), *_contracts(settings, coverage)]
    found = [
        Fixed(target, metric, floor, chosen)
        for target, floors, chosen in targets
        for metric in METRICS
        if (floor := getattr(floors, metric)) is not None
    ]
    for each in found:
        if not any(each.metric in file for file in each.coverage.values()):
            problem = f"[tool.gatewright.coverage] has a floor for the {each.metric} of `{each.target}`"
            raise UsageError(f"{problem}, which no tool counts.", "Remove that floor.")
    return found


_Target = tuple[str, config.FixedFloors, Coverage]


def _paths(settings: config.Coverage, coverage: Coverage) -> Iterator[_Target]:
    for pattern, floors in settings.paths.items():
        matches = matcher([pattern])
        if not (chosen := {path: file for path, file in coverage.items() if matches(path)}):
            problem = f"[tool.gatewright.coverage.paths] names `{pattern}`, which matches no measured file."
            raise UsageError(problem, suggest(pattern, coverage))
        yield pattern, floors, chosen


def _contracts(settings: config.Coverage, coverage: Coverage) -> Iterator[_Target]:
    """A bare name applies to each contract of that name separately."""
    solidity = [path for path in coverage if path.endswith(".sol")] if settings.contracts else []
    known = {(path, name): part for path in solidity for name, part in _by_contract(coverage[path]).items()}
    for wanted, floors in settings.contracts.items():
        if not (chosen := [(path, name) for path, name in known if wanted in (name, f"{path}:{name}")]):
            problem = f"[tool.gatewright.coverage.contracts] names `{wanted}`, which is no measured contract."
            raise UsageError(problem, suggest(wanted, {name for _, name in known}))
        yield from ((f"{path}:{name}", floors, {path: known[path, name]}) for path, name in chosen)


def _by_contract(file: File) -> dict[str, File]:
    """forge names a function `Contract.function`, and counts nothing outside of functions."""
    starts = sorted((line_of(point), label_of(point).partition(".")[0]) for point in file.get("functions", {}))
    contracts: dict[str, File] = defaultdict(lambda: {"lines": {}, "branches": {}, "functions": {}})
    for metric in ("lines", "branches", "functions"):
        for point, hits in file.get(metric, {}).items():
            if at := bisect_right(starts, line_of(point), key=lambda start: start[0]):
                contracts[starts[at - 1][1]][metric][point] = hits
    return contracts
