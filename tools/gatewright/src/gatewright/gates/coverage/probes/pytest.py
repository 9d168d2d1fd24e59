"""Python, through coverage.py in the package's environment: xdist workers and child processes too."""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

import msgspec

from gatewright.core import environment, files, process
from gatewright.core.toolchain import python
from gatewright.core.toolchain.python_install import installed
from gatewright.engines.catalogue import catalogue
from gatewright.engines.runners.job import Extras, Job
from gatewright.gates.coverage import lcov
from gatewright.gates.coverage.model import Coverage
from gatewright.gates.coverage.probes.probe import Probe
from gatewright.gates.coverage.scope import Source


class _Answer(msgspec.Struct):
    version: str
    unmatched: list[str]


class PytestProbe(Probe):
    def extras(self, job: Job) -> Extras:
        if not self._import_paths:
            return Extras()
        # pytest-cov would start a measurement of its own, which suspends ours.
        rival = ["--no-cov"] if "pytest-cov" in installed(python.environment(self.run, job.package).prefix) else []
        start = ["-p", f"{__package__}.pytest_start"]
        return Extras([*start, *rival], {"COVERAGE_PROCESS_START": str(self._data / "settings.toml")})

    def collect(self) -> Iterator[Coverage]:
        """Each file is analysed by its own package's Python, which may know syntax that ours does not."""
        groups: dict[Path, list[str]] = defaultdict(list)
        for package in self.run.workspace.of_kind("python"):
            if paths := list(self.scope.of(package, "python")):
                has_tests = catalogue(self.run, package).of("pytest")
                groups[python.environment(self.run, package).python if has_tests else Path(sys.executable)] += paths
        yield from process.side_by_side(lambda group: self._report(*group), groups.items(), self.run.jobs)

    @cached_property
    def _import_paths(self) -> dict[str, str]:
        """Where each source file would be in site-packages."""
        sources = self.scope.sources.items()
        return {path: _import_path(source) for path, source in sources if source.language == "python"}

    @property
    def _data(self) -> Path:
        return self.run.once(self, self._prepare)

    def _prepare(self) -> Path:
        """Every job traces the code of every package, wherever it is installed, and nothing else."""
        folder = self.run.scratch("python-coverage")
        tops = {re.sub(r"[^\w./-]", "?", path).partition("/")[:2] for path in self._import_paths.values()}
        settings = {
            "branch": True,
            "parallel": True,
            "sigterm": True,
            "concurrency": ["thread", "multiprocessing"],
            "data_file": str(folder / "data").replace("$", "$$"),
            "include": [f"*/{top}/*" if slash else f"*/{top}" for top, slash in sorted(tops)],
        }
        rows = (f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in settings.items())
        files.write(folder / "settings.toml", "".join(["[tool.coverage.run]\n", *rows]))
        return folder

    def _report(self, interpreter: Path, paths: list[str]) -> Coverage:
        report = self.run.scratch("python-report") / "lcov.info"
        orders = {"data": str(self._data), "report": str(report), "files": {p: self._import_paths[p] for p in paths}}
        result = process.run(
            [interpreter, "-I", Path(__file__).with_name("pytest_report.py")],
            env=environment.for_tests(self.run),
            cwd=self.run.root,
            stdin=json.dumps(orders),
        ).require("coverage.py", "It needs version 7.10 or newer in the package's environment.")
        answer = msgspec.json.decode(result.stdout, type=_Answer)
        self.run.used("coverage", answer.version)
        for path in paths:
            self.tools[self.scope.sources[path].package.name]["coverage"] = answer.version
        self.notes += [
            f"Tests ran an installed copy that is not {path}; it does not count." for path in answer.unmatched
        ]
        return self.in_scope(self.run.root, lcov.parse(files.read_text(report), "coverage.py"))


def _import_path(source: Source) -> str:
    file = PurePosixPath(source.file.removeprefix("src/"))
    base = source.package.path / source.file.removesuffix(str(file))
    regular = [folder for folder in file.parents[:-1] if (base / folder / "__init__.py").exists()]
    # Under src/, the folders above a regular package are namespaces; elsewhere they are only its home.
    return str(file.relative_to(regular[-1].parent) if regular and base == source.package.path else file)
