from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import stage

if TYPE_CHECKING:
    from gatewright.core.run import Run
    from gatewright.gates.verdict import Verdict


@stage("forge.build")
def build(run: Run) -> Verdict:
    """Compile with the pinned forge and solc. forge's own flags go after `--`."""
    from gatewright.gates import foundry

    return foundry.build(run)


@stage("forge.fmt", check="Change nothing; fail if a file is not formatted.")
def fmt(run: Run, check: bool = False) -> Verdict:
    """Format the Solidity sources."""
    from gatewright.gates import fmt

    return fmt.solidity(run, *(["--check"] if check else []))


@stage("forge.test", tier="The tiers to run. Repeatable. Default: unit and invariant.")
def test(run: Run, tier: Sequence[str] = ()) -> Verdict:
    """Run only the Solidity tests. forge's own flags, such as `--mt NAME -vvv`, go after `--`."""
    from gatewright.gates import foundry

    return foundry.test(run, tier)
