from __future__ import annotations

from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import STRICT, stage

if TYPE_CHECKING:
    from gatewright.core.run import Run
    from gatewright.gates.verdict import Verdict


@stage("audit.quality", strict=STRICT)
def quality(run: Run, strict: bool = False) -> Verdict:
    """Look for unfinished, unsafe and secret code."""
    from gatewright.gates.audit import quality

    return quality.check(run, strict=strict)


@stage("audit.scope", strict=STRICT)
def scope(run: Run, strict: bool = False) -> Verdict:
    """Look for the names, shapes and imports that the project forbids."""
    from gatewright.gates.audit import scope

    return scope.check(run, strict=strict)
