from __future__ import annotations

from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import stage

if TYPE_CHECKING:
    from gatewright.core.run import Run
    from gatewright.gates.verdict import Verdict


@stage("mutation.check")
def check(run: Run) -> Verdict:
    """Check that the mutant register describes the code. Runs no test."""
    from gatewright.gates import mutation

    return mutation.check(run)


@stage("mutation.run")
def run_mutants(run: Run) -> Verdict:
    """Plant each mutant in a copy, and fail on a survivor that is not registered."""
    from gatewright.gates.mutation.run import check

    return check(run)


@stage("mutation.update")
def update(run: Run) -> Verdict:
    """Run the mutants, and record the results in each package's register."""
    from gatewright.gates.mutation.update import update

    return update(run)
