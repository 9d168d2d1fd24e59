"""The environment in which a Python package's tests run."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gatewright.core import files
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, python_install
from gatewright.core.toolchain.installs import Install
from gatewright.core.toolchain.python_install import Installer, installed
from gatewright.core.toolchain.python_project import Project
from gatewright.core.toolchain.python_runtime import interpreter, running
from gatewright.core.toolchain.tool import Tool, recorded, satisfies
from gatewright.core.toolchain.uv import tool as uv
from gatewright.core.workspace import Package

__all__ = ["PythonEnv", "environment", "interpreter", "uv"]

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
            from ruff import find_ruff_bin

            own = self.prefix / "bin/ruff"
            return [str(own) if own.exists() else find_ruff_bin()]
        if name == "mypy" and name not in installed(self.prefix):
            return [sys.executable, "-m", name, f"--python-executable={self.python}"]
        return [str(self.python), "-m", name]


def environment(run: Run, package: Package) -> PythonEnv:
    """On the matrix leg's Python, else the development one. Installed or refreshed if it is stale."""
    found, install = _plan(run, package)
    if install:
        run.once(("python env", found.prefix), install)
    return found


def _plan(run: Run, package: Package) -> tuple[PythonEnv, partial[None] | None]:
    project = Project(package.path, package.pyproject)
    projects = _workspace(run, package)
    base = _base(run, project, projects[0])
    if projects[0].folder == run.root and base == running() and _running_holds(project):
        return PythonEnv(Path(sys.prefix), base.version), None
    owner = projects[0].folder.relative_to(run.root).as_posix()
    label = "root" if owner == "." else f"{projects[0].folder.name}-{cache.digest(owner)[:6]}"
    prefix = run.state / "envs" / f"{label}-{base.version}"
    tracker = Install(
        run,
        prefix,
        {path for each in projects for path in each.inputs},
        (base, python_install.COMPANIONS, python_install.LIBRARY),
        lambda: (cache.stamp(prefix / "bin/python"), [path.name for path in installed(prefix).values()]),
    )
    what = f"{projects[0].folder} for Python {base.version}"
    return PythonEnv(prefix, base.version), partial(
        tracker.ensure, what, Installer(run, projects, prefix, base).install
    )


def _workspace(run: Run, package: Package) -> list[Project]:
    """The root and the members of the uv workspace that the package is in, else the package alone."""
    projects = run.once(
        "python projects",
        lambda: [Project(each.path, each.pyproject) for each in run.workspace.of_kind("python")],
    )
    for root in sorted(projects, key=lambda each: each.folder):
        if package.path.is_relative_to(root.folder) and (table := root.table("tool", "uv", "workspace")):
            listed, excluded = (
                {
                    path
                    for pattern in table.get(key, [])
                    if pattern.strip("./")
                    for path in root.folder.glob(pattern)
                }
                for key in ("members", "exclude")
            )
            if package.path in (listed - excluded) | {root.folder}:
                return [root, *(each for each in projects if each.folder in listed - excluded)]
    return [Project(package.path, package.pyproject)]


def _base(run: Run, project: Project, root: Project) -> Tool:
    """The repository's own environment was made by `uv run`, which has already honoured its pin."""
    if run.options.python:
        return interpreter(run, run.options.python)
    if root.folder == run.root:
        return recorded(run, running())
    pin = root.folder / ".python-version"
    if pin.is_file() and (found := re.search(r"^[^#\n]*?(3\.[0-9]+(\.[0-9]+)?)", files.read_text(pin), re.M)):
        return interpreter(run, found[1])
    return interpreter(run, run.once(("python for", project.folder), lambda: _allowed_version(project)))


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


def _running_holds(project: Project) -> bool:
    """Whether the environment that runs Gatewright has what the project needs, from this checkout."""
    present = installed(Path(sys.prefix))
    if not project.needed | {"pytest", "pytest-xdist"} <= present.keys():
        return False
    if not (project.is_installable and project.name):
        return True
    origin = present[project.name] / "direct_url.json"
    recorded_origin = files.read_json(origin, dict[str, object]) if origin.is_file() else {}
    editable = recorded_origin.get("dir_info") == {"editable": True}
    return editable and recorded_origin.get("url") == project.folder.as_uri()
