from __future__ import annotations

from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import command

if TYPE_CHECKING:
    from gatewright.core.run import Run


@command(
    "anvil.up",
    ("offline", "forge_profile"),
    fork="Fork this chain at its pinned block, through the fork cache.",
    port="Listen on this port; 0 for any free one. Default: 8545.",
)
def up(run: Run, fork: str = "", port: int = 8545) -> None:
    """Start a chain with the project deployed, or a fork, and keep it until Ctrl-C."""
    from gatewright.engines.chain import development
    from gatewright.faces.render import terminal

    with development.chain(run, fork, port) as served:
        for line in served.summary():
            terminal.say(line)
        served.wait()
