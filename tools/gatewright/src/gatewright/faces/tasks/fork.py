from __future__ import annotations

import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import command, stage

if TYPE_CHECKING:
    from gatewright.core.run import Run
    from gatewright.gates.verdict import Verdict


@command("fork.status", json="Print JSON.")
def status(run: Run, json: bool = False) -> None:
    """Show each chain's pin, endpoint and caches."""
    from gatewright.core.files import pretty_json
    from gatewright.faces.render import terminal
    from gatewright.gates.fork import status

    if json:
        terminal.say(pretty_json({"schema": 1, "blocks": [each._asdict() for each in status.entries(run)]}).strip())
    else:
        terminal.table(status.table(run), most=None)


@stage("fork.warm")
def warm(run: Run) -> Verdict:
    """Fill the fork caches, so that later runs need no endpoint."""
    from gatewright.gates.fork import warm

    return warm.check(run)


@command(
    "fork.pin",
    ["offline", "receipt", "quiet"],
    block="The new block. Default: the endpoint's finalized block.",
    chain="The chain's name. Default: the first.",
)
def pin(run: Run, block: int | None = None, chain: str | None = None) -> int:
    """Move a chain's pinned block, and prefetch the keys that the old one used."""
    from gatewright.faces import main
    from gatewright.gates.fork import pin

    return main.one_stage(run, "fork.pin", lambda staged: pin.move(staged, chain, block))


@command("fork.exec", ["offline", "receipt", "quiet", "seed", "forge_profile"])
def lend(run: Run) -> int:
    """Run the command after `--` with the fork cache in place of the endpoints."""
    from gatewright.faces import main
    from gatewright.gates.fork import lend

    with redirect_stdout(sys.stderr):  # standard output is the command's
        return main.one_stage(run, "fork.exec", lend.check)


@command("fork.prune", all="Also the pins, and the blocks that tests name.")
def prune(run: Run, all: bool = False) -> None:
    """Remove the caches of former pins and of chains that have no table."""
    from gatewright.engines.fork import caches
    from gatewright.faces.render import terminal
    from gatewright.gates.fork import status

    removed = caches.prune(run, everything=all)
    for path, size in removed.items():
        terminal.say(f"removed {path.relative_to(run.root)} ({status.size(size)})")
    if not removed:
        terminal.say("Nothing to remove.")
