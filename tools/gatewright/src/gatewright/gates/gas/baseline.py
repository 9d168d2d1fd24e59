"""A package's gas baseline: forge's own files, and our record of how they were measured."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from gatewright.core import files
from gatewright.core.errors import GateFailed, UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.forge import Forge
from gatewright.gates import selection
from gatewright.gates.gas import snapshots, subjects
from gatewright.gates.gas.entry import Entry
from gatewright.gates.gas.settings import Settings
from gatewright.gates.gas.subjects import RECORD, SNAPSHOT
from gatewright.gates.tree import Tree

SCHEMA = 1


class Record(msgspec.Struct, frozen=True):
    """`taken_by` gives the test behind each named measurement, by group and name."""

    schema: int
    settings: Settings
    taken_by: dict[str, dict[str, str]] = {}


class Baseline(NamedTuple):
    """`missing` lists the files that the record vouches for and that are gone or empty."""

    entries: Sequence[Entry]
    settings: Settings | None = None
    missing: Sequence[str] = ()


def read(run: Run, package: Package, commit: str | None = None) -> Baseline:
    """From the working tree, or as it was at `commit`."""
    tree, folder = Tree(run.root, commit), groups_folder(run, package)
    record = tree.stored(package.path / RECORD, Record, SCHEMA)
    taken_by = record.taken_by if record else {}
    text = tree.text(package.path / SNAPSHOT) if run.config.gas.tests else None
    tests = snapshots.parse_tests(text or "", tree.name(package.path / SNAPSHOT))
    groups = {path.stem: snapshots.parse_group(tree.text(path) or "", tree.name(path)) for path in tree.json_in(folder)}
    named = [
        Entry("named", group, name, gas, taken_by=taken_by.get(group, {}).get(name, ""))
        for group, values in groups.items()
        for name, gas in values.items()
    ]
    missing = [folder / f"{group}.json" for group in taken_by if not groups.get(group)]
    if run.config.gas.tests and not tests and (record or text is not None):
        missing.insert(0, package.path / SNAPSHOT)
    return Baseline([*tests, *named], record.settings if record else None, [*map(tree.name, missing)])


def as_committed(run: Run, package: Package, commit: str) -> Baseline | None:
    """None if it cannot be read there, which must not fail the change that repairs it."""
    try:
        return read(run, package, commit)
    except UsageError:
        return None


def required(run: Run, package: Package, commit: str | None = None) -> Baseline:
    """Without its rows every test would count as new, and pass."""
    found = read(run, package, commit)
    remedy = "`invoke gas.update` and commit what it writes."
    vouched = commit or found.settings is not None or not found.entries
    if missing := found.missing or (() if vouched else _deleted(run, package)):
        raise GateFailed(f"The gas baseline {missing[0]} is missing or empty.", f"Restore it from git, or run {remedy}")
    if not found.entries and commit:
        raise GateFailed(
            f"{package.name} has no gas baseline at the merge base, {commit[:10]}.",
            "Commit one there, or choose another `--base`.",
        )
    if not found.entries:
        raise GateFailed(f"{package.name} has no gas baseline: no {SNAPSHOT} and no named snapshots.", f"Run {remedy}")
    return found


def _deleted(run: Run, package: Package) -> list[str]:
    """Without a record, only history says which files the baseline has."""
    here, base, folder = Tree(run.root), selection.merge_base(run), groups_folder(run, package)
    gone = []
    for commit in filter(None, dict.fromkeys([run.git.commit, base and base.commit])):
        then, snapshot = Tree(run.root, commit), package.path / SNAPSHOT
        gone += [snapshot] if run.config.gas.tests and not snapshot.exists() and then.text(snapshot) else []
        gone += [path for path in then.json_in(folder) if not path.exists()]
    return [*map(here.name, gone)]


def contents(run: Run, package: Package, baseline: Baseline) -> dict[Path, str | None]:
    """The text of each file of `baseline`; None for a group's file that is no longer part of it."""
    folder, groups = groups_folder(run, package), defaultdict(list)
    taken_by: dict[str, dict[str, str]] = defaultdict(dict)
    for each in (each for each in baseline.entries if each.kind == "named"):
        groups[_file_of(folder, each.owner)].append(each)
        if each.taken_by:
            taken_by[each.owner][each.name] = each.taken_by
    tests = snapshots.render_tests(each for each in baseline.entries if each.kind != "named")
    return {
        **dict.fromkeys(Tree(run.root).json_in(folder)),
        **{path: snapshots.render_group(entries) for path, entries in groups.items()},
        **({package.path / SNAPSHOT: tests} if run.config.gas.tests else {}),
        package.path / RECORD: files.pretty_json(Record(SCHEMA, baseline.settings or {}, dict(taken_by))),
    }


def groups_folder(run: Run, package: Package) -> Path:
    return package.path / str(Forge(subjects.measuring(run), package).config["snapshots"])


def _file_of(folder: Path, group: str) -> Path:
    if not group or "/" in group or "\0" in group:
        raise UsageError(f"The snapshot group `{group}` cannot be the name of a file.", "Rename it in its test.")
    return folder / f"{group}.json"
