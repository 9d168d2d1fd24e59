"""Which folder a Node package is installed from, and what else is installed with it."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from gatewright.core import files, manifests
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain import cache
from gatewright.core.workspace import Package

LOCKFILES = {
    "pnpm-lock.yaml": "pnpm",
    "npm-shrinkwrap.json": "npm",
    "package-lock.json": "npm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
_SETTINGS = ("pnpm-workspace.yaml", ".npmrc", ".pnpmfile.cjs", ".yarnrc", ".yarnrc.yml", "bunfig.toml")
_DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies")
_GLOB_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", ",": "|", "}": ")"}


class NodeWorkspace:
    def __init__(self, run: Run, root: Path) -> None:
        self._run, self.root = run, root
        self.manifest = manifest(root)
        self.lockfiles = [root / name for name in LOCKFILES if (root / name).is_file()]

    @cached_property
    def members(self) -> dict[Path, dict[str, Any]]:
        """Each folder's package.json, the root's included."""
        folders = [
            (self._run.root / file).parent
            for file in (self._run.workspace.all_files if self._patterns else ())
            if file.endswith("/package.json") and "node_modules/" not in file
        ]
        return {self.root: self.manifest} | {each: manifest(each) for each in folders if self.lists(each)}

    @property
    def inputs(self) -> list[Path]:
        settings = [self.root / name for name in _SETTINGS]
        manifests = [folder / "package.json" for folder in self.members]
        return [*self.lockfiles, *settings, *manifests, *self.root.glob("patches/*.patch")]

    def dependencies(self, folder: Path) -> dict[str, str]:
        tables = (self.members.get(folder, {}).get(kind) for kind in _DEPENDENCIES)
        return {name: spec for table in tables if isinstance(table, dict) for name, spec in table.items()}

    def lists(self, folder: Path) -> bool:
        if folder == self.root or not folder.is_relative_to(self.root):
            return False
        path = folder.relative_to(self.root).as_posix()
        matched = [excludes for excludes, pattern in self._patterns if pattern.fullmatch(path)]
        return bool(matched) and not any(matched)

    @cached_property
    def _patterns(self) -> list[tuple[bool, re.Pattern[str]]]:
        """Of the members' folders, each with whether it excludes."""
        if (self.root / "pnpm-workspace.yaml").is_file():
            listed = yaml_value(self.root / "pnpm-workspace.yaml", "packages")
        else:
            listed = self.manifest.get("workspaces")
            listed = listed.get("packages") if isinstance(listed, dict) else listed
        written = map(str, listed) if isinstance(listed, list) else ()
        return [(each.startswith("!"), _compiled(each.lstrip("!"))) for each in written]


def of(run: Run, package: Package) -> NodeWorkspace:
    """The workspace that lists the nearest package.json at or above the package, else that one alone."""

    def at(folder: Path) -> NodeWorkspace:
        return run.once(("node workspace", folder), lambda: NodeWorkspace(run, folder))

    above = [each for each in (package.path, *package.path.parents) if each.is_relative_to(run.root)]
    roots = [each for each in above if any((each / name).is_file() for name in ("package.json", _SETTINGS[0]))]
    if not roots:  # many a foundry.toml lists node_modules and has none
        return at(package.path)
    nearest = at(roots[0])
    listing = (workspace for workspace in map(at, roots[1:]) if workspace.lists(nearest.root))
    # A lockfile of its own says that it is installed alone, unless the workspace has one too.
    return next((each for each in listing if each.lockfiles or not nearest.lockfiles), nearest)


def manifest(folder: Path) -> dict[str, Any]:
    return manifests.package_json(folder) if (folder / "package.json").is_file() else {}


def yaml_value(path: Path, key: str) -> Any:
    """One top-level value, remembered because importing the parser costs more than the rest of a warm run."""

    def parse() -> str:
        import yaml

        try:
            document = yaml.safe_load(files.refuse_conflicts(files.read_text(path), path))
        except yaml.YAMLError as error:
            raise UsageError(f"{path} is not valid YAML.", "Correct it.", output=str(error)) from None
        return json.dumps(document.get(key) if isinstance(document, dict) else None, default=str)

    return json.loads(cache.remembered(path, key, parse))


def _compiled(pattern: str) -> re.Pattern[str]:
    parts = re.findall(r"\*\*/|\*\*|.", pattern.removeprefix("./").rstrip("/"))
    try:
        return re.compile("".join(_GLOB_PARTS.get(part, re.escape(part)) for part in parts))
    except re.error:
        raise UsageError(f"The workspace pattern `{pattern}` has unbalanced braces.", "Correct it.") from None
