"""What a tarball's declaration files say they export and import.

Types have no trace at run time, and `skipLibCheck` hides an import that fails inside a declaration, so the
probe needs their names from here. The reading is shallow and errs towards finding less: tsc is the judge.
"""

import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

from gatewright.engines.declared import COMMENT_OR_STRING
from gatewright.gates.package.npm.tarball import DECLARATION, JAVASCRIPT, Entry, Tarball

_STRING_OR_COMMENT = re.compile(f"{COMMENT_OR_STRING}|`[^`]*`", re.DOTALL)
_IMPORT = re.compile(r"""(?:(?<![\w"'`$])from\s*|\b(?:import|require)\s*\(\s*)["']([\w@.#~][^"'\s]*)["']""")
_STAR = re.compile(r"""^export\s+(?:type\s+)?\*\s*from\s*["']([^"']+)["']""", re.M)
_LIST = re.compile(r"^export\s*(?:type\s*)?\{([^{}]*)\}", re.M)
_TYPE = re.compile(r"^export\s+(?:declare\s+)?(?:type|interface)\s+([\w$]+)\s*(?:[<={]|extends)", re.M)
_CONST_ENUM = re.compile(r"\bconst\s+enum\s+([\w$]+)")
_ASSIGNMENT = re.compile(r"^\s*export\s*=", re.M)
IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*")


class Declared(NamedTuple):
    """`by_name` is true when the types promise named exports, rather than one value with `export =`."""

    names: frozenset[str] = frozenset()
    const_enums: frozenset[str] = frozenset()
    by_name: bool = False


class Declarations:
    def __init__(self, tarball: Tarball) -> None:
        self._tarball = tarball
        self._read = cache(self._code)
        self._targets = cache(self._linked)
        self._names = cache(lambda file: _exported_names(self._read(file)))

    def of(self, entry: Entry, conditions: Collection[str]) -> Declared:
        root = self._root(entry, conditions)
        if root is None or _ASSIGNMENT.search(self._read(root)):
            return Declared()
        names = {name for file in self._reachable([root], _STAR) for name in self._names(file)}
        return Declared(frozenset(names - {"default"}), self._const_enums, by_name=True)

    def outside_imports(self, entries: list[Entry]) -> Iterator[tuple[str, str]]:
        """Each (file, specifier) that consumers' compilers will follow and the tarball cannot answer."""
        roots = {self._root(entry, ("node", mode)) for entry in entries for mode in ("import", "require")}
        for file in self._reachable(sorted(filter(None, roots)), _IMPORT):
            for specifier in dict.fromkeys(_IMPORT.findall(self._read(file))):
                if not (self._resolve(file, specifier) or self._is_shipped(file, specifier)):
                    yield file, specifier

    def _root(self, entry: Entry, conditions: Collection[str]) -> str | None:
        manifest = self._tarball.manifest
        if manifest.exports is not None:
            paths = [] if "types@" in str(entry.target) else list(_choices(entry.target, conditions))
        else:
            declared = manifest.types or manifest.typings or manifest.main or "index"
            paths = [] if manifest.types_versions else [f"./{declared}"]
        return next(filter(None, (self._resolve("", path) for path in paths)), None)

    def _reachable(self, roots: list[str], link: re.Pattern[str]) -> list[str]:
        found, seen = list(roots), set(roots)
        for file in found:
            fresh = self._targets(file, link) - seen
            seen |= fresh
            found += sorted(fresh)
        return found

    def _linked(self, file: str, link: re.Pattern[str]) -> set[str]:
        return {target for each in link.findall(self._read(file)) if (target := self._resolve(file, each))}

    @cached_property
    def _const_enums(self) -> frozenset[str]:
        """Values in the types that rightly have nothing behind them at run time."""
        files = self._tarball.archive.files
        with_enums = (name for name in files if DECLARATION.search(name) and b"const enum" in files[name])
        return frozenset(name for file in with_enums for name in _CONST_ENUM.findall(self._read(file)))

    def _resolve(self, importer: str, specifier: str) -> str | None:
        """The declaration behind a relative specifier, as leniently as a bundler finds it."""
        if not specifier.startswith("."):
            return None
        path = _join(importer, specifier)
        beside = path if DECLARATION.search(path) else re.sub(r"\.([cm]?)[jt]sx?$", r".d.\1ts", path)
        candidates = (beside, f"{path}.d.ts", posixpath.normpath(f"{path}/index.d.ts"))
        files = self._tarball.archive.files
        return next((name for name in candidates if name in files and DECLARATION.search(name)), None)

    def _is_shipped(self, importer: str, specifier: str) -> bool:
        """JSON and TypeScript sources carry their own types."""
        path = _join(importer, specifier)
        sources = (path, re.sub(r"\.([cm]?)js$", r".\1ts", path), f"{path}.ts", f"{path}/index.ts")
        typed = (name for name in sources if not name.endswith(JAVASCRIPT))
        return specifier.startswith(".") and any(name in self._tarball.archive.files for name in typed)

    def _code(self, file: str) -> str:
        return _STRING_OR_COMMENT.sub(_blank_prose, self._tarball.archive.text(file))


def _blank_prose(match: re.Match[str]) -> str:
    """Drop a comment, or a string that could hold what looks like code. Specifiers have no spaces."""
    return "" if match[0][0] == "/" else '""' if " " in match[0] or "\n" in match[0] else match[0]


def _join(importer: str, specifier: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier))


def _choices(target: Any, conditions: Collection[str]) -> Iterator[str]:
    if isinstance(target, str):
        yield target
    elif isinstance(target, list):
        for inner in target:
            yield from _choices(inner, conditions)
    elif isinstance(target, dict):
        for condition, inner in target.items():
            if condition in ("types", "default", *conditions):
                yield from _choices(inner, conditions)


def _exported_names(code: str) -> list[str]:
    listed = (item.split()[-1] for items in _LIST.findall(code) for item in items.split(",") if item.strip())
    return [name for name in (*listed, *_TYPE.findall(code)) if IDENTIFIER.fullmatch(name)]
