from __future__ import annotations

from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import STRICT, stage

if TYPE_CHECKING:
    from gatewright.core.run import Run
    from gatewright.gates.verdict import Verdict


@stage("docs.check", strict=STRICT)
def check(run: Run, strict: bool = False) -> Verdict:
    """Check links, anchors, the navigation and the catalogues."""
    from gatewright.gates import docs

    return docs.check(run, strict=strict)
