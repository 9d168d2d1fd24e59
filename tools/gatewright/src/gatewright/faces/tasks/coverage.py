from __future__ import annotations

from typing import TYPE_CHECKING

from gatewright.core.options import FLAGS
from gatewright.faces.tasks.define import command, stage

if TYPE_CHECKING:
    from gatewright.core.run import Run
    from gatewright.gates.verdict import Verdict

_MERGE = "Run no test: use the parts that the shards stored in .gatewright/coverage/parts/."
_REASON = "Why the scope is narrower or a floor lower. Recorded in the baseline."


@command("coverage.check", FLAGS, merge=_MERGE)
def check(run: Run, merge: bool = False) -> int:
    """Measure coverage, write lcov and HTML, and hold each package to its floors."""
    from gatewright.faces import main
    from gatewright.gates import plan
    from gatewright.gates.coverage import gate

    step = plan.for_stage(run, "coverage.check")
    # With a filter or no floors it fails either way, but whoever asked for it by name wants the figures.
    step = step._replace(skip=None) if step.skip and step.skip.absent else step
    return main.one_step(step, lambda staged: gate.check(staged, merge=merge))


@stage("coverage.update", merge=_MERGE, reason=_REASON)
def update(run: Run, merge: bool = False, reason: str = "") -> Verdict:
    """Raise the coverage floors to what the tests reach."""
    from gatewright.gates.coverage import gate

    return gate.update(run, merge=merge, reason=reason)
