"""`fork.facts`: values from a pinned block, kept between markers in the docs. Nothing here can sign or send."""

from gatewright.core.run import Run
from gatewright.gates.facts import gate
from gatewright.gates.verdict import Verdict


def check(run: Run) -> Verdict:
    """`fork.facts --check`, in the form that `[tool.gatewright.gates]` takes."""
    return gate.refresh(run, gate.Orders(compare=True))
