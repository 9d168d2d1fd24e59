"""The environment in which a Python package's tests run."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gatewright.core import files
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, machine
from gatewright.core.toolchain.python_install import Installer, installed
from gatewright.core.toolchain.python_project import Project, canonical, workspace_of
from gatewright.core.toolchain.python_runtime import interpreter, running
from gatewright.core.toolchain.tool import Tool, recorded, satisfies
from gatewright.core.toolchain.uv import tool as uv
from gatewright.core.workspace import LIBRARY, Package

__all__ = ["PythonEnv", "environment", "interpreter", "is_installed", "uv"]

_SUPPORTED = ("3.11", "3.12", "3.13", "3.14")


@dataclass(frozen=True)
class PythonEnv:
    prefix: Path
    version: str

    @property
    def python(self) -> Path:
        return self.prefix / "bin/python"

    def env(self, base: Mapping[str, str]) -> dict[str, str]:
        path = f"{self.prefix / 'bin'}{os.pathsep}{base.get('PATH', os.defpath)}"
        return {**base, "PATH": path, "VIRTUAL_ENV": str(self.prefix)}

    def command(self, name: str) -> list[str]:
        """What runs a tool such as pytest. mypy and ruff are the package's if it has them, else ours."""
        if name == "ruff":
            found = machine.programs(Path(prefix, "bin/ruff") for prefix in (self.prefix, sys.prefix))
            return [str(found[0])] if found else [sys.executable, "-m", name]
        if name == "mypy" and name not in installed(self.prefix):
            return [sys.executable, "-m", name, f"--python-executable={self.python}"]
        return [str(self.python), "-m", name]


def environment(run: Run, package: Package) -> PythonEnv:
    """On the matrix leg's Python, else the development one. Installed or refreshed if it is stale."""
    if run.origin:
        return environment(run.origin, run.origin.workspace.owner_of(package.folder))
    found, installer = _plan(run, package)
    if installer:
        run.once(("python env", found.prefix), installer.ensure)
    return found


def nearest_environment(run: Run, package: Package) -> PythonEnv:
    """The package's own if it is a Python package, else the root's."""
    return environment(run, package if "python" in package.kinds else run.workspace.owner_of(""))


def is_installed(run: Run, package: Package) -> bool:
    _, installer = _plan(run, package)
    return installer is None or installer.tracker.is_fresh()


def _plan(run: Run, package: Package) -> tuple[PythonEnv, Installer | None]:
    projects = workspace_of(run, package)
    base = _base(run, projects[0])
    owner = projects[0].folder
    # Every member counts: the root's tests import them, and must not get another checkout's copies.
    shared = owner == run.root and base == running() and not _runs_apart(run)
    if shared and run.once("running environment fits", lambda: _running_holds(projects)):
        return PythonEnv(Path(sys.prefix), base.version), None
    label = "root" if owner == run.root else f"{owner.name}-{cache.digest(str(owner.relative_to(run.root)))[:6]}"
    prefix = run.state / "envs" / f"{label}-{base.version}"
    return PythonEnv(prefix, base.version), Installer(run, projects, prefix, base)


def _base(run: Run, root: Project) -> Tool:
    """The repository's own environment was made by `uv run`, which has already honoured its pin."""
    if run.options.python:
        return interpreter(run, run.options.python)
    if root.folder == run.root and not _runs_apart(run):
        return recorded(run, running())
    pin = root.folder / ".python-version"
    if pin.is_file() and (found := re.search(r"^[^#\n]*?(3\.[0-9]+(\.[0-9]+)?)", files.read_text(pin), re.M)):
        return interpreter(run, found[1])
    return interpreter(run, run.once(("python for", root.folder), lambda: _allowed_version(root)))


def _allowed_version(project: Project) -> str:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    source = f"{project.folder}/pyproject.toml requires Python `{project.requires_python}`"
    try:
        allowed = SpecifierSet(project.requires_python)
    except InvalidSpecifier:
        raise UsageError(f"{source}, which is no range of versions.", "Write it like `>=3.11`.") from None
    if running().version in allowed:
        return ".".join(map(str, sys.version_info[:2]))
    for version in _SUPPORTED:
        if not satisfies(running().version, version) and f"{version}.99" in allowed:
            return version
    raise UsageError(f"{source}; the tiers need 3.11 or newer.", "Widen it, or add a .python-version.")


def _runs_apart(run: Run) -> bool:
    """Gatewright has an environment of its own, which knows nothing of the root project's lockfile."""
    return run.once("runs apart", lambda: Path(sys.prefix).resolve().is_relative_to(run.root / LIBRARY))


def _running_holds(projects: Sequence[Project]) -> bool:
    """Whether the environment that runs Gatewright has what the projects need, from this checkout."""
    present = installed(Path(sys.prefix))
    return all(_is_held(project, present) for project in projects)


def _is_held(project: Project, present: Mapping[str, Path]) -> bool:
    if not all(_is_met(line, present) for line in project.requirements):
        return False
    if not project.is_installable:
        return True
    if project.name not in present:
        return False
    origin = present[project.name] / "direct_url.json"
    recorded_origin = files.read_json(origin, dict[str, object]) if origin.is_file() else {}
    editable = recorded_origin.get("dir_info") == {"editable": True}
    return editable and recorded_origin.get("url") == project.folder.as_uri()


def _is_met(line: str, present: Mapping[str, Path]) -> bool:
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        wanted = Requirement(re.split(r"(?:^|\s)(?:#|--|\\)", line)[0])
    except InvalidRequirement:  # a comment, or an option of a requirements file
        return True
    if wanted.marker and not wanted.marker.evaluate():
        return True
    found = present.get(canonical(wanted.name))
    return found is not None and wanted.specifier.contains(found.stem.partition("-")[2], prereleases=True)
