"""Reruns the unit tests that each save affects."""

import os
from pathlib import Path

import watchfiles

from gatewright.core.errors import GatewrightError
from gatewright.core.run import Run
from gatewright.faces import main
from gatewright.faces.render import terminal
from gatewright.gates import changes


def watch(first: Run) -> None:
    """Until Ctrl-C. Each save gets a new run, because it may have changed the packages or the configuration."""
    known = set(first.workspace.all_files)
    noise = watchfiles.DefaultFilter(ignore_paths=[first.state])
    # The first, empty batch says that the watcher is ready.
    batches = watchfiles.watch(
        first.root,
        watch_filter=lambda change, path: noise(change, _real(path)),
        yield_on_timeout=True,
        rust_timeout=200,
        raise_interrupt=True,
    )
    for number, batch in enumerate(batches):
        if number == 0:
            terminal.say("Watching for changes; Ctrl-C stops.")
        try:
            touched = {os.path.relpath(_real(path), first.root) for _, path in batch}
            known = _rerun(first, touched, known) if touched else known
        except GatewrightError as error:
            terminal.complain(error)


def _real(path: str) -> str:
    """A folder is reported under any one of the links to it, and a Node workspace links its members in node_modules."""
    return str(Path(path).parent.resolve() / Path(path).name)


def _rerun(first: Run, touched: set[str], known: set[str]) -> set[str]:
    with Run(first.root, first.options._replace(changed=True)) as run:
        present = set(run.workspace.all_files)
        # Files that git ignores are the runners' own output; reacting to them would never end.
        if saved := touched & (known | present):
            changes.assume(run, saved)
            main.one_stage(run, "unit")
        return present
