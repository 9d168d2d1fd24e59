"""The tests that a source file declares, read without compiling or importing it."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gatewright.core.config.section import Tier
from gatewright.engines.tier_rules import MARKED

# In Solidity or JavaScript. It needs `re.DOTALL`.
COMMENT_OR_STRING = r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_SOLIDITY = re.compile(
    COMMENT_OR_STRING
    + r"|\b(?P<kind>abstract\s+contract|contract|interface|library)\s+(?P<name>[\w$]+)(?P<bases>[^{;]*)"
    r"|\bfunction\s+(?P<test>(?:test|invariant|statefulFuzz|table)[\w$]*)\s*\((?P<rest>[^{;]*)",
    re.DOTALL,
)
_MARK = re.compile(rf"\bmark\.({'|'.join(MARKED)})\b")


class Contract(NamedTuple):
    """`tests` gives the line of each test function."""

    name: str
    deployable: bool
    bases: list[str]
    tests: dict[str, int]


def contracts(source: str) -> list[Contract]:
    found: list[Contract] = []
    line, counted_to = 1, 0
    for token in _SOLIDITY.finditer(source):
        if token["kind"]:
            bases = re.findall(r"(?:\bis\s|,)\s*([\w$]+)", token["bases"])
            found.append(Contract(token["name"], token["kind"] == "contract", bases, {}))
        elif token["test"] and found and re.search(r"\b(public|external)\b", token["rest"]):
            line, counted_to = line + source.count("\n", counted_to, token.start()), token.start()
            found[-1].tests[token["test"]] = line
    return found


def deployable_tests(files: Mapping[str, list[Contract]]) -> dict[str, dict[str, set[str]]]:
    """By file and deployable contract, the names of its tests, with those that it inherits within `files`."""
    known = defaultdict(list)
    for contract in (contract for in_file in files.values() for contract in in_file):
        known[contract.name].append(contract)
    return {
        path: {each.name: with_inherited(each, known) for each in in_file if each.deployable}
        for path, in_file in files.items()
    }


def with_inherited(contract: Contract, known: Mapping[str, list[Contract]]) -> set[str]:
    """The names of a contract's tests, with those of its bases among `known`."""
    names, seen, waiting = set[str](), {contract.name}, [contract]
    while waiting:
        current = waiting.pop()
        names.update(current.tests)
        for base in set(current.bases) - seen:
            seen.add(base)
            waiting += known.get(base, [])
    return names


def pytest_tiers(source: str) -> set[Tier]:
    """The tiers that the markers in a file put its tests in."""
    if not _MARK.search(source):
        return {"unit"}
    try:
        return set(_marked_tiers(ast.parse(source).body, set())) or {"unit"}
    except (SyntaxError, ValueError, RecursionError):  # pytest will report it
        return {"unit"}


def _marked_tiers(body: list[ast.stmt], outer: set[str]) -> Iterator[Tier]:
    marks = outer.union(*(_marks(node) for node in body if _sets_pytestmark(node)))
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _marked_tiers(node.body, marks.union(*map(_marks, node.decorator_list)))
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test"):
            # A marker inside `parametrize(...)` moves only some of the cases.
            whole = [each for each in node.decorator_list if "parametrize" not in ast.unparse(each)]
            own = marks.union(*map(_marks, whole))
            for case in (own, *(own | {mark} for each in node.decorator_list for mark in _marks(each))):
                yield next((tier for tier in MARKED if tier in case), "unit")


def _sets_pytestmark(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "pytestmark"


def _marks(node: ast.AST) -> set[str]:
    return set(_MARK.findall(ast.unparse(node)))
