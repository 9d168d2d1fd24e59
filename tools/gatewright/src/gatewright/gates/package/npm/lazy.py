"""Imports inside functions, which loading an entry point does not try."""

import posixpath
import re
from collections.abc import Callable, Iterator

from gatewright.core.manifests import leaves
from gatewright.gates.package.npm.tarball import JAVASCRIPT, Tarball

_ENDINGS = ("", ".js", ".json", ".node", "/index.js", "/package.json")
_SPECIFIER = re.compile(r"""(?:from|import|require)\s*\(?\s*["']([\w@.][^"'\s]*)["']""")
_CALL = re.compile(r"""(?:import|require)\s*\(\s*["']([\w@.][^"'\s]*)["']""")
_FUNCTIONS = {"function_declaration", "function_expression", "arrow_function", "method_definition"}


def outside_imports(tarball: Tarball, is_provided: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    """Each (file, specifier) that some call would import and that a consumer does not have."""
    for file, code in _reachable(tarball):
        suspects = {
            specifier
            for specifier in _CALL.findall(code)
            if not (_resolve(tarball, file, specifier) if specifier.startswith(".") else is_provided(specifier))
        }
        # Only a parser can tell code from comments, and only few files need one.
        if suspects:
            yield from ((file, specifier) for specifier in sorted(suspects & _unguarded(code)))


def _reachable(tarball: Tarball) -> Iterator[tuple[str, str]]:
    manifest = tarball.manifest
    targets = [path for entry in tarball.entries for path in leaves(entry.target)]
    roots = (*(targets or [str(manifest.main or "index")]), *manifest.commands)
    queue = [file for file in dict.fromkeys(_resolve(tarball, "", root) for root in roots) if file]
    seen = set(queue)
    for file in queue:
        if file.endswith(JAVASCRIPT):
            yield file, (code := tarball.archive.text(file))
            relative = (specifier for specifier in _SPECIFIER.findall(code) if specifier.startswith("."))
            fresh = {found for specifier in relative if (found := _resolve(tarball, file, specifier))} - seen
            seen |= fresh
            queue += sorted(fresh)


def _resolve(tarball: Tarball, importer: str, specifier: str) -> str | None:
    path = posixpath.join(posixpath.dirname(importer), specifier)
    candidates = (posixpath.normpath(path + ending) for ending in _ENDINGS)
    return next((name for name in candidates if name in tarball.archive.files), None)


def _unguarded(code: str) -> set[str]:
    """What functions import with no `try`, `.catch` or bundler's own `require` around it."""
    from ast_grep_py import SgRoot

    found = set()
    root = SgRoot(code, "javascript").root()
    for call in root.find_all(any=[{"pattern": "import($NAME)"}, {"pattern": "require($NAME)"}]):
        around = call.ancestors()
        functions = [each for each in around if each.kind() in _FUNCTIONS]
        parameters = (each.field("parameters") for each in functions)
        shadowed = any(each and "require" in each.text() for each in parameters)
        caught = any(
            each.kind() == "try_statement" or ((name := each.field("property")) and name.text() == "catch")
            for each in around
        )
        if (functions or call.text().startswith("import")) and not (shadowed or caught):
            found.update(_CALL.findall(call.text()))
    return found
