"""Which Solidity tests fork a chain: themselves, through a helper or a modifier, or in a `setUp` that they inherit."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from gatewright.engines import declared

_COMMENT_OR_STRING = re.compile(declared.COMMENT_OR_STRING, re.DOTALL)
_TOKEN = re.compile(
    r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?P<end>[{};])"""
    r"|\b(?:contract|library|interface)\s+(?P<scope>[\w$]+)|\b(?:function|modifier)\s+(?P<routine>[\w$]+)"
    r"|\b(?P<constructor>constructor)\b|(?<![\w$])(?:(?P<owner>[\w$]+)\s*\.\s*)?(?P<word>[A-Za-z_$][\w$]*)"
)
FORK_CALL = re.compile(r"\.\s*create(?:Select)?Fork\s*\(")
# What runs when a contract is deployed: its constructor, and the initialisers of its variables.
_DEPLOYMENT = "constructor"


class _Use(NamedTuple):
    """`owner.name`, or a bare name."""

    owner: str | None
    name: str


@dataclass(eq=False)
class _Scope:
    """A contract or a library, or without a name a file's free functions. Overloads count as one routine."""

    file: str
    name: str
    bases: list[str] = field(default_factory=list)
    routines: dict[str, set[_Use]] = field(default_factory=lambda: defaultdict(set))


class Suite(NamedTuple):
    """A test contract. `forking` are the tests that fork; all of them if the fork is made `in_set_up`."""

    file: str
    tests: set[str]
    forking: set[str]
    in_set_up: bool


def without_comments(source: str) -> str:
    return _COMMENT_OR_STRING.sub(lambda found: " " if found[0].startswith("/") else found[0], source)


class Project:
    """`sources` are without comments. Names are resolved as far as reading allows, and no further."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._declared = {file: declared.contracts(text) for file, text in sources.items()}
        self._imports = {file: _imported(text) for file, text in sources.items()}
        self._scopes: dict[str, list[_Scope]] = defaultdict(list)
        self._tests: dict[_Scope, set[str]] = {}
        for file, text in sources.items():
            known = {contract.name: contract for contract in self._declared[file]}
            for scope in _scopes(file, text):
                self._scopes[scope.name].append(scope)
                if scope.name in known:
                    scope.bases, self._tests[scope] = known[scope.name].bases, set(known[scope.name].tests)
        self._free = {name: scope for scope in self._scopes[""] for name in scope.routines if name != _DEPLOYMENT}

    def suites(self, file: str) -> Iterator[Suite]:
        for contract in self._declared.get(file, ()):
            if contract.deployable and (scope := self._named(contract.name, file)):
                lineage = self._lineage(scope)
                tests = {name for each in lineage for name in self._tests.get(each, ())}
                start = [(each, _DEPLOYMENT) for each in lineage] + _first(lineage, "setUp")
                in_set_up = self._forks(lineage, start)
                forking = {name for name in tests if in_set_up or self._forks(lineage, _first(lineage, name))}
                yield Suite(file, tests, forking, in_set_up)

    def _named(self, name: str, seen_from: str) -> _Scope | None:
        """Of several with one name: the file's own, else the one whose path best fits an import."""

        def fit(scope: _Scope) -> tuple[bool, int]:
            fits = (len(path) for path in self._paths(seen_from) if f"/{scope.file}".endswith(f"/{path}"))
            return scope.file == seen_from, max(fits, default=0)

        candidates = self._scopes.get(name, [])
        return max(candidates, key=fit) if len(candidates) > 1 else next(iter(candidates), None)

    def _paths(self, file: str) -> Iterator[str]:
        for path in self._imports[file]:
            yield posixpath.normpath(posixpath.join(posixpath.dirname(file), path))
            yield path.partition("/")[2] or path  # its first part may be a remapping

    def _lineage(self, scope: _Scope) -> list[_Scope]:
        """The contract and its bases, each before those that it inherits from."""
        order: list[_Scope] = []
        seen: set[_Scope] = set()
        waiting = [(scope, False)]
        while waiting:
            current, done = waiting.pop()
            if done:
                order.append(current)
            elif current not in seen:
                seen.add(current)
                bases = filter(None, (self._named(base, current.file) for base in reversed(current.bases)))
                waiting += [(current, True), *((base, False) for base in bases)]
        return order[::-1]

    def _forks(self, lineage: list[_Scope], start: list[tuple[_Scope, str]]) -> bool:
        seen, waiting = set(start), list(start)
        while waiting:
            scope, routine = waiting.pop()
            for use in scope.routines.get(routine, ()):
                if use.name in ("createFork", "createSelectFork"):
                    return True
                reached = set(self._targets(lineage, scope, use)) - seen
                seen |= reached
                waiting += reached
        return False

    def _targets(self, lineage: list[_Scope], scope: _Scope, use: _Use) -> list[tuple[_Scope, str]]:
        own = lineage if scope in lineage else self._lineage(scope)
        if use.owner == "super":
            return _first(own[own.index(scope) + 1 :], use.name)
        if use.owner in (None, "this"):
            free = [(self._free[use.name], use.name)] if use.name in self._free else []
            return _first(own, use.name) or free
        named = self._named(use.owner or "", scope.file)
        return _first(self._lineage(named), use.name) if named else []


def _first(lineage: list[_Scope], routine: str) -> list[tuple[_Scope, str]]:
    return [(scope, routine) for scope in lineage if routine in scope.routines][:1]


def _imported(text: str) -> list[str]:
    return re.findall(r"""\bimport\b[^;"']*["']([^"']+)["']""", text)


def _scopes(file: str, text: str) -> list[_Scope]:
    scopes = [_Scope(file, "")]
    scope, routine, depth = scopes[0], _DEPLOYMENT, 0
    for token in _TOKEN.finditer(text):
        top = 1 if scope.name else 0
        if token["scope"] and depth == 0:
            scopes.append(scope := _Scope(file, token["scope"]))
        elif (token["routine"] or token["constructor"]) and depth == top:
            scope.routines.setdefault(routine := token["routine"] or _DEPLOYMENT, set())
        elif token["word"]:
            scope.routines[routine].add(_Use(token["owner"], token["word"]))
        elif token["end"]:
            depth = max(0, depth + {"{": 1, "}": -1, ";": 0}[token["end"]])
            if token["end"] != "{" and depth <= top:
                scope, routine = scope if depth else scopes[0], _DEPLOYMENT
    return scopes
