"""Writes `.gatewright/coverage/lcov.info` and the HTML beside it."""

import shutil
from contextlib import AbstractContextManager

from gatewright.core import files
from gatewright.core.run import Run
from gatewright.gates.coverage import lcov, pages
from gatewright.gates.coverage.model import Coverage
from gatewright.gates.coverage.scope import Scope
from gatewright.gates.verdict import Verdict

PLACES = {"lcov": ".gatewright/coverage/lcov.info", "html": ".gatewright/coverage/html/index.html"}


def clear(run: Run) -> None:
    """An earlier run's reports must not outlive a run that fails."""
    with _locked(run):
        _remove(run)


def write(run: Run, scope: Scope, coverage: Coverage, verdict: Verdict) -> None:
    draft = run.scratch("coverage-html") / "html"
    draft.mkdir()
    for name, text in pages.render(run.root, scope, coverage, verdict):
        (draft / name).write_text(text, "utf-8")
    with _locked(run):
        _remove(run)
        files.write(run.root / PLACES["lcov"], lcov.render(coverage))
        draft.rename((run.root / PLACES["html"]).parent)


def _remove(run: Run) -> None:
    (run.root / PLACES["lcov"]).unlink(missing_ok=True)
    shutil.rmtree((run.root / PLACES["html"]).parent, ignore_errors=True)


def _locked(run: Run) -> AbstractContextManager[None]:
    return files.locked(run.state / "coverage" / "lock", "another run to write its coverage report")
