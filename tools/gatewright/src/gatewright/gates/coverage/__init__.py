"""The coverage ratchet.

`measure` runs the tiers under the `probes`; `ratchet` and `fixed` judge the figures; `gate` joins them. A package's
own Python loads this module on the way to `probes.pytest_start`, so it imports nothing until it is called.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gatewright.core.run import Run
    from gatewright.gates.verdict import Skip, Verdict


def foresee(run: Run) -> Skip | None:
    from gatewright.gates.coverage import foresight

    return foresight.skip(run)


def check(run: Run) -> Verdict:
    from gatewright.gates.coverage import gate

    return gate.check(run)
