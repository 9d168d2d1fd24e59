"""Which mutants `--changed` takes."""

import posixpath
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gatewright.core import files, git
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.catalogue import catalogue
from gatewright.engines.mutation import sources
from gatewright.engines.mutation.mutant import Mutant
from gatewright.gates import selection
from gatewright.gates.mutation import register
from gatewright.gates.mutation.inventory import Inventory

# The tables of [tool.gatewright] that say which mutants there are, and which tests meet them.
_SETTINGS = ("mutation", "tiers", "packages", "seed", "env", "ignore", "toolchain")
_RUNNER_SETTINGS = re.compile(r"foundry\.toml|remappings\.txt|vite(st)?\.[\w.]+|pytest\.(ini|toml)|conftest\.py")


def affected(run: Run, found: Inventory) -> Callable[[Mutant], bool]:
    """Every mutant, if there is no base to compare with or the gate's configuration differs from it."""
    base, impact = selection.merge_base(run), selection.of(run).impact
    if not (base and impact):
        return lambda _: True
    paths, package = run.once(("changed paths", base), lambda: set(impact.files)), found.package
    if _settings_changed(run, base, paths) or any(map(_RUNNER_SETTINGS.fullmatch, _within(run, package, paths))):
        return lambda _: True
    before = _register_at(run, base, package) if package.from_root(register.FILE) in paths else found.entries

    def is_affected(mutant: Mutant) -> bool:
        entry = found.entries.get(mutant.id)
        if mutant.source.path in paths or entry != before.get(mutant.id):
            return True
        return bool(entry and _killer_changed(run, package, entry, paths))

    return is_affected


def _killer_changed(run: Run, owner: Package, entry: register.Entry, paths: set[str]) -> bool:
    """Its file, or a fixture or helper beside the tests, on which it may lean."""
    if entry.survives or entry.status == "invalid":
        return False
    killer = entry.killer(owner)
    package = run.workspace.find(entry.package or owner.name)
    if not package:
        return True
    edited, helpers = run.once(("changed tests", package), lambda: _changed_tests(run, package, paths))
    return bool(helpers or (package.from_root(killer.file) in paths if killer else edited))


def _changed_tests(run: Run, package: Package, paths: set[str]) -> tuple[set[str], set[str]]:
    edited = set(filter(sources.is_test_code, _within(run, package, paths)))
    # A helper that was deleted cannot weaken a test that still passes.
    return edited, (edited & set(package.files)) - {file.path for file in catalogue(run, package).files}


def _within(run: Run, package: Package, paths: set[str]) -> list[str]:

    def by_owner() -> dict[Package, list[str]]:
        found = defaultdict(list)
        for path in paths:
            owner = run.workspace.owner_of(path)
            found[owner].append(posixpath.relpath(path, owner.folder or "."))
        return found

    return run.once(("changed paths by owner", selection.merge_base(run)), by_owner).get(package, [])


def _settings_changed(run: Run, base: git.Base, paths: set[str]) -> bool:
    def settings(manifest: dict[str, Any]) -> list[object]:
        table = manifest.get("tool", {}).get("gatewright", {})
        return [table.get(name) for name in _SETTINGS]

    def differ() -> bool:
        with suppress(tomllib.TOMLDecodeError):
            before = tomllib.loads(git.show(run.root, base.commit, "pyproject.toml") or "")
            return settings(before) != settings(files.read_toml(run.root / "pyproject.toml"))
        return True

    return "pyproject.toml" in paths and run.once(("mutation settings", base), differ)


def _register_at(run: Run, base: git.Base, package: Package) -> register.Register:
    path = package.from_root(register.FILE)
    with suppress(UsageError):  # an unreadable register vouches for nothing
        return register.parse(git.show(run.root, base.commit, path) or "", path)
    return {}
