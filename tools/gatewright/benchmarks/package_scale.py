"""The package gate on a tarball of 20,000 files with 500 entry points, and on 100 packages that depend on a few."""

import io
import json
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support import Repo

from benchmarks.scale.meter import Cost, Growth, cost, growth

MODULES_IN_AN_ENTRY = 9
FORMATS = {"import": "m", "require": "c"}


def rows(folder: Path) -> Iterator[Growth]:
    yield from growth(one_tarball, folder, 20_000)
    yield from growth(many_packages, folder, 100)


def one_tarball(folder: Path, count: int) -> Iterator[Cost]:
    repo, entries = Repo.create(folder), count // (4 * (MODULES_IN_AN_ENTRY + 1))
    with tarfile.open(folder / "kit.tgz", "w:gz") as archive:
        for name, text in package("kit", entries).items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    yield cost(repo, "invoke package.gate --artifact kit.tgz", f"{count:,} files, {entries} entry points")


def many_packages(folder: Path, count: int) -> Iterator[Cost]:
    repo = Repo.create(folder).write({"package.json": {"private": True, "workspaces": ["packages/*"]}})
    for number in range(count):
        needs = {f"kit{each}": "1.0.0" for each in range(min(number, 3))}
        files = package(f"kit{number}", 1, dependencies=needs)
        repo.write({f"packages/kit{number}/{name}": text for name, text in files.items()})
    yield cost(repo.commit(), "invoke package.gate", f"{count} packages")


def package(name: str, entries: int, **manifest: Any) -> dict[str, str]:
    """Each entry point gathers a few modules, in both formats and with declarations."""
    files, exports = {}, {}
    for entry in (f"part{number}" for number in range(entries)):
        names = [f"value{number}" for number in range(MODULES_IN_AN_ENTRY)]
        exports[f"./{entry}"] = {way: f"./lib/{entry}/index.{kind}js" for way, kind in FORMATS.items()}
        for kind in FORMATS.values():
            gathered = "".join(f'export * from "./{each}.{kind}js";\n' for each in names)
            files |= {f"lib/{entry}/index.{kind}js": gathered, f"lib/{entry}/index.d.{kind}ts": gathered}
            files |= {f"lib/{entry}/{each}.d.{kind}ts": f"export declare const {each}: 1;\n" for each in names}
        files[f"lib/{entry}/index.cjs"] = "".join(f'exports.{n} = require("./{n}.cjs").{n};\n' for n in names)
        files |= {f"lib/{entry}/{each}.mjs": f"export const {each} = 1;\n" for each in names}
        files |= {f"lib/{entry}/{each}.cjs": f"exports.{each} = 1;\n" for each in names}
    return {**files, "package.json": json.dumps({"name": name, "version": "1.0.0", "exports": exports, **manifest})}
