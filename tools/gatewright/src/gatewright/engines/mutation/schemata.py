"""Puts all of a Solidity file's mutants into one text, each behind a switch.

A whole statement or condition is repeated with the mutant's own edit made in it, so that a switched-on mutant
means exactly what the edited file would. `block.coinbase` holds the number of the one that is on: reading it
makes no call, so return data and the gas stipend are as they were.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ast_grep_py import SgNode

from gatewright.engines.declared import COMMENT_OR_STRING
from gatewright.engines.mutation import sites
from gatewright.engines.mutation.mutant import Edit, Mutant, Source
from gatewright.engines.mutation.sites import solidity
from gatewright.engines.mutation.sites.tree import Span, Tree, named, operands, parts, span, unwrapped

# With this number no mutant is on, and each switch wastes gas. A test that then fails depends on gas.
WASTEFUL = 0xFFFF_FFFF
_SWITCH = """
function {name}_reads(uint256 number) view returns (bool) {{
    uint256 chosen = uint160(address(block.coinbase));
    if (chosen == {wasteful}) for (uint256 gas = gasleft(); gas - gasleft() < 30000;) {{}}
    return chosen == number;
}}
function {name}(uint256 number) pure returns (bool) {{
    function(uint256) view returns (bool) reads = {name}_reads;
    function(uint256) pure returns (bool) asPure;
    assembly {{ asPure := reads }}
    return asPure(number);
}}
"""
_BRANCHES = ("if_statement", "while_statement", "do_while_statement")
_MARKS = re.compile(r"/\*mutants ([\d ]+)\*/|/\*end\*/")

# Given a way to write any span with the switches inside it, writes one switched piece.
_Writer = Callable[[Callable[[int, int], str]], str]


class _Piece(NamedTuple):
    where: Span
    write: _Writer


class Schemata:
    """`numbers` are the file's mutants. `read_elsewhere` says whether another file names a constant."""

    def __init__(self, source: Source, numbers: Mapping[Mutant, int], read_elsewhere: Callable[[str], bool]) -> None:
        self._text, self._numbers, self._read_elsewhere = source.text, numbers, read_elsewhere
        self._tree: Tree = sites.parse(source)
        self._switch = f"gatewright_{sites.digest([source.file])}"
        self._constants: list[str] = []
        self.included: set[Mutant] = set()
        pieces = sorted(self._pieces(), key=lambda piece: (piece.where[0], -piece.where[1]))
        text = self._written(pieces, 0, len(source.text))
        for name in self._constants:
            uses = re.compile(rf"{COMMENT_OR_STRING}|(?<![\w$])({re.escape(name)})(?![\w$]|\s*\()", re.DOTALL)
            text = uses.sub(lambda found: f"{found[1]}()" if found[1] else found[0], text)
        self.text = text + _SWITCH.format(name=self._switch, wasteful=WASTEFUL)

    def blamed(self, byte: int) -> set[int]:
        """The mutants whose switched code holds a position that the compiler names."""
        stack: list[str] = []
        for mark in _MARKS.finditer(self.text.encode()[: max(byte, 0)].decode(errors="ignore")):
            stack = [*stack, mark[1]] if mark[1] else stack[:-1]
        return set(map(int, stack[-1].split())) if stack else set()

    def _written(self, pieces: Sequence[_Piece], start: int, end: int) -> str:
        out, at = [], start
        for index, piece in enumerate(pieces):
            if at <= piece.where[0] and piece.where[1] <= end:
                inner = [each for each in pieces[index + 1 :] if each.where[1] <= piece.where[1]]
                out += [self._text[at : piece.where[0]], piece.write(partial(self._written, inner))]
                at = piece.where[1]
        return "".join([*out, self._text[at:end]])

    def _pieces(self) -> Iterator[_Piece]:
        free = dict.fromkeys(self._numbers)
        # The smallest piece that holds an edit takes it.
        for where, node, write in sorted(self._candidates(), key=lambda each: each[0][1] - each[0][0]):
            start, end = span(node)
            held = [each for each in free if start <= each.edit.start and each.edit.end <= end]
            if node.kind() == "function_definition":
                held = [each for each in held if each.kind == "modifier"]
            if held:
                free = {each: None for each in free if each not in held}
                self.included.update(held)
                yield _Piece(where, partial(write, node, where, held))

    def _candidates(self) -> Iterator[tuple[Span, SgNode, Callable[..., str]]]:
        for node, _ in self._tree.walk(solidity.GRAMMAR):
            kind, parent = node.kind(), node.parent()
            if kind == "statement" and parent:
                # A variable must stay visible to the rest of its block, so the rest is repeated with it.
                declares = unwrapped(node).kind() == "variable_declaration_statement"
                yield (span(node)[0], span(parent)[1] - 1 if declares else span(node)[1]), node, self._statement
            elif kind in _BRANCHES:
                yield span(solidity.condition_of(node)), solidity.condition_of(node), self._condition
            elif kind == "function_definition" and all(named(each) for each in _of_kind(node, "parameter")):
                yield span(node), node, self._function
            elif kind in solidity.VARIABLES and self._can_be_function(node):
                yield span(node), node, self._constant

    def _statement(self, _: SgNode, where: Span, held: Sequence[Mutant], written: Callable[[int, int], str]) -> str:
        arms = [self._marked([m], f"if ({self._on(m)}) {{ {m.edit.applied(self._text, *where)} }} else ") for m in held]
        return self._marked(held, f"{{ {''.join(arms)}{{ {written(*where)} }} }}")

    def _condition(self, _: SgNode, where: Span, held: Sequence[Mutant], written: Callable[[int, int], str]) -> str:
        arms = [self._marked([m], f"{self._on(m)} ? ({m.edit.applied(self._text, *where)}) : ") for m in held]
        return f"{''.join(arms)}({written(*where)})"

    def _function(self, node: SgNode, _: Span, held: Sequence[Mutant], written: Callable[[int, int], str]) -> str:
        """A modifier cannot be skipped, so the function only chooses among private twins that have the modifiers."""
        *header, body = parts(node)
        modifiers, parameters = _of_kind(node, "modifier_invocation"), _of_kind(node, "parameter")
        mutability = _joined([each for each in _of_kind(node, "state_mutability") if each.text() != "payable"])
        returns, arguments = _joined(_of_kind(node, "return_type_definition")), ", ".join(map(named, parameters))

        def twin(name: str, without: Edit | None, code: str) -> str:
            kept = _joined([each for each in modifiers if not without or span(each) != without[:2]])
            return f"function {name}({_joined(parameters, ', ')}) private {mutability} {kept} {returns} {code}\n"

        names = {each: f"{self._switch}_{self._numbers[each]}" for each in held}
        whole = f"{names[held[0]]}_whole"
        choices = "".join(f"if ({self._on(each)}) return {names[each]}({arguments}); " for each in held)
        front = _joined([each for each in header if each.kind() != "modifier_invocation"])
        twins = [*(twin(names[m], m.edit, body.text()) for m in held), twin(whole, None, written(*span(body)))]
        return self._marked(held, f"{front} {{ {choices}return {whole}({arguments}); }}\n{''.join(twins)}")

    def _constant(self, node: SgNode, _: Span, held: Sequence[Mutant], __: object) -> str:
        """A constant cannot depend on the block, so it becomes a function, and each use of it a call."""
        self._constants.append(named(node))
        value, is_member = span(operands(node)[-1]), node.kind() == "state_variable_declaration"
        visibility = _joined(_of_kind(node, "visibility")) or ("internal" if is_member else "")
        arms = "".join(f"if ({self._on(m)}) return {m.edit.applied(self._text, *value)}; " for m in held)
        header = f"function {named(node)}() {visibility} pure returns ({named(node, 'type')})"
        return self._marked(held, f"{header} {{ {arms}return {self._text[slice(*value)]}; }}")

    def _can_be_function(self, node: SgNode) -> bool:
        """Whether it is a constant that only this file's function bodies read, outside assembly."""
        words, name = {each.text() for each in parts(node)}, named(node)
        in_library = any(above.kind() == "library_declaration" for above in node.ancestors())
        if "constant" not in words or "override" in words or ("public" in words and in_library):
            return False
        uses = self._tree.root.find_all(kind="identifier", regex=f"^{re.escape(name)}$")
        places = [{above.kind() for above in use.ancestors()} for use in uses]
        outside = sum("function_body" not in place or "assembly_statement" in place for place in places)
        return outside == 1 and not self._read_elsewhere(name)

    def _on(self, mutant: Mutant) -> str:
        return f"{self._switch}({self._numbers[mutant]})"

    def _marked(self, held: Sequence[Mutant], code: str) -> str:
        return f"/*mutants {' '.join(str(self._numbers[each]) for each in held)}*/{code}/*end*/"


def _of_kind(node: SgNode, kind: str) -> list[SgNode]:
    return [child for child in node.children() if child.kind() == kind]


def _joined(nodes: Sequence[SgNode], separator: str = " ") -> str:
    return separator.join(node.text() for node in nodes)
