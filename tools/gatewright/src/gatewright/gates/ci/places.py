"""The lines of the repository that a failure points at."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from gatewright.core.run import Run
from gatewright.engines.report import Check

# `a.py:3` for most tools, `a.ts(3,5)` for tsc.
_MENTION = re.compile(r"(?<![\w./@+-])([\w./@+-]{1,300})[:(]([1-9][0-9]{0,8})")
_LINES_READ = 400


class Place(NamedTuple):
    """`text` is what the tool says there. Without `file`, the failure is nowhere in particular."""

    file: str
    line: int | None
    text: str


def of(run: Run, check: Check) -> list[Place]:
    """A test knows where it is declared, and its output where it failed. A linter's output names many places."""
    mentioned = list(dict.fromkeys(_mentioned(run, check)))
    if not check.file:
        return mentioned or [Place("", None, check.output)]
    line = next((place.line for place in mentioned if place.file == check.file), check.line)
    return [Place(check.file, line, check.output)]


def _mentioned(run: Run, check: Check) -> Iterator[Place]:
    known = run.once("set of files", lambda: frozenset(run.workspace.files))
    homes = [*(package.folder for package in run.workspace.packages if package.name == check.package), ""]
    lines = check.output.replace(f"{run.root}/", "/").splitlines()[:_LINES_READ]
    for index, text in enumerate(lines):
        for name, line in _MENTION.findall(text):
            paths = (posixpath.normpath(posixpath.join(home, name)).removeprefix("/") for home in homes)
            if file := next((path for path in paths if path in known), None):
                # ruff, solc and forge put the message on the line above their arrow.
                said = lines[index - 1] if index and not re.match(r"\s*[\w./]", text) else text
                yield Place(file, int(line), said.strip())
