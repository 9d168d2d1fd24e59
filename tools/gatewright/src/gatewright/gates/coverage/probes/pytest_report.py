"""A script for a package's own Python: turns coverage.py's data files into an lcov report on the given files.

It runs at the repository's root, reads its orders from standard input, and imports only coverage.py.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import coverage

Arcs = list[tuple[int, int]]


def measured(folder: Path) -> Iterator[tuple[Path, Arcs]]:
    for path in folder.glob("data.*"):
        if not path.name.endswith("-journal"):
            data = coverage.CoverageData(str(path))
            data.read()
            yield from ((Path(file), data.arcs(file) or []) for file in data.measured_files())


class Origins:
    """Finds the source file that a measured one is, or is an installed copy of."""

    def __init__(self, import_paths: dict[str, str]) -> None:
        self.sources = {Path(path).resolve(): path for path in import_paths}
        self.unmatched: set[str] = set()
        self._by_import_path = defaultdict(list)
        for path, import_path in import_paths.items():
            self._by_import_path[import_path].append(path)

    def of(self, file: Path) -> Path | None:
        if file in self.sources:
            return file
        candidates = self._by_import_path.get(file.as_posix().rpartition("/site-packages/")[2], [])
        for path in candidates:
            # The line numbers of a stale copy would credit the wrong code.
            with suppress(FileNotFoundError):
                if file.read_bytes() == Path(path).read_bytes():
                    return Path(path).resolve()
        self.unmatched.update(candidates)
        return None


def main() -> None:
    orders = json.load(sys.stdin)
    origins, report = Origins(orders["files"]), Path(orders["report"])
    arcs: dict[str, set[tuple[int, int]]] = {str(source): set() for source in origins.sources}
    for file, taken in measured(Path(orders["data"])):
        if taken and (source := origins.of(file)):
            arcs[str(source)].update(taken)
    session = coverage.Coverage(data_file=None, config_file=False, branch=True)
    session.get_data().add_arcs(arcs)
    report.touch()
    with suppress(coverage.exceptions.NoDataError):  # no file could be parsed
        session.lcov_report(list(arcs), outfile=str(report), ignore_errors=True)
    json.dump({"version": coverage.__version__, "unmatched": sorted(origins.unmatched)}, sys.stdout)


if __name__ == "__main__":
    main()
