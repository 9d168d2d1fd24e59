"""One mutant for each decision in a file, found without a compiler."""

import hashlib
import re
import warnings
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from gatewright.core.errors import UsageError
from gatewright.engines.mutation.mutant import Mutant, Source
from gatewright.engines.mutation.sites import python, solidity, typescript
from gatewright.engines.mutation.sites.tree import Site, Span, Tree, span

MOST_CHARACTERS = 2_000_000
_GRAMMARS = {"forge": solidity.GRAMMAR, "vitest": typescript.GRAMMAR, "pytest": python.GRAMMAR}
_LANGUAGES = {"sol": "solidity", "py": "python", "tsx": "tsx", "jsx": "tsx"}
# How much on either side of an edit goes into its identity, and into its description.
_TOKENS_AROUND, _CHARACTERS_AROUND = 16, 50


def parse(source: Source, text: str | None = None) -> Tree:
    """The tree of a source, or of other `text` in its language."""
    return Tree(source.text if text is None else text, _LANGUAGES.get(source.file.rpartition(".")[2], "typescript"))


def mutants(source: Source) -> list[Mutant]:
    if len(source.text) > MOST_CHARACTERS:
        raise _refusal(source, f" has over {MOST_CHARACTERS:,} characters.", "Split it, or")
    tree, grammar = parse(source), _GRAMMARS[source.runner]
    line_ends = [found.end() for found in re.finditer("\n", source.text)]
    found, seen = [], Counter[str]()
    for node, scope in tree.walk(grammar):
        if node.kind() == "ERROR":  # code that the parser skips would be code that no mutant tests
            raise _refusal(
                source, f":{node.range().start.line + 1} cannot be parsed.", "Correct it or, if it is valid,"
            )
        for site in grammar.sites(tree, node):
            key = digest([source.file, scope, site.kind, *_identity(tree, site)])
            seen[key] += 1  # sites that read alike are told apart by their order
            line = bisect_right(line_ends, site.edit.start) + 1
            id = digest([key, str(seen[key])])
            found.append(Mutant(id, source, line, scope, site.kind, describe(source.text, site), site.edit))
    return sorted(found, key=lambda mutant: mutant.edit.start)


def breaks_syntax(mutant: Mutant) -> bool:
    """Such a file cannot be loaded, so its tests would fail, and that would look like a catch."""
    source = mutant.source
    if source.runner == "pytest" and _compiles(source.text):
        return not _compiles(mutant.text)
    return _errors(source, mutant.text) > _errors(source, source.text)


@lru_cache(maxsize=8)
def _errors(source: Source, text: str) -> int:
    return len(parse(source, text).root.find_all(kind="ERROR"))


@lru_cache(maxsize=8)
def _compiles(text: str) -> bool:
    """Under this Python, which may be older than the package's."""
    with warnings.catch_warnings(action="ignore"), suppress(SyntaxError, ValueError):
        return bool(compile(text, "", "exec", dont_inherit=True))
    return False


def scopes(source: Source, tree: Tree) -> dict[str, list[Span]]:
    """Where each named scope is; overloads share a name. The empty name is the whole file."""
    grammar, found = _GRAMMARS[source.runner], {"": [(0, len(source.text))]}
    for node, scope in tree.walk(grammar):
        if grammar.scope_of(node):
            found.setdefault(scope, []).append(span(node))
    return found


def digest(words: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(words).encode()).hexdigest()[:12]


def describe(text: str, site: Site) -> str:
    """Such as `a < b -> a <= b`."""
    start = max(min(site.around[0], site.edit.start), site.edit.start - _CHARACTERS_AROUND)
    end = min(max(site.around[1], site.edit.end), site.edit.end + _CHARACTERS_AROUND)
    before, after = (" ".join(each.split()) for each in (text[start:end], site.edit.applied(text, start, end)))
    return f"{_brief(before)} -> {_brief(after) or '(removed)'}"


def _brief(code: str) -> str:
    return code if len(code) <= 120 else f"{code[:58]} .. {code[-58:]}"


def _identity(tree: Tree, site: Site) -> list[str]:
    (start, end), at = site.around, site.edit.start
    # Read from a window, because one operand can be most of a file.
    window = tree.tokens[max(0, tree.index(at) - 8 * _TOKENS_AROUND) : tree.index(at) + 8 * _TOKENS_AROUND]
    before, after = tree.essence(max(start, window[0].start), at), tree.essence(at, min(end, window[-1].end))
    return [*before[-_TOKENS_AROUND:], "", *after[:_TOKENS_AROUND]]


def _refusal(source: Source, problem: str, remedy: str) -> UsageError:
    return UsageError(
        f"{source.path}{problem}", f"{remedy} list the file in `exclude` under [tool.gatewright.mutation]."
    )
