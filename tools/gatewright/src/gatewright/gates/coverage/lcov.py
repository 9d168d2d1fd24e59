"""Reads the lcov dialects of forge, vitest and coverage.py, and writes the one that every reader takes."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from gatewright.core.errors import CouldNotRun
from gatewright.gates.coverage.model import Coverage, File, Points, label_of, line_of, merge

_DECLARATION = re.compile(r"(\d+),(?:\d+,)?(.*)")


def parse(text: str, source: str) -> Coverage:
    """By the paths as the tool wrote them. `source` names the tool in errors."""
    *records, rest = re.split(r"^end_of_record\s*$", text, flags=re.MULTILINE)
    with suppress(ValueError, KeyError):
        if not rest.strip():
            return merge(_Record(record).read() for record in records)
    raise CouldNotRun(f"The lcov report of {source} is cut short or malformed.", "Check free space and run again.")


class _Record:
    def __init__(self, text: str) -> None:
        self._rows = [row.partition(":") for row in text.split("\n")]
        self._file: File = {"lines": {}, "branches": {}, "functions": {}}
        # FNDA repeats only the name, which two functions can share; they are then told apart by their order.
        self._declared: dict[str, list[str]] = {}
        self._starts: dict[str, int] = {}

    def read(self) -> Coverage:
        (path,) = (value for key, _, value in self._rows if key == "SF")
        for key, _, value in self._rows:
            self._row(key, value)
        return {path: self._file}

    def _row(self, key: str, value: str) -> None:
        first, _, rest = value.partition(",")
        if key == "DA":
            _add(self._file["lines"], str(int(first)), rest.partition(",")[0])
        elif key == "BRDA":
            label, _, hits = rest.rpartition(",")
            _add(self._file["branches"], f"{int(first)}:{label}", hits)
        elif key == "FN" and (found := _DECLARATION.fullmatch(value)):
            self._declared.setdefault(found[2], []).append(point := f"{int(first)}:{found[2]}")
            _add(self._file["functions"], point, "0")
        elif key == "FNDA":
            points = self._declared[rest]
            _add(self._file["functions"], points.pop(0) if len(points) > 1 else points[0], first)
        elif key == "FNL":
            self._starts[first] = int(rest.partition(",")[0])
        elif key == "FNA":
            hits, _, name = rest.partition(",")
            _add(self._file["functions"], f"{self._starts[first]}:{name}", hits)


def _add(points: Points, point: str, hits: str) -> None:
    points[point] = points.get(point, 0) + (0 if hits == "-" else max(0, int(hits)))


def render(coverage: Coverage) -> str:
    return "".join(f"{row}\n" for path in sorted(coverage) for row in _rows(path, coverage[path]))


def _rows(path: str, file: File) -> Iterator[str]:
    lines, branches, functions = (_in_order(file.get(each, {})) for each in ("lines", "branches", "functions"))
    yield from ("TN:", f"SF:{path}")
    names = _distinct_names(functions)
    yield from (f"FN:{line_of(point)},{names[point]}" for point in functions)
    yield from (f"FNDA:{hits},{names[point]}" for point, hits in functions.items())
    yield from _totals("FN", functions)
    on_line = Counter[int]()
    for point, hits in branches.items():
        yield f"BRDA:{(line := line_of(point))},0,{on_line[line]},{hits}"
        on_line[line] += 1
    yield from _totals("BR", branches)
    yield from (f"DA:{line},{hits}" for line, hits in lines.items())
    yield from (*_totals("L", lines), "end_of_record")


def _in_order(points: Points) -> Points:
    return {point: points[point] for point in sorted(points, key=lambda point: (line_of(point), point))}


def _distinct_names(functions: Points) -> dict[str, str]:
    names = {point: " ".join(label_of(point).split()) for point in functions}
    uses = Counter(names.values())
    return {point: name if uses[name] == 1 else f"{name}@{line_of(point)}" for point, name in names.items()}


def _totals(prefix: str, points: Points) -> tuple[str, str]:
    return f"{prefix}F:{len(points)}", f"{prefix}H:{sum(map(bool, points.values()))}"
