"""A parsed file as the site finders see it: nodes with their scopes, and tokens that formatters leave alone."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot

from gatewright.engines.mutation.mutant import Edit, Kind

Span = tuple[int, int]

# Formatters add and drop these.
_LAYOUT = {"(", ")", "{", "}", ",", ";", "\\"}
_STRINGS = {"string", "string_literal", "template_string", "hex_string_literal", "unicode_string_literal"}
_ALIASES = {"uint": "uint256", "int": "int256"}


class Token(NamedTuple):
    start: int
    end: int
    text: str


class Site(NamedTuple):
    """`around` is the code that identifies it: the expression that the edit is in."""

    kind: Kind
    edit: Edit
    around: Span


class Grammar(NamedTuple):
    """`scope_of` names a node that opens a scope; `is_inert` says that nothing in a node is a decision."""

    sites: Callable[["Tree", SgNode], Iterator[Site]]
    scope_of: Callable[[SgNode], str | None]
    is_inert: Callable[[SgNode], bool]


class Tree:
    def __init__(self, text: str, language: str) -> None:
        self.text = text
        # The grammar loses the rest of the file at a type parameter that is named `type`.
        readable = re.sub(r"\btype(?=\s+extends\b)", "typ_", text) if language in ("typescript", "tsx") else text
        self.root = SgRoot(readable, language).root()

    @cached_property
    def tokens(self) -> list[Token]:
        return list(self._tokens())

    @cached_property
    def words(self) -> set[str]:
        return {token.text for token in self.tokens}

    def index(self, offset: int) -> int:
        """The number of the first token at or after `offset`."""
        return bisect_left(self.tokens, offset, key=itemgetter(0))

    def essence(self, start: int, end: int) -> list[str]:
        """The tokens of a span, without comments, layout, quote style or digit separators."""
        tokens = self.tokens[self.index(start) : self.index(end)]
        return [_plain(token.text) for token in tokens if token.text not in _LAYOUT]

    def walk(self, grammar: Grammar) -> Iterator[tuple[SgNode, str]]:
        """Each node that may hold a decision, in source order, with its dotted scope."""
        waiting = [(self.root, "")]
        while waiting:
            node, scope = waiting.pop()
            if name := grammar.scope_of(node):
                scope = f"{scope}.{name}" if scope else name
            yield node, scope
            if not grammar.is_inert(node):
                waiting += [(child, scope) for child in reversed(node.children()) if child.is_named()]

    def _tokens(self) -> Iterator[Token]:
        waiting = [self.root]
        while waiting:
            node = waiting.pop()
            kind, children = node.kind(), node.children()
            if children and kind not in _STRINGS and kind != "number_literal":
                waiting += reversed(children)
            elif kind not in ("comment", "line_continuation") and (text := node.text()):
                yield Token(*span(node), text)


def span(node: SgNode) -> Span:
    where = node.range()
    return where.start.index, where.end.index


def parts(node: SgNode) -> list[SgNode]:
    """A node's children without its comments."""
    return [child for child in node.children() if child.kind() not in ("comment", "line_continuation")]


def operands(node: SgNode) -> list[SgNode]:
    return [child for child in parts(node) if child.is_named()]


def unwrapped(node: SgNode) -> SgNode:
    """The expression inside any parentheses."""
    while node.kind() in ("parenthesized_expression", "expression", "statement") and operands(node):
        node = operands(node)[0]
    return node


def outer(node: SgNode) -> SgNode:
    """The nearest node above that is more than parentheses."""
    while (parent := node.parent()) and parent.kind() in ("parenthesized_expression", "expression"):
        node = parent
    return parent or node


def named(node: SgNode, field: str = "name") -> str:
    child = node.field(field)
    return child.text() if child else ""


def replacing(kind: Kind, node: SgNode, text: str, around: SgNode | None = None) -> Site:
    return Site(kind, Edit(*span(node), text), span(around or node))


def _plain(token: str) -> str:
    if token[0].isdigit() or re.match(r"\.\d", token):
        return re.sub(r"[_\s+]|^0(?=\.)|\.0*$", "", token.lower())
    return re.sub(r"""["'\\\s]""", "", token) if token[-1] in "\"'`" else _ALIASES.get(token, token)
