"""An npm tarball's manifest, and the entry points that it offers."""

import posixpath
import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import msgspec

from gatewright.core.errors import UsageError
from gatewright.core.files import parse_json
from gatewright.core.manifests import leaves
from gatewright.gates.package.archive import Archive

JAVASCRIPT = (".js", ".cjs", ".mjs")
DECLARATION = re.compile(r"\.d\.[cm]?ts$")
_CODE = re.compile(r"\.([cm]?[jt]sx?|node)$|/[^./]*$")
_SETTINGS = re.compile(r"(^|/)(package|tsconfig[^/]*|biome)\.json$")
_NAME = re.compile(r"(@[\w~][\w.~-]*/)?[\w~][\w.~-]*", re.ASCII)


class _PeerMeta(msgspec.Struct):
    optional: bool = False


class Manifest(msgspec.Struct, rename="camel"):
    name: str
    version: str
    main: Any = None
    types: str | None = None
    typings: str | None = None
    types_versions: Any = None
    exports: Any = None
    bin: str | dict[str, str] = {}
    dependencies: dict[str, str] = {}
    optional_dependencies: dict[str, str] = {}
    peer_dependencies: dict[str, str] = {}
    peer_dependencies_meta: dict[str, _PeerMeta] = {}

    @property
    def needs(self) -> dict[str, str]:
        """All that a consumer installs with it."""
        return {**self.peer_dependencies, **self.optional_dependencies, **self.dependencies}

    @property
    def optional_peers(self) -> set[str]:
        metas = self.peer_dependencies_meta
        return {name for name in self.peer_dependencies if name in metas and metas[name].optional}

    @property
    def commands(self) -> list[str]:
        paths = [self.bin] if isinstance(self.bin, str) else self.bin.values()
        return [posixpath.normpath(path) for path in paths]


class Entry(NamedTuple):
    """One importable path. `target` is its part of the exports map, with any `*` filled in."""

    subpath: str
    specifier: str
    kind: Literal["code", "types", "asset"]
    target: Any = None


@dataclass(frozen=True, eq=False)
class Tarball:
    archive: Archive
    manifest: Manifest

    @classmethod
    def of(cls, archive: Archive) -> "Tarball":
        source = f"package.json in {archive.path.name}"
        if "package.json" not in archive.files:
            raise UsageError(f"There is no {source}.", "Give a tarball that a package manager packed.")
        manifest = parse_json(archive.text("package.json"), Manifest, source)
        if not _NAME.fullmatch(manifest.name):
            raise UsageError(f"{source} has the name `{manifest.name}`.", "Give it a name that npm accepts.")
        return cls(archive, manifest)

    @cached_property
    def solidity(self) -> list[str]:
        return sorted(name for name in self.archive.files if name.endswith(".sol"))

    @cached_property
    def subpaths(self) -> dict[str, Any]:
        """The exports map in its long form."""
        exports = self.manifest.exports
        if isinstance(exports, dict) and any(key.startswith(".") for key in exports):
            return exports
        return {} if exports is None else {".": exports}

    @cached_property
    def entries(self) -> list[Entry]:
        if self.manifest.exports is None:
            return self._legacy_entries()
        found = {subpath for key in self.subpaths for subpath in self._expand(key)}
        targets = {subpath: self._target(subpath) for subpath in sorted(found)}
        return [
            Entry(subpath, self.manifest.name + subpath[1:], _kind(list(leaves(target))), target)
            for subpath, target in targets.items()
            if any(leaves(target))
        ]

    def matches(self, pattern: str) -> list[str]:
        """What the `*` of a target stands for, for each file that it matches."""
        head, star, _ = pattern.partition("*")
        first, last = (bisect_left(self._paths, head + end) for end in ("", chr(0x10FFFF)))
        return [found for path in self._paths[first:last] if (found := _star(pattern, path))] if star else []

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(f"./{name}" for name in self.archive.files)

    @cached_property
    def _patterns(self) -> dict[str, list[str]]:
        """The keys with a `*`, by what comes before it, the longest key first."""
        found: dict[str, list[str]] = {}
        for key in sorted((key for key in self.subpaths if "*" in key), key=len, reverse=True):
            found.setdefault(key.partition("*")[0], []).append(key)
        return found

    def _legacy_entries(self) -> list[Entry]:
        manifest, files = self.manifest, self.archive.files
        types = manifest.types or manifest.typings or "index.d.ts" in files
        # `npm init` writes this `main` into Solidity packages too.
        main = None if manifest.main == "index.js" and self.solidity and not types else manifest.main
        if main or "index.js" in files:
            return [Entry(".", manifest.name, "asset" if str(main).endswith((".json", ".sol")) else "code")]
        if types:
            return [Entry(".", manifest.name, "types" if manifest.main == "" or not self._has_code else "code")]
        if self.solidity or manifest.bin:
            return []
        data = [name for name in files if name.endswith(".json") and not _SETTINGS.search(name)]
        if data and not self._has_code:
            return [Entry(f"./{name}", f"{manifest.name}/{name}", "asset") for name in data]
        # A package that offers nothing else is held to the `index.js` that Node will look for.
        return [Entry(".", manifest.name, "code")]

    @property
    def _has_code(self) -> bool:
        return any(name.endswith(JAVASCRIPT) for name in self.archive.files)

    def _expand(self, key: str) -> set[str]:
        if "*" not in key:
            return set() if key.endswith("/") else {key}
        patterns = list(leaves(self.subpaths[key]))
        stars = {star for pattern in patterns for star in self.matches(pattern)}
        # `"./*": "./dist/*"` also matches declarations and source maps, which nobody imports.
        return {key.replace("*", star) for star in stars if not re.search(r"\.d\.[cm]?ts$|\.d$|\.map$", star)}

    def _target(self, subpath: str) -> Any:
        """Node's choice: the exact key, else the pattern with the longest prefix."""
        if subpath in self.subpaths:
            return self.subpaths[subpath]
        keys = (key for end in range(len(subpath), -1, -1) for key in self._patterns.get(subpath[:end], ()))
        key = next(key for key in keys if _star(key, subpath))
        return _fill(self.subpaths[key], _star(key, subpath))


def _star(pattern: str, path: str) -> str:
    """What each `*` of `pattern` stands for in `path`; empty if they do not match."""
    head, *rest = pattern.split("*")
    length = (len(path) - len(pattern)) // len(rest) + 1
    star = path[len(head) : len(head) + max(length, 0)]
    return star if pattern.replace("*", star) == path else ""


def _fill(target: Any, star: str) -> Any:
    if isinstance(target, dict):
        return {condition: _fill(inner, star) for condition, inner in target.items()}
    if isinstance(target, list):
        return [_fill(inner, star) for inner in target]
    return target.replace("*", star) if isinstance(target, str) else target


def _kind(paths: list[str]) -> Literal["code", "types", "asset"]:
    if all(DECLARATION.search(path) for path in paths):
        return "types"
    return "code" if any(_CODE.search(path) and not DECLARATION.search(path) for path in paths) else "asset"
