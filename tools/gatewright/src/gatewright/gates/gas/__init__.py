"""The gas gate: one forge run against `.gas-snapshot` and `snapshots/*.json`."""

from gatewright.core.run import Run
from gatewright.gates import selection
from gatewright.gates.gas import subjects
from gatewright.gates.verdict import Skip, Verdict


def foresee(run: Run) -> Skip | None:
    if subjects.selected(run):
        return None
    return selection.of(run).nothing("forge test to measure", exists=bool(subjects.everywhere(run)))


def check(run: Run) -> Verdict:
    from gatewright.gates.gas import gate

    return gate.check(run)
