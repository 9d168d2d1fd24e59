"""The Markdown pages that declare facts. Only what lies between two markers is ever changed."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from gatewright.core import files
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.gates.patterns import MARKDOWN

VERSION = 1
END = "<!-- /fork.facts -->"
_MARKER = re.compile(r"[\s>*+-]*<!--\s*(/?)fork\.facts\b")
_OPENING = re.compile(r"<!--\s*fork\.facts(?:/([0-9]{1,9}))?(?:\s+([A-Za-z0-9][\w.-]*))?")


class Region(NamedTuple):
    """A declaration, which starts at `line`, and `held`: the indexes of the lines from its end to the end marker."""

    file: str
    line: int
    chain: str | None
    declaration: str
    held: range

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Page:
    def __init__(self, root: Path, file: str) -> None:
        self.file, self.path = file, root / file
        self.saved = self.path.read_bytes()
        text = files.read_text(self.path)
        self._lines = text.split("\n")
        self.regions = list(self._regions(_code_lines(text)))

    def holds(self, region: Region) -> list[str]:
        return [line.rstrip() for line in self._lines[region.held.start : region.held.stop]]

    def filled(self, contents: Mapping[Region, list[str]]) -> bytes:
        """The saved bytes with new lines in these regions, which end as the marker before them does."""
        lines = self.saved.splitlines(keepends=True)
        for region in reversed([each for each in self.regions if each in contents]):
            before = lines[region.held.start - 1]
            ending = before[len(before.rstrip(b"\r\n")) :]
            lines[region.held.start : region.held.stop] = [line.encode() + ending for line in contents[region]]
        return b"".join(lines)

    def _regions(self, code: set[int]) -> Iterator[Region]:
        markers = iter([i for i, line in enumerate(self._lines) if i not in code and _MARKER.match(line)])
        for start in markers:
            if self._is_end(start):
                raise self._error(start, "this marker ends facts that never began.", "Remove it.")
            end = next(markers, None)
            if end is None or not self._is_end(end):
                raise self._error(start, "these facts have no end.", f"Add the line `{END}` after them.")
            yield self._region(start, end)

    def _region(self, start: int, end: int) -> Region:
        if not (opening := _OPENING.fullmatch(self._lines[start].rstrip())):
            remedy = f"Write `<!-- fork.facts/{VERSION} CHAIN` alone on a line, outside any list or quote."
            raise self._error(start, "this marker cannot be read.", remedy)
        if int(opening[1] or VERSION) > VERSION:
            problem = f"these facts have version {opening[1]}; this Gatewright reads up to {VERSION}."
            raise self._error(start, problem, "Upgrade with `gatewright upgrade .`.")
        close = next(index for index in range(start + 1, end + 1) if "-->" in self._lines[index] or index == end)
        if self._lines[close].strip() != "-->":
            raise self._error(start, "this declaration does not end well.", "Give `-->` a line of its own, once.")
        declaration = "\n".join(self._lines[start + 1 : close])
        return Region(self.file, start + 1, opening[2], declaration, range(close + 1, end))

    def _is_end(self, index: int) -> bool:
        return bool((marker := _MARKER.match(self._lines[index])) and marker[1])

    def _error(self, index: int, problem: str, remedy: str) -> UsageError:
        return UsageError(f"{self.file}:{index + 1}: {problem}", remedy)


def find(run: Run) -> list[Page]:
    """The pages that have a marker. A link is left to the file that it leads to."""
    names = [file for file in run.workspace.files if file.lower().endswith(MARKDOWN)]
    pages = (Page(run.root, name) for name in sorted(names) if _may_declare(run.root / name))
    return [page for page in pages if page.regions]


def _may_declare(path: Path) -> bool:
    # Without its NULs a UTF-16 page matches too, and is then refused instead of overlooked.
    return path.is_file() and not path.is_symlink() and b"fork.facts" in path.read_bytes().replace(b"\0", b"")


def _code_lines(text: str) -> set[int]:
    """A marker in a code block is an example."""
    blocks = MarkdownIt("commonmark").disable("inline").parse(text)
    return {line for each in blocks if each.type in ("fence", "code_block") and each.map for line in range(*each.map)}
