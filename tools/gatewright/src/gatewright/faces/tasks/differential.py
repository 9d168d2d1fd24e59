from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import stage

if TYPE_CHECKING:
    from gatewright.core.run import Run
    from gatewright.gates.verdict import Verdict

_SHARED = {"op": "Only this operation. Repeatable.", "fork": "Run on a fork of this chain."}


@stage(
    "differential.run",
    cases="How many cases, over all operations and SDKs.",
    case="Replay one case: its index, or MODE:INPUT=NUMBER,... with --op.",
    **_SHARED,
)
def run_cases(
    run: Run, cases: int | None = None, case: str | None = None, op: Sequence[str] = (), fork: str | None = None
) -> Verdict:
    """Check that each SDK's previews agree with what the chain does."""
    from gatewright.gates.differential.sweep import Request, sweep

    return sweep(run, Request(cases, case, op, fork))


@stage(
    "gas.variance",
    amounts="How many ordinary cases of each operation. Default: 10.",
    delays="Seconds between the estimate and the block, with commas. Default: 0,12,3600,86400.",
    margin="Fail if this many percent over the estimate would not have sufficed.",
    **_SHARED,
)
def variance(
    run: Run,
    op: Sequence[str] = (),
    amounts: int = 10,
    delays: str = "0,12,3600,86400",
    margin: int | None = None,
    fork: str | None = None,
) -> Verdict:
    """Show how gas moves between an estimate and its block, and the margin that would suffice."""
    from gatewright.gates.differential.variance import variance

    return variance(run, op, amounts, delays, margin, fork)
