"""TypeScript and JavaScript, through the package's own coverage provider for vitest."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gatewright.core import files
from gatewright.core.errors import CouldNotRun
from gatewright.core.run import Run
from gatewright.core.workspace import SCRIPTS, Package
from gatewright.engines.report import Check
from gatewright.engines.runners.job import Extras, Job
from gatewright.engines.runners.vitest import literal_glob, root_of, version_of
from gatewright.gates.coverage.model import Coverage, File, Points
from gatewright.gates.coverage.probes.probe import Probe, report_text
from gatewright.gates.coverage.scope import Scope

_ANY_SCRIPT = f"*.{{{','.join(suffix[1:] for suffix in SCRIPTS)}}}"
_NO_PROVIDER = re.compile(r"Cannot find (?:dependency|package) '(@vitest/coverage-\w+)'")
_SETTINGS = {
    "enabled": "true",
    "reporter": "json",  # its lcov has no statements
    "allowExternal": "true",
    "excludeAfterRemap": "false",
    # The project's thresholds would judge one tier alone, and can rewrite its configuration file.
    "thresholds": "0",
}


class _Position(msgspec.Struct):
    line: int | None = None
    column: int | None = None


class _Span(msgspec.Struct):
    start: _Position

    @property
    def point(self) -> str:
        return f"{self.start.line or 0}:{self.start.column}"


class _Placed(msgspec.Struct):
    loc: _Span
    name: str = ""
    type: str = ""


class _Istanbul(msgspec.Struct, rename="camel"):
    statement_map: dict[str, _Span]
    fn_map: dict[str, _Placed]
    branch_map: dict[str, _Placed]
    s: dict[str, int]
    f: dict[str, int]
    b: dict[str, list[int]]


class VitestProbe(Probe):
    def __init__(self, run: Run, scope: Scope) -> None:
        super().__init__(run, scope)
        self._folders: dict[Path, Job] = {}

    def extras(self, job: Job) -> Extras:
        folder = self.run.scratch("vitest-coverage") / "report"  # vitest wipes the folder that it is given
        self._folders[folder] = job
        settings = [
            *_SETTINGS.items(),
            ("reportsDirectory", folder),
            *(("include", glob) for glob in self._include(job.package)),
            *(("exclude", glob) for glob in ("**/node_modules/**", *self._builds)),
        ]
        return Extras([f"--coverage.{name}={value}" for name, value in settings])

    def collect(self) -> Iterator[Coverage]:
        for folder, job in self._folders.items():
            if version := version_of(self.run, job.package):
                self.tools[job.package.name]["vitest"] = version
            report = self.in_scope(job.package.path, parse(report_text(folder / "coverage-final.json", job)))
            if (own := self.scope.of(job.package, "typescript")) and own.keys().isdisjoint(report):
                raise CouldNotRun(
                    f"vitest ran the {job.tier} tests of {job.package.name}, and measured none of its source files.",
                    "Check `root` and `coverage` in its configuration, and that its coverage provider has its version.",
                )
            yield report

    def explain(self, failure: Check) -> Check:
        if not (missing := _NO_PROVIDER.search(failure.output)):
            return failure
        remedy = f"Add {missing[1]}, in vitest's version, to the package's devDependencies."
        return replace(failure, outcome="error", reason=f"vitest has no coverage provider. {remedy}")

    @cached_property
    def _builds(self) -> list[str]:
        """Source maps lead from a build back to its sources, but not to the same points in them."""
        return [
            f"{literal_glob(str(package.path / name))}/**"
            for package in self.run.workspace.of_kind("node")
            for name in ("dist", "build", "lib", "out")
            if (name == "dist" or (package.path / name).is_dir())
            and not any(each.file.startswith(f"{name}/") for each in self.scope.of(package, "typescript").values())
        ]

    def _include(self, package: Package) -> list[str]:
        root = root_of(package)
        if not version_of(self.run, package).startswith(("1.", "2.", "3.")):
            # A pattern finds unloaded files only where it points, but admits loaded ones anywhere in their path.
            inside = "".join(f"{literal_glob(part)}/" for part in package.path.relative_to(root).parts)
            return sorted({_ANY_SCRIPT, *(inside + glob for glob in self._globs(package))})
        # These match a pattern against the whole absolute path, and look for unloaded files only under their root.
        every = self.run.workspace.of_kind("node")
        return [f"{literal_glob(str(each.path))}/{glob}" for each in every for glob in self._globs(each)]

    def _globs(self, package: Package) -> list[str]:
        tops = {each.file.partition("/")[:2] for each in self.scope.of(package, "typescript").values()}
        return sorted({f"{literal_glob(top)}/**/{_ANY_SCRIPT}" if slash else _ANY_SCRIPT for top, slash in tops})


def parse(text: str) -> Coverage:
    """Istanbul's JSON."""
    report = files.parse_json(text, dict[str, _Istanbul], "vitest's coverage report")
    return {path: _file(each) for path, each in report.items()}


def _file(found: _Istanbul) -> File:
    file: File = {"lines": {}, "branches": {}, "functions": {}, "statements": {}}
    for key, span in found.statement_map.items():
        _place(file["statements"], span.point, found.s[key])
        line = str(span.start.line or 0)
        file["lines"][line] = max(file["lines"].get(line, 0), found.s[key])
    if any(function.name == "(empty-report)" for function in found.fn_map.values()):
        # Before vitest 4, V8 gives an unloaded file one made-up function and branch, which no other tier could cover.
        return file
    for key, function in found.fn_map.items():
        _place(file["functions"], f"{function.loc.start.line or 0}:{function.name}", found.f[key])
    for key, branch in found.branch_map.items():
        for arm, hits in enumerate(found.b[key]):
            _place(file["branches"], f"{branch.loc.point} {branch.type} {arm}", hits)
    return file


def _place(points: Points, point: str, hits: int) -> None:
    """Nested constructs can start at one place. V8's count for an implicit `else` can be negative."""
    while point in points:
        point += "'"
    points[point] = max(0, hits)
