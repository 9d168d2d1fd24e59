from __future__ import annotations

from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import stage

if TYPE_CHECKING:
    from gatewright.core.run import Run
    from gatewright.gates.verdict import Verdict


@stage("gas.check")
def check(run: Run) -> Verdict:
    """Fail if gas rose past its limit or budget."""
    from gatewright.gates import gas

    return gas.check(run)


@stage("gas.update", prune="Also drop the rows of other tiers and of excluded tests.")
def update(run: Run, prune: bool = False) -> Verdict:
    """Accept today's gas figures as the baseline."""
    from gatewright.gates.gas.update import update

    return update(run, prune)


@stage(
    "gas.diff",
    recorded="Compare the two baselines, and run no test.",
    functions="Also show each function's figures from forge's gas report.",
)
def diff(run: Run, recorded: bool = False, functions: bool = False) -> Verdict:
    """Show how gas changed since the merge base."""
    from gatewright.gates.gas.diff import diff

    return diff(run, recorded=recorded, per_function=functions)
