"""`differential.run` and `gas.variance`: the project's operations, through each of its SDKs."""

from gatewright.core.run import Run
from gatewright.gates.differential.subjects import foresee
from gatewright.gates.verdict import Verdict

__all__ = ["check", "foresee"]


def check(run: Run, cases: int | None = None) -> Verdict:
    from gatewright.gates.differential.sweep import Request, sweep

    return sweep(run, Request(cases))
