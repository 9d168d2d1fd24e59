from __future__ import annotations

from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import stage

if TYPE_CHECKING:
    from gatewright.core.run import Run
    from gatewright.gates.verdict import Verdict


@stage("fmt")
def fmt(run: Run) -> Verdict:
    """Have the tools of `nox -s lint` correct what they can, and show what is left."""
    from gatewright.gates import fmt

    return fmt.everything(run)
