from __future__ import annotations

from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import command

if TYPE_CHECKING:
    from gatewright.core.run import Run


@command(
    "doctor",
    ("offline",),
    install="Fetch the missing tools and install the dependencies.",
    matrix="Include the runtimes of `nox -s matrix`. On by default.",
)
def doctor(run: Run, install: bool = False, matrix: bool = True) -> int:
    """Show each tool, its source, and the remedy for a missing one."""
    from gatewright.core.errors import CouldNotRun
    from gatewright.faces.render import terminal
    from gatewright.gates import doctor as gate

    verdict = gate.check(run, install=install, matrix=matrix)
    for table in verdict.tables:
        terminal.table(table, most=None)
    for line in verdict.notes:
        terminal.say(line)
    for check in verdict.checks:
        if check.bad:
            terminal.complain(CouldNotRun(check.reason, output=check.output))
    return verdict.exit_code
