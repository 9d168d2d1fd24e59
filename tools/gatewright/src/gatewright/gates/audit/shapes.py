"""Code patterns, in which `$A` stands for one expression and `$$$` for any number."""

import re
from collections.abc import Iterator, Sequence
from typing import Protocol

from gatewright.core.config.audit import Shapes
from gatewright.core.errors import UsageError
from gatewright.gates.audit.source import Language, Source, start_of

_TOKEN = re.compile(
    r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\w$]+|[-+*/%&|^<>=!:]=|&&|\|\||\+\+|--|\*\*|<<|>>|=>|\S"""
)
_HOLE = re.compile(r"\$\$\$[A-Z_\d]*|\$[A-Z_][A-Z_\d]*")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


class Shape(Protocol):
    text: str

    def find(self, source: Source) -> Iterator[int]: ...


def compiled(shapes: Shapes, table: str) -> dict[Language, Sequence[Shape]]:
    """A pattern that could never match would be a rule that always passes, so it is refused."""
    try:
        return {
            "solidity": [_Tokens(text) for text in shapes.solidity],
            "typescript": [_Tree(text, "shape.ts") for text in shapes.typescript],
            "python": [_Tree(text, "shape.py") for text in shapes.python],
        }
    except ValueError as error:
        raise UsageError(f"{table}: {error}.", "Write one whole expression or statement, such as `f($$$)`.") from None


class _Tree:
    """An ast-grep pattern."""

    def __init__(self, text: str, like: str) -> None:
        self.text = text
        sample = Source(like, _HOLE.sub("x", text))
        try:
            sample.tree.find(pattern=text)
        except RuntimeError:
            raise ValueError(f"`{text}` is not one piece of {sample.language}") from None
        if sample.nodes("ERROR"):
            raise ValueError(f"`{text}` is not valid {sample.language}")

    def find(self, source: Source) -> Iterator[int]:
        return map(start_of, source.tree.find_all(pattern=self.text))


class _Tokens:
    """Solidity is matched token by token: ast-grep's grammar reads `a == tx.origin` as `(a == tx).origin`."""

    def __init__(self, text: str) -> None:
        self.text, tokens = text, _TOKEN.findall(text)
        named = [token for token in tokens if _HOLE.fullmatch(token) and token.strip("$_")]
        if len(set(named)) < len(named):
            raise ValueError(f"`{text}` uses a placeholder twice, which a Solidity shape cannot")
        if sum(token in _OPENING for token in tokens) != sum(token in _CLOSING for token in tokens):
            raise ValueError(f"`{text}` has unbalanced brackets")
        while tokens and _HOLE.fullmatch(tokens[0]):  # something always comes before
            del tokens[0]
        if not tokens:
            raise ValueError(f"`{text}` would match everything")
        self._wanted: list[str] = tokens

    def find(self, source: Source) -> Iterator[int]:
        if not all(token in source.text for token in self._wanted if not _HOLE.fullmatch(token)):
            return
        found = list(_TOKEN.finditer(source.uncommented))
        tokens = [each[0] for each in found]
        for index, token in enumerate(tokens):
            if token == self._wanted[0] and self._matches(tokens, index):
                yield found[index].start()

    def _matches(self, tokens: Sequence[str], start: int) -> bool:
        places = {start}
        for wanted in self._wanted:
            if _HOLE.fullmatch(wanted):
                places = {end for place in places for end in _ends(tokens, place, many=wanted.startswith("$$$"))}
            else:
                places = {place + 1 for place in places if place < len(tokens) and tokens[place] == wanted}
        return bool(places)


def _ends(tokens: Sequence[str], start: int, *, many: bool) -> Iterator[int]:
    """Each place where a placeholder that begins at `start` can end, with its brackets closed."""
    if many:
        yield start
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index] in _OPENING) - (tokens[index] in _CLOSING)
        if depth < 0 or (not depth and not many and tokens[index] in (",", ";")):
            return
        if not depth:
            yield index + 1
