"""The packages of a repository, found from the files that git does not ignore."""

from __future__ import annotations

import os
import posixpath
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, get_args

from gatewright.core import git, manifests
from gatewright.core.config import Config
from gatewright.core.config.stages import PackageSettings
from gatewright.core.errors import UsageError, suggest
from gatewright.core.files import matcher

Kind = Literal["forge", "node", "python"]

LIBRARY = "tools/gatewright"
# Only a library that has an environment of its own has this file.
OWN_LOCKFILE = f"{LIBRARY}/uv.lock"
MANIFESTS: dict[str, Kind] = {"foundry.toml": "forge", "package.json": "node", "pyproject.toml": "python"}
# JavaScript and TypeScript.
SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_NODE_DEPENDENCIES = ("dependencies", "peerDependencies", "optionalDependencies", "devDependencies")


@dataclass(eq=False)
class Package:
    """`folder` is relative to the root, and empty for the root package; `files` are relative to `path`."""

    name: str
    folder: str
    path: Path
    kinds: frozenset[Kind]
    settings: PackageSettings
    # Whether a folder has a file that a glob matches. Packages share the answers, or each would list their parent.
    _holds: Callable[[Path, str], bool] = field(repr=False)
    files: list[str] = field(default_factory=list, repr=False)

    def from_root(self, file: str) -> str:
        """One of this package's files as a path in the repository."""
        return f"{self.folder}/{file}" if self.folder else file

    def nearest(self, *globs: str) -> Path | None:
        """Where a tool finds its configuration: its folder, else the first above it, as far as the root."""
        upwards = (self.path, *self.path.parents[: len(Path(self.folder).parts)])
        return next((folder for folder in upwards if any(self._holds(folder, glob) for glob in globs)), None)

    @cached_property
    def foundry_toml(self) -> dict[str, Any]:
        return manifests.foundry_toml(self.path) if "forge" in self.kinds else {}

    @property
    def default_profile(self) -> dict[str, Any]:
        """`[profile.default]` as foundry.toml writes it, without what forge fills in."""
        return dict(self.foundry_toml.get("profile", {}).get("default", {}))

    @property
    def node_dependencies(self) -> list[str]:
        """The names in package.json, of every kind."""
        return [name for kind in _NODE_DEPENDENCIES for name in self.package_json.get(kind) or ()]

    @cached_property
    def package_json(self) -> dict[str, Any]:
        return manifests.package_json(self.path) if "node" in self.kinds else {}

    @cached_property
    def pyproject(self) -> dict[str, Any]:
        has_one = "python" in self.kinds and os.path.lexists(self.path / "pyproject.toml")  # the root may have none
        return manifests.pyproject(self.path) if has_one else {}


class Workspace:
    """Every file belongs to the nearest package above it. Vendored and ignored files belong to none."""

    def __init__(self, root: Path, config: Config, listing: git.Listing) -> None:
        self.root, self.listing, self.all_files = root, listing, listing.files
        ignored = matcher(config.ignore)
        candidates = [file for file in self.all_files if not (ignored(file) or _is_editor_lock(file))]
        self.vendored = _vendored_folders(root, candidates)
        self.files = [file for file in candidates if not self._is_vendored(file)]
        _refuse_undecodable(root, self.files)
        self.packages = _packages(root, self.files, config)
        self._by_name = {package.name: package for package in self.packages}
        self._by_folder = {package.folder: package for package in self.packages}
        self._by_kind = {kind: [each for each in self.packages if kind in each.kinds] for kind in get_args(Kind)}
        for file in self.files:
            owner = self.owner_of(file)
            owner.files.append(file[len(owner.folder) + 1 :] if owner.folder else file)
        for name, settings in config.packages.items():
            for each in (name, *settings.depends_on):
                self.named(each, "[tool.gatewright.packages]")

    def named(self, name: str, asked_by: str) -> Package:
        if name not in self._by_name:
            raise UsageError(f"{asked_by} names `{name}`, which is no package.", suggest(name, self._by_name))
        return self._by_name[name]

    def find(self, name: str) -> Package | None:
        return self._by_name.get(name)

    def of_kind(self, kind: Kind) -> Sequence[Package]:
        return self._by_kind[kind]

    def below(self, package: Package) -> list[Package]:
        """The packages within its folder, at any depth."""
        if not package.folder:
            return self.packages[1:]
        # They are sorted by folder, and `0` is the character after `/`.
        start, end = (bisect_left(self.packages, package.folder + c, key=lambda each: each.folder) for c in "/0")
        return self.packages[start:end]

    def owner_of(self, path: str) -> Package:
        """The nearest package at or above a path in the repository."""
        while path not in self._by_folder:
            path = path.rpartition("/")[0]
        return self._by_folder[path]

    def _is_vendored(self, file: str) -> bool:
        return "node_modules/" in file or _under(file, self.vendored)


def launcher(root: Path) -> list[str]:
    """What starts `nox` and `invoke` in this repository."""
    return ["uv", "run", *(["--project", LIBRARY] if (root / OWN_LOCKFILE).exists() else [])]


def _is_editor_lock(file: str) -> bool:
    """While `A.t.sol` has unsaved edits, Emacs keeps `.#A.t.sol`, a link to nowhere."""
    return file.startswith(".#") or "/.#" in file


def _refuse_undecodable(root: Path, files: Iterable[str]) -> None:
    """No gate could open such a file, and no receipt would notice an edit to it."""
    for file in files:
        if "\ufffd" in file and not os.path.lexists(root / file):
            raise UsageError(f"The name of {file} is not UTF-8.", "Rename it, or add it to .gitignore.")


def _under(path: str, folders: set[str]) -> bool:
    while path := path.rpartition("/")[0]:
        if path in folders:
            return True
    return False


def _vendored_folders(root: Path, files: Iterable[str]) -> set[str]:
    """The library, our scratch folder and each Foundry project's `libs`. git lists no file of a submodule."""
    folders = {LIBRARY, ".gatewright"}
    for manifest in sorted((file for file in files if f"/{file}".endswith("/foundry.toml")), key=len):
        if "node_modules/" not in manifest and not _under(manifest, folders):
            default = manifests.foundry_toml((root / manifest).parent).get("profile", {}).get("default", {})
            libs = default.get("libs", ["lib"])
            folders |= {posixpath.normpath(posixpath.join(manifest, "..", lib)) for lib in libs}
    return folders


def _packages(root: Path, files: Iterable[str], config: Config) -> list[Package]:
    kinds: dict[str, set[Kind]] = {"": {"python"}}
    for file in files:
        folder, _, name = file.rpartition("/")
        if name in MANIFESTS:
            kinds.setdefault(folder, set()).add(MANIFESTS[name])
    short = {folder: posixpath.basename(folder) or "root" for folder in kinds}
    uses = Counter(short.values())
    # Folders that share a name are told apart by their paths.
    names = {folder: name if uses[name] == 1 or not folder else _long_name(folder) for folder, name in short.items()}
    holds = cache(lambda folder, glob: any(folder.glob(glob)))
    return [
        Package(
            name,
            folder,
            root / folder,
            frozenset(kinds[folder]),
            config.packages.get(name, PackageSettings()),
            holds,
        )
        for folder, name in sorted(names.items())
    ]


def _long_name(folder: str) -> str:
    return "./root" if folder == "root" else folder
