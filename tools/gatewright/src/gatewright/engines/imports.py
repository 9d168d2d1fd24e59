"""Which tests of a package can reach a changed file through imports.

It errs towards too many. A file counts as importing every file whose name is a word in one of its import
statements, so aliases and remappings need no resolving; a file that loads things at run time reaches all.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from gatewright.core.files import read_text
from gatewright.core.manifests import npm_name
from gatewright.core.workspace import SCRIPTS, Package


class _Language(NamedTuple):
    suffixes: tuple[str, ...]
    statement: re.Pattern[str]
    dynamic: re.Pattern[str]


_JAVASCRIPT = _Language(
    SCRIPTS,
    re.compile(r"""(?:\bfrom|\bimport|\b(?:require|import|mock|doMock|importActual)\s*\()\s*["']([^"'\n]+)["']"""),
    re.compile(
        r"""\b(?:import|require)\s*\(\s*[^"'\s]|import\.meta\.glob|["'](?:node:)?(?:fs|child_process|worker_threads|module|vm)\b|\bexeca\b"""
    ),
)
_LANGUAGES = (
    _Language(
        (".sol",),
        re.compile(r"""\bimport\b[^;"']*["']([^"']+)["']"""),
        re.compile(r"\b(?<!function )(?:deployCode\w*|get(?:Deployed)?Code|ffi|tryFfi|read(?:File|Line|Dir)\w*)\s*\("),
    ),
    _Language(
        (".py",),
        re.compile(r"^[ \t]*((?:from|import)[ \t](?:\([^)]*\)|\\\n|[^\n])*)", re.MULTILINE),
        re.compile(
            r"\b(?:importlib|__import__|pkgutil|runpy|subprocess|importorskip|patch|setattr|open|read_text|read_bytes|exec\w*|system|popen|spawn\w*|multiprocessing)\b"
        ),
    ),
    _JAVASCRIPT,
)
# Loaded by the runner, without any test importing them.
_IMPLICIT = re.compile(r"(config|setup|conftest|plugin|workspace|__mocks__/)[^/]*(?<!\.sol)$", re.IGNORECASE)


def tests_reaching(package: Package, changed: Collection[str], tests: Collection[str]) -> set[str] | None:
    """Those of `tests` that the changed files can affect; None if any test could be."""
    sources = {file: language for file in package.files if (language := _language(file))}
    code = [file for file in changed if not file.endswith(".md")]
    if any(file not in sources for file in code):  # deleted, or data
        return None
    importers, dynamic = _importers(package, sources)
    if not _closure({*tests}, _reversed(importers)).issuperset(code):  # then how is it loaded?
        return None
    affected = _closure({*code, *(() if set(changed) <= {*tests} else dynamic)}, importers)
    return None if any(map(_IMPLICIT.search, affected - {*tests})) else affected & {*tests}


def _language(file: str) -> _Language | None:
    return next((language for language in _LANGUAGES if file.endswith(language.suffixes)), None)


def _name(file: str) -> str:
    folder, name = posixpath.split(file)
    stem = name.partition(".")[0]
    return posixpath.basename(folder) if stem in ("index", "__init__") else stem


def _importers(package: Package, sources: dict[str, _Language]) -> tuple[dict[str, set[str]], set[str]]:
    by_name = defaultdict(list)
    for file in sources:
        by_name[_name(file)].append(file)
        if posixpath.basename(file).startswith("index."):
            by_name["index"].append(file)
    importers, dynamic = defaultdict(set), set()
    for file, language in sources.items():
        text = read_text(package.path / file, errors="replace")
        specifiers = language.statement.findall(text)
        # A configuration file names others in plain strings.
        words = set(re.findall(r"[\w$-]+", text if _IMPLICIT.search(file) else " ".join(specifiers)))
        for imported in (*(each for word in words for each in by_name.get(word, ())), *_packages_above(file)):
            importers[imported].add(file)
        if language.dynamic.search(text) or (
            language is _JAVASCRIPT and any(_is_unknown(package, s, by_name) for s in specifiers)
        ):
            dynamic.add(file)
    return importers, dynamic


def _packages_above(file: str) -> list[str]:
    parts = file.split("/")[:-1] if file.endswith(".py") else []
    return ["/".join([*parts[: depth + 1], "__init__.py"]) for depth in range(len(parts))]


def _is_unknown(package: Package, specifier: str, names: Collection[str]) -> bool:
    """`..`, the package's own name, or an alias: nothing in it says which file is meant."""
    last = posixpath.basename(specifier).partition(".")[0]
    dependency = npm_name(specifier)
    installed = any(
        dependency in (package.package_json.get(f) or ())
        for f in ("dependencies", "devDependencies", "peerDependencies")
    )
    by_path = last in names and specifier.startswith((".", "@/", "~/", "src/"))
    return not (by_path or installed or specifier.startswith("node:") or dependency == "vitest")


def _reversed(edges: dict[str, set[str]]) -> dict[str, set[str]]:
    back = defaultdict(set)
    for start, ends in edges.items():
        for end in ends:
            back[end].add(start)
    return back


def _closure(start: set[str], edges: dict[str, set[str]]) -> set[str]:
    reached, waiting = set(start), list(start)
    while waiting:
        fresh = edges.get(waiting.pop(), set()) - reached
        reached |= fresh
        waiting += fresh
    return reached
