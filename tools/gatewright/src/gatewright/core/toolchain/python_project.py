"""What a Python package needs for its tests, in whichever style its files declare it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gatewright.core import files
from gatewright.core.errors import UsageError

# The groups and extras that by convention hold what tests, linters and type checkers need.
_FOR_CHECKS = re.compile(r"(dev|develop|development|tests?|testing|lint|typing|types|typecheck)")
_REQUIREMENTS = re.compile(
    r"(requirements([-_./](base|{0}))?|{0}[-_/]requirements)\.txt".format(_FOR_CHECKS.pattern)
)
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")


def canonical(name: str) -> str:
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
    def groups(self) -> list[str]:
        return sorted(filter(_FOR_CHECKS.fullmatch, self.table("dependency-groups")))

    @property
    def extras(self) -> list[str]:
        return sorted(filter(_FOR_CHECKS.fullmatch, self.table("project", "optional-dependencies")))

    @property
    def requirement_files(self) -> list[Path]:
        found = (
            path
            for pattern in ("*.txt", "requirements/*.txt", "test*/*.txt")
            for path in self.folder.glob(pattern)
        )
        return sorted(
            path for path in found if _REQUIREMENTS.fullmatch(path.relative_to(self.folder).as_posix())
        )

    @property
    def inputs(self) -> list[Path]:
        names = ("pyproject.toml", "uv.lock", "uv.toml", "poetry.lock", "setup.py", "setup.cfg")
        included = (*self.folder.glob("*requirements*.txt"), *self.folder.glob("requirements/*.txt"))
        constraints = self.folder.glob("constraints*.txt")
        return [*(self.folder / name for name in names), *self.requirement_files, *included, *constraints]

    @property
    def needed(self) -> set[str]:
        """The distributions that it needs on every platform."""
        groups, extras = self.table("dependency-groups"), self.table("project", "optional-dependencies")
        declared = [
            *self.table("project").get("dependencies", []),
            *(line for name in self.groups for line in groups[name]),
            *(line for name in self.extras for line in extras[name]),
            *self.poetry_requirements(),
            *(line for path in self.requirement_files for line in files.read_text(path).splitlines()),
        ]
        return set(_names(declared)) | ({self.name} if self.is_installable and self.name else set())

    def poetry_requirements(self) -> list[str]:
        """Poetry's own tables, which no other installer reads."""
        poetry = self.table("tool", "poetry")
        groups = filter(_FOR_CHECKS.fullmatch, poetry.get("group", {}))
        tables = [
            {} if self.is_installable else poetry.get("dependencies", {}),  # else the build reads them
            poetry.get("dev-dependencies", {}),
            *(self.table("tool", "poetry", "group", name, "dependencies") for name in groups),
        ]
        return [self._from_poetry(*item) for table in tables for item in table.items() if item[0] != "python"]

    def poetry_pins(self) -> list[str]:
        """poetry.lock as constraints. A name that is locked at several versions is left to the resolver."""
        lockfile = self.folder / "poetry.lock"
        locked = files.read_toml(lockfile).get("package", []) if lockfile.is_file() else []
        versions: dict[str, set[str]] = {}
        for each in locked:
            if each.get("source", {}).get("type", "legacy") == "legacy":
                versions.setdefault(each["name"], set()).add(each["version"])
        return [f"{name}=={min(found)}" for name, found in versions.items() if len(found) == 1]

    @property
    def requires_python(self) -> str:
        poetry = self.table("tool", "poetry", "dependencies").get("python", "*")
        return str(self.table("project").get("requires-python") or poetry_specifier(poetry))

    def _from_poetry(self, name: str, spec: Any) -> str:
        if isinstance(spec, str):
            return name + poetry_specifier(spec)
        if not isinstance(spec, dict):  # one constraint for each Python: poetry.lock, or the resolver, picks
            return name
        name += f"[{','.join(spec['extras'])}]" if spec.get("extras") else ""
        marker = f" ; {spec['markers']}" if "markers" in spec else ""
        if "path" in spec:
            return f"{name} @ {(self.folder / spec['path']).resolve().as_uri()}{marker}"
        if "git" in spec:
            revision = spec.get("rev") or spec.get("tag") or spec.get("branch")
            return f"{name} @ git+{spec['git']}{f'@{revision}' if revision else ''}{marker}"
        return (
            name
            + (f" @ {spec['url']}" if "url" in spec else poetry_specifier(spec.get("version", "*")))
            + marker
        )


def poetry_specifier(constraint: str) -> str:
    """Poetry's `^1.2` and `~1.2` in the standard syntax, which has no way to say `||`."""
    if "|" in constraint:
        return ""
    clauses = re.findall(r"([\^~<>=!]*)\s*([0-9][\w.*+!-]*)", constraint)
    return ",".join(_clause(operator, version) for operator, version in clauses)


def _clause(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return f"{'==' if operator in ('', '=') else operator}{version}"
    parts = [int(part) for part in re.findall(r"(?:^|\.)([0-9]+)", version)]
    first_nonzero = next((index for index, part in enumerate(parts) if part), len(parts) - 1)
    held = first_nonzero if operator == "^" else min(1, len(parts) - 1)
    return f">={version},<{'.'.join(map(str, [*parts[:held], parts[held] + 1]))}"


def _names(requirements: Iterable[object]) -> Iterator[str]:
    for line in requirements:
        if isinstance(line, str) and ";" not in line and (match := _NAME.match(line.strip())):
            yield canonical(match[0])
