from __future__ import annotations

from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import stage

if TYPE_CHECKING:
    from gatewright.core.run import Run
    from gatewright.gates.verdict import Verdict


@stage("contracts.check")
def check(run: Run) -> Verdict:
    """Check code size, storage layouts and the SDKs' ABI bindings."""
    from gatewright.gates import contracts

    return contracts.check(run)


@stage("contracts.update", accept_break="Record a storage layout that breaks the last one, for this reason.")
def update(run: Run, accept_break: str | None = None) -> Verdict:
    """Write the ABI bindings, storage layouts and sizes."""
    from gatewright.gates.contracts import gate

    return gate.update(run, accept_break)
