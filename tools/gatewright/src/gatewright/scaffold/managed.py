"""The files that stay Gatewright's, the library and the workflows, compared with what a repository has."""

import json
import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import gatewright
from gatewright.core import files
from gatewright.scaffold import record
from gatewright.scaffold.gather import File
from gatewright.scaffold.record import Record, digest
from gatewright.scaffold.template import Template, rewritten

_BRANCHES = re.compile(r"(?<=branches: \[)main, [^\]]*")


@dataclass
class Difference:
    """Three kinds of file stay as the user left them.

    This version has nothing new for the `edited` ones, has another content for those `in_conflict`, and no longer
    has the `orphaned` ones.
    """

    record: Record
    write: dict[str, File] = field(default_factory=dict)
    remove: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    in_conflict: dict[str, File] = field(default_factory=dict)
    orphaned: list[str] = field(default_factory=list)

    @property
    def record_file(self) -> dict[str, File]:
        return {record.FILE: File(files.pretty_json(self.record).encode())}


def compare(root: Path, template: Template, before: Record | None = None) -> Difference:
    before = before or Record(version="0")
    renamed = {**_renames(root, template.github, before), **before.renamed}
    difference = Difference(Record(version=gatewright.__version__, renamed=renamed, branch=before.branch))
    wanted = {**template.library, **_github(template.github, difference.record)}
    for name, file in wanted.items():
        _place(difference, name, file, _digest_of(root / name), before.files.get(name))
    for name in sorted(before.files.keys() - wanted.keys()):
        if present := _digest_of(root / name):
            (difference.remove if present == before.files[name] else difference.orphaned).append(name)
    return difference


def _place(difference: Difference, name: str, file: File, present: str | None, recorded: str | None) -> None:
    new = difference.record.files[name] = digest(file.content)
    # A workflow that the user deleted stays deleted. The library cannot work with a file missing.
    if present == new or (present is None and recorded and name.startswith(".github/workflows/")):
        return
    if present in (None, recorded):
        difference.write[name] = file
    elif recorded == new:
        difference.edited.append(name)
    else:
        difference.in_conflict[name] = file
        # The old digest stays, so the conflict is named until it is settled, and a reverted file is replaced.
        difference.record.files[name] = recorded or new


def _digest_of(path: Path) -> str | None:
    if path.is_file():
        return digest(path.read_bytes())
    return "not a file" if os.path.lexists(path) else None


def _renames(root: Path, github: Mapping[str, File], before: Record) -> dict[str, str]:
    """Another name for each workflow, or folder of an action, whose own name the user has taken."""
    known = set(map(_unit, before.files))
    differing = {_unit(name) for name, file in github.items() if _digest_of(root / name) != digest(file.content)}
    taken = sorted(unit for unit in differing - known if os.path.lexists(root / unit))
    return {unit: f"{posixpath.dirname(unit)}/gatewright-{posixpath.basename(unit)}" for unit in taken}


def _unit(name: str) -> str:
    return "/".join(name.split("/")[:3])


def _github(github: Mapping[str, File], choices: Record) -> dict[str, File]:
    def with_branch(listed: re.Match[str]) -> str:
        known = choices.branch in (None, *listed[0].split(", "))
        return listed[0] if known else f"{listed[0]}, {json.dumps(choices.branch)}"

    def adapt(text: str) -> str:
        for old, new in choices.renamed.items():
            text = text.replace(old, new)
        return _BRANCHES.sub(with_branch, text)

    return {adapt(name): rewritten(file, adapt) for name, file in github.items()}
