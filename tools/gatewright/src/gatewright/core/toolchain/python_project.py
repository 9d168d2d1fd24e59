"""What a Python package needs for its tests, in whichever style its files declare it."""

import re
from pathlib import Path
from typing import Any

from gatewright.core import files
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain import poetry
from gatewright.core.workspace import Package

# The groups and extras that by convention hold what tests, linters and type checkers need.
_FOR_CHECKS = re.compile(r"(dev|develop|development|tests?|testing|lint|typing|types|typecheck)")
_REQUIREMENTS = re.compile(
    rf"(requirements([-_./](base|{_FOR_CHECKS.pattern}))?|{_FOR_CHECKS.pattern}[-_/]requirements)\.txt"
)


def canonical(name: str) -> str:
    """As `packaging.utils.canonicalize_name`, whose import every `plan` would pay for."""
    return re.sub(r"[-_.]+", "-", name).lower()


class Project:
    def __init__(self, folder: Path, pyproject: dict[str, Any]) -> None:
        self.folder, self._pyproject = folder, pyproject

    def table(self, *keys: str) -> dict[str, Any]:
        found: Any = self._pyproject
        for key in keys:
            found = found.get(key, {})
            if not isinstance(found, dict):
                raise UsageError(f"`{key}` in {self.folder}/pyproject.toml is not a table.", "Correct it.")
        return dict(found)

    @property
    def name(self) -> str:
        return canonical(self.table("project").get("name") or self.table("tool", "poetry").get("name") or "")

    @property
    def is_installable(self) -> bool:
        switches = (self.table("tool", "uv").get("package"), self.table("tool", "poetry").get("package-mode"))
        buildable = "build-system" in self._pyproject or (self.folder / "setup.py").is_file()
        return False not in switches and (buildable or True in switches)

    @property
    def members(self) -> list[Path]:
        """The other folders of the uv workspace that it is the root of."""

        def matching(key: str) -> set[Path]:
            patterns = self.table("tool", "uv", "workspace").get(key, [])
            relative = (each for each in patterns if each.strip("./") and not each.startswith("/"))
            try:
                return {path for pattern in relative for path in self.folder.glob(pattern)}
            except ValueError as error:
                raise UsageError(
                    f"The workspace {key} in {self.folder}/pyproject.toml: {error}.", "Correct it."
                ) from None

        return sorted(matching("members") - matching("exclude"))

    @property
    def groups(self) -> list[str]:
        return sorted(filter(_FOR_CHECKS.fullmatch, self.table("dependency-groups")))

    @property
    def extras(self) -> list[str]:
        return sorted(filter(_FOR_CHECKS.fullmatch, self.table("project", "optional-dependencies")))

    @property
    def requirement_files(self) -> list[Path]:
        found = (
            path for pattern in ("*.txt", "requirements/*.txt", "test*/*.txt") for path in self.folder.glob(pattern)
        )
        return sorted(path for path in found if _REQUIREMENTS.fullmatch(path.relative_to(self.folder).as_posix()))

    @property
    def inputs(self) -> list[Path]:
        names = ("pyproject.toml", "uv.lock", "uv.toml", "poetry.lock", "setup.py", "setup.cfg")
        included = (*self.folder.glob("*requirements*.txt"), *self.folder.glob("requirements/*.txt"))
        constraints = self.folder.glob("constraints*.txt")
        return [*(self.folder / name for name in names), *self.requirement_files, *included, *constraints]

    @property
    def requirements(self) -> list[str]:
        """All that it declares for its checks, with whatever else stands in its requirements files."""
        groups, extras = self.table("dependency-groups"), self.table("project", "optional-dependencies")
        declared = [
            *self.table("project").get("dependencies", []),
            *(line for name in self.groups for line in groups[name]),
            *(line for name in self.extras for line in extras[name]),
            *self.poetry_requirements(),
            *(line for path in self.requirement_files for line in files.read_text(path).splitlines()),
        ]
        return [line for line in declared if isinstance(line, str)]

    def poetry_requirements(self) -> list[str]:
        """Poetry's own tables, which no other installer reads."""
        own = self.table("tool", "poetry")
        groups = filter(_FOR_CHECKS.fullmatch, own.get("group", {}))
        tables = [
            {} if self.is_installable else own.get("dependencies", {}),  # else the build reads them
            own.get("dev-dependencies", {}),
            *(self.table("tool", "poetry", "group", name, "dependencies") for name in groups),
        ]
        return [
            poetry.requirement(self.folder, *item) for table in tables for item in table.items() if item[0] != "python"
        ]

    @property
    def requires_python(self) -> str:
        own = str(self.table("tool", "poetry", "dependencies").get("python", "*"))
        return str(self.table("project").get("requires-python") or poetry.specifier(own))


def workspace_of(run: Run, package: Package) -> list[Project]:
    """The root and the members of the uv workspace that the package is in, else the package alone."""

    def find() -> dict[Path, list[Project]]:
        projects = {each.path: Project(each.path, each.pyproject) for each in run.workspace.of_kind("python")}
        found: dict[Path, list[Project]] = {}
        for _, root in sorted(projects.items()):
            together = [root, *(projects[folder] for folder in root.members if folder in projects)]
            found |= {each.folder: together for each in together if each.folder not in found}
        return found

    return run.once("python workspaces", find).get(package.path) or [Project(package.path, package.pyproject)]
