"""`nox -s bench [-- AREA...]`: prints the speed tables as Markdown. An area's name also stands for its parts."""

import os
import platform
import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from importlib import import_module
from itertools import groupby
from pathlib import Path
from pkgutil import walk_packages
from types import ModuleType
from typing import Any


def chosen(wanted: list[str]) -> list[ModuleType]:
    names = (each.name for each in walk_packages([str(Path(__file__).parent)], "benchmarks."))
    modules = (import_module(name) for name in names if name != "benchmarks.__main__")
    areas = {module.__name__.partition(".")[2]: module for module in modules if hasattr(module, "rows")}
    parts = {
        name: [areas[area] for area in areas if name in (area, area.partition(".")[0])] for name in wanted or areas
    }
    if unknown := [name for name, found in parts.items() if not found]:
        sys.exit(f"Unknown area: {', '.join(unknown)}. Known: {', '.join(areas)}.")
    return [module for found in parts.values() for module in found]


def rows(modules: list[ModuleType]) -> Iterator[Any]:
    for module in modules:
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w") as chatter, redirect_stdout(chatter):
            yield from module.rows(Path(folder))


def main(wanted: list[str]) -> None:
    modules, out = chosen(wanted), sys.stdout
    print(f"{platform.platform()}, {os.cpu_count()} cores")
    for header, table in groupby(rows(modules), lambda row: row.HEADER):
        print(f"\n{header}", file=out)
        for row in table:
            print(row.line, file=out, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
