from __future__ import annotations

import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import command

if TYPE_CHECKING:
    from gatewright.core.run import Run


@command(
    "fork.facts",
    ["path", "offline", "receipt", "quiet"],
    check="Write nothing, and fail if a doc differs from the chain.",
    stdout="Write nothing, and print the facts.",
    chain="Only this chain's facts.",
)
def facts(run: Run, check: bool = False, stdout: bool = False, chain: str | None = None) -> int:
    """Read the values that the docs declare at the pinned block, and write them between their markers."""
    from gatewright.faces import main
    from gatewright.gates.facts import gate

    orders = gate.Orders(chain, compare=check, print_to=sys.stdout if stdout else None)
    with redirect_stdout(sys.stderr if stdout else sys.stdout):
        return main.one_stage(run, "fork.facts", lambda staged: gate.refresh(staged, orders))
