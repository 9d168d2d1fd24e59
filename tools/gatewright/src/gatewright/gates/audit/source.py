"""A file as the audits see it: its text and, if it is code, its syntax tree."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from gatewright.core.files import MAX_BYTES
from gatewright.gates.patterns import MARKDOWN

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    from gatewright.gates.audit.roles import Role

Language = Literal["solidity", "typescript", "python"]

MAX_PARSED_BYTES = 16 * 2**20
_LONGEST_EXCERPT = 2000
_LONGEST_DENSE_LINE = 200_000
_GRAMMARS = {
    ".sol": "solidity",
    ".py": "python",
    ".pyi": "python",
    ".tsx": "tsx",
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), "javascript"),
}
_STRINGS: dict[Language, tuple[str, ...]] = {
    "solidity": ("string", "hex_string_literal", "unicode_string_literal"),
    "typescript": ("string_fragment", "regex_pattern"),
    "python": ("string_content",),
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
IDENTIFIER = re.compile(r"[\w$]+")


class Span(NamedTuple):
    start: int
    text: str


class Unreadable(Exception):
    """Says why a file that should be audited cannot be."""


def is_code(path: str) -> bool:
    return posixpath.splitext(path)[1] in _GRAMMARS


def language_of(path: str) -> Language:
    """Of a code file. JavaScript counts as TypeScript."""
    return "solidity" if path.endswith(".sol") else "python" if path.endswith((".py", ".pyi")) else "typescript"


def words(name: str) -> str:
    """`deployerPrivateKey` and `DEPLOYER_PRIVATE_KEY` both give `deployer private key`."""
    return " ".join(_WORD.findall(name)).lower()


def start_of(node: SgNode) -> int:
    return node.range().start.index


def read(root: Path, path: str, role: Role = "shipped") -> Source | None:
    """None for what holds no text of its own: a binary file, a symbolic link, a submodule."""
    file, parsed = root / path, is_code(path) or path.endswith(MARKDOWN)
    if file.is_symlink() or not file.is_file():
        return None
    # One stray byte must not hide the rest of a file from an audit.
    with file.open(encoding="utf-8-sig", errors="replace") as handle:
        if "\0" in (head := handle.read(8000)):
            if parsed or (head.startswith("\ufffd\ufffd") and head[3:4] == "\0"):
                raise Unreadable("The file is not UTF-8 text. Save it as UTF-8.")
            return None
        if file.stat().st_size > (limit := MAX_PARSED_BYTES if parsed else MAX_BYTES):
            raise Unreadable(f"The file is over the limit of {limit >> 20} MiB. Split it, or list it in `ignore`.")
        return Source(path, head + handle.read(), role)


class Source:
    """Positions are offsets into `text`; `code` and `uncommented` keep them."""

    def __init__(self, path: str, text: str, role: Role = "shipped") -> None:
        self.path, self.text, self.role = path, text, role
        self.grammar = _GRAMMARS.get(posixpath.splitext(path)[1], "")
        self.language = language_of(path)

    @property
    def minified(self) -> bool:
        """ast-grep counts columns for each node, so thousands of nodes on one huge line would take minutes."""
        lines = self.text.split("\n") if self.grammar and len(self.text) > _LONGEST_DENSE_LINE else []
        return any(len(line) > _LONGEST_DENSE_LINE and sum(map(line.count, ",;*")) > 1000 for line in lines)

    @cached_property
    def tree(self) -> SgNode:
        from ast_grep_py import SgRoot

        return SgRoot(self.text, self.grammar).root()

    def nodes(self, *kinds: str) -> list[SgNode]:
        return self.tree.find_all(any=[{"kind": kind} for kind in kinds])

    @cached_property
    def comments(self) -> list[Span]:
        return self._spans("comment")

    @cached_property
    def strings(self) -> list[Span]:
        """What string literals hold, without the code that they interpolate."""
        if self.language == "solidity":
            return [_unquoted(span) for span in self._spans(*_STRINGS["solidity"]) if span.text[-1:] in "\"'"]
        return self._spans(*_STRINGS[self.language], *(["jsx_text"] if self.grammar in ("tsx", "javascript") else []))

    @cached_property
    def uncommented(self) -> str:
        return blanked(self.text, self.comments)

    @cached_property
    def code(self) -> str:
        """The text with spaces for comments and for what strings hold, so that a pattern sees only code."""
        return blanked(self.uncommented, self.strings)

    def in_code(self, pattern: re.Pattern[str], *clues: str) -> Iterator[re.Match[str]]:
        """Each match has to hold one of the `clues`, if any are given."""
        return pattern.finditer(self.code if not clues or self.mentions(*clues) else "")

    def mentions(self, *clues: str) -> bool:
        """In any case. It takes a hundredth of the time of a pattern that has to be tried at every character."""
        return any(clue in self._folded for clue in clues)

    def code_of(self, node: SgNode) -> str:
        place = node.range()
        return self.code[place.start.index : place.end.index]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def line(self, number: int) -> str:
        starts = [*self._line_starts[number - 1 : number + 1], len(self.text), len(self.text)]
        return self.text[starts[0] : min(starts[1], starts[0] + _LONGEST_EXCERPT)]

    @cached_property
    def _folded(self) -> str:
        return self.text.casefold()

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def _spans(self, *kinds: str) -> list[Span]:
        return [Span(start_of(node), node.text()) for node in self.nodes(*kinds)]


def blanked(text: str, spans: Iterable[Span]) -> str:
    """`text` with spaces in place of `spans`, which are in order. Lines stay where they were."""
    parts, end = [], 0
    for span in spans:
        if span.start >= end:
            parts += [text[end : span.start], "\n".join(" " * len(line) for line in span.text.split("\n"))]
            end = span.start + len(span.text)
    return "".join([*parts, text[end:]])


def _unquoted(span: Span) -> Span:
    opening = span.text.index(span.text[-1]) + 1
    return Span(span.start + opening, span.text[opening:-1])
