"""Filling a Python environment with uv. No lockfile is written or changed."""

import re
from pathlib import Path

import gatewright
from gatewright.core import files, process
from gatewright.core.errors import GateFailed
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, poetry, uv
from gatewright.core.toolchain.installs import Install
from gatewright.core.toolchain.python_project import Project, canonical
from gatewright.core.toolchain.tool import Tool, install_remedy

# What the tiers and the pytest plugin need beside the package. A version that the package has is kept.
COMPANIONS = ("pytest", "pytest-xdist", "coverage", "msgspec")
# The library is not on PyPI, where anyone could take its name. A marker that never holds drops it.
_NOT_THE_LIBRARY = "gatewright ; sys_platform == 'none'"
LIBRARY = Path(gatewright.__file__).parent


def installed(prefix: Path) -> dict[str, Path]:
    """Each distribution's metadata folder, by name."""
    found = prefix.glob("lib/python3*/site-packages/*.dist-info")
    return {canonical(path.name.partition("-")[0]): path for path in sorted(found)}


class Installer:
    """`projects` are installed together: a workspace's root and then its members, or one package."""

    def __init__(self, run: Run, projects: list[Project], prefix: Path, base: Tool) -> None:
        self._run, self._projects, self._prefix, self._base = run, projects, prefix, base
        self._folder = projects[0].folder
        inputs = {path for project in projects for path in project.inputs}
        self.tracker = Install(run, prefix, inputs, (base, COMPANIONS, LIBRARY), self._state)

    def ensure(self) -> None:
        self.tracker.ensure(f"{self._folder} for Python {self._base.version}", self._install)

    def _state(self) -> object:
        return cache.stamp(self._prefix / "bin/python"), [path.name for path in installed(self._prefix).values()]

    def _install(self) -> None:
        if (self._folder / "uv.lock").is_file():
            self._sync()
        else:
            self._resolve()
        self._add_companions()
        for site in self._prefix.glob("lib/python3*/site-packages"):
            self._link_library(site)
            self._link_sources(site)

    def _sync(self) -> None:
        groups = {f"--group={name}" for project in self._projects for name in project.groups}
        extras = {f"--extra={name}" for project in self._projects for name in project.extras}
        wanted = ["--all-packages", *sorted(groups | extras), f"--python={self._base.path}"]
        self._uv("sync", "--locked", *wanted)

    def _resolve(self) -> None:
        self._uv("venv", "--clear", "--no-project", f"--python={self._base.path}", self._prefix)
        lines = [line for project in self._projects for line in project.poetry_requirements()]
        pins = [pin for project in self._projects for pin in poetry.pins(project.folder)]
        self._pip([each for project in self._projects for each in _arguments(project)], lines, pins)

    def _add_companions(self) -> None:
        present = installed(self._prefix)
        if missing := [name for name in COMPANIONS if name not in present]:
            # What is there is held in place, so that the companions fit the pins, not the reverse.
            from_index = (path for path in present.values() if not (path / "direct_url.json").exists())
            self._pip([], missing, [path.stem.replace("-", "==") for path in from_index])

    def _link_library(self, site: Path) -> None:
        """The plugin, without the library's dependencies, which could conflict with the package's pins."""
        if "gatewright" not in installed(self._prefix):
            (site / "gatewright").unlink(missing_ok=True)
            (site / "gatewright").symlink_to(LIBRARY)

    def _link_sources(self, site: Path) -> None:
        """pip installs a project that names no build system, and its tests rely on that; uv does not."""
        unbuilt = (each for each in self._projects if each.name and not each.is_installable)
        files.write(site / "gatewright-sources.pth", "".join(f"{each.folder / 'src'}\n" for each in unbuilt))

    def _pip(self, arguments: list[str], requirements: list[str], constraints: list[str]) -> None:
        if not (arguments or requirements):
            return
        lists = {"requirements": requirements, "constraints": constraints, "overrides": [_NOT_THE_LIBRARY]}
        paths = {flag: self._prefix / f"{flag}.txt" for flag, lines in lists.items() if lines}
        files.write_all({path: "\n".join(lists[flag]) for flag, path in paths.items()})

        listed = [f"--{flag}={path}" for flag, path in paths.items()]
        self._uv("pip", "install", "--compile-bytecode", f"--python={self._prefix}", *arguments, *listed)

    def _uv(self, *arguments: str | Path) -> None:
        result = uv.call(self._run, arguments, self._folder, UV_PROJECT_ENVIRONMENT=str(self._prefix))
        self._refuse_outdated(result)
        result.require(f"Installing {self._folder} for Python {self._base.version}: uv", install_remedy(self._run))

    def _refuse_outdated(self, result: process.Result) -> None:
        if not result.ok and re.search(r"needs\s+to\s+be\s+updated", result.stderr):
            raise GateFailed(
                f"{self._folder / 'uv.lock'} does not match pyproject.toml.",
                f"Run `uv lock` in {self._folder}, and commit the lockfile.",
                output=result.output,
            )


def _arguments(project: Project) -> list[str]:
    manifest = project.folder / "pyproject.toml"
    arguments = [f"--group={manifest}:{name}" for name in project.groups]
    arguments += [f"--requirements={path}" for path in project.requirement_files]
    if project.is_installable:
        extras = f"[{','.join(project.extras)}]" if project.extras else ""
        return [*arguments, f"--editable={project.folder.as_uri()}{extras}"]
    if project.table("project"):
        return [*arguments, f"--requirements={manifest}", *(f"--extra={name}" for name in project.extras)]
    return arguments
