from __future__ import annotations

from typing import TYPE_CHECKING

from gatewright.core.options import FLAGS
from gatewright.faces.tasks.define import command, stage

if TYPE_CHECKING:
    from gatewright.core.run import Run
    from gatewright.gates.verdict import Verdict


@stage("suites.check")
def check(run: Run) -> Verdict:
    """Fail on a test file that no tier runs or two own, and on a dangling entry."""
    from gatewright.gates import ownership

    return ownership.check(run)


@command("suites.run", FLAGS, bail="Stop at the first that fails.")
def run_suites(run: Run, bail: bool = False) -> int:
    """Run your own suites, gates and required evidence; live ones only by name."""
    from gatewright.faces import main
    from gatewright.gates import plan

    complete = not (run.options.suite or run.options.tier or run.options.lane)
    return main.several_stages(run, "suites.run", plan.for_own(run), bail=bail, complete=complete)
