"""How the repository runs its tools today: the text of its workflows, make files and scripts."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gatewright.core.files import matcher
from gatewright.core.run import Run
from gatewright.core.workspace import Package

_RECIPES = (
    *("/.github/workflows/", "/.github/actions/", "/.gitlab-ci.yml", "/.circleci/*.yml", "Taskfile.y*ml"),
    *("Makefile", "makefile", "[Jj]ustfile", "*.sh", "package.json"),
    *(".tool-versions", "mise.toml", ".mise.toml", ".foundry-version", ".foundryrc"),
)
_MOST_BYTES = 2**22


class Line(NamedTuple):
    file: str
    text: str


def source(path: Path) -> str:
    """Detection passes over what it cannot read: the gate that needs the file will say why."""
    readable = path.is_file() and path.stat().st_size <= _MOST_BYTES
    return path.read_text("utf-8-sig", errors="replace") if readable else ""


class Habits:
    def __init__(self, run: Run) -> None:
        self._run = run

    @cached_property
    def texts(self) -> dict[str, str]:
        """Without comment lines, and with continued lines joined."""
        names = filter(matcher(_RECIPES), self._run.workspace.files)
        return {name: re.sub(r"(?m)^[ \t]*#.*|\\\n", "", source(self._run.root / name)) for name in names}

    def lines(self, pattern: str, package: Package) -> Iterator[Line]:
        """The matching lines that are about a Foundry project: its own, and the root's if they name it or no other."""
        workspace = self._run.workspace
        alone = workspace.of_kind("forge") == [package]
        for name, text in self.texts.items():
            owner = workspace.owner_of(name)
            if owner == package or (not owner.folder and (alone or package.folder in text)):
                yield from (Line(name, line) for line in text.splitlines() if re.search(pattern, line))
