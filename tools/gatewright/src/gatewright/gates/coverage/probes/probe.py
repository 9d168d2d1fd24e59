"""What the probes have in common."""

import os
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from gatewright.core.errors import CouldNotRun
from gatewright.core.files import read_text
from gatewright.core.run import Run
from gatewright.engines.report import Check
from gatewright.engines.runners.job import Extras, Job
from gatewright.gates.coverage.model import Coverage
from gatewright.gates.coverage.scope import Scope


class Probe(ABC):
    """Every process reports into a new scratch folder, so no earlier report can be read by mistake.

    `tools` gives, by package, the versions and settings that shaped its figures.
    """

    def __init__(self, run: Run, scope: Scope) -> None:
        self.run, self.scope = run, scope
        self.tools: dict[str, dict[str, str]] = defaultdict(dict)
        self.notes: list[str] = []

    @abstractmethod
    def extras(self, job: Job) -> Extras: ...

    @abstractmethod
    def collect(self) -> Iterator[Coverage]:
        """Called once, after every test has passed."""

    def explain(self, failure: Check) -> Check:
        """A failure of the runner itself, with a remedy if measuring was the cause."""
        return failure

    def in_scope(self, folder: Path, report: Coverage) -> Coverage:
        """`report`, whose paths are absolute or relative to `folder`, by path in the repository."""
        paths = {given: os.path.relpath((folder / given).resolve(), self.run.root) for given in report}
        return {path: report[given] for given, path in paths.items() if path in self.scope.sources}


def report_text(path: Path, job: Job) -> str:
    if not path.is_file():
        raise CouldNotRun(
            f"{job.runner} ran the {job.tier} tests of {job.package.name}, but wrote no coverage report.",
            f"Check that {job.runner}'s own configuration leaves coverage to its command line.",
        )
    return read_text(path)
