"""The contracts gate: code size, storage layout and generated ABI bindings."""

from gatewright.core.run import Run
from gatewright.gates import selection
from gatewright.gates.contracts import subjects
from gatewright.gates.verdict import Skip, Verdict


def foresee(run: Run) -> Skip | None:
    if subjects.selected(run):
        return None
    return selection.of(run).nothing("contract", exists=bool(subjects.everywhere(run)))


def check(run: Run) -> Verdict:
    from gatewright.gates.contracts import gate

    return gate.check(run)
