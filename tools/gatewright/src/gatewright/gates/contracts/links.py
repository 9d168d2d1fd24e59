"""Which contract's ABI goes to which file.

The package that holds the file says so in its own manifest, so the link moves, and goes, with that package.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.gates.contracts.names import Name

KEY = "gatewright-bindings"
SUFFIXES = (".json", ".ts", ".mts", ".cts")


class Link(NamedTuple):
    holder: Package
    path: Path
    name: Name


def of(run: Run, package: Package) -> list[Link]:
    return run.once(("bindings", package), lambda: list(_declared(package)))


def sources(run: Run, package: Package) -> set[Package]:
    """The Foundry packages whose ABIs `package` holds."""
    return {source for link in of(run, package) if (source := link.name.find_package(run))}


def _declared(package: Package) -> Iterator[Link]:
    tables = {
        "package.json": package.package_json.get(KEY, {}),
        "pyproject.toml": package.pyproject.get("tool", {}).get(KEY, {}),
    }
    for manifest, table in tables.items():
        where = package.from_root(manifest)
        try:
            entries = msgspec.convert(table, dict[str, str])
        except msgspec.ValidationError:
            raise UsageError(f"{where}: {KEY} is wrong.", "Map each file to `package:Contract`.") from None
        for file, contract in entries.items():
            name = Name(contract, f"{where}: `{file}` = `{contract}` in {KEY}")
            yield Link(package, _destination(package, file, name), name)


def _destination(package: Package, file: str, name: Name) -> Path:
    path = Path(os.path.normpath(package.path / file))
    if not path.is_relative_to(package.path):
        raise UsageError(f"{name.where} is outside its package.", "Declare it in the package that holds the file.")
    if path.suffix not in SUFFIXES:
        raise UsageError(f"{name.where} has an unknown format.", f"End the file's name in {', '.join(SUFFIXES)}.")
    return path
