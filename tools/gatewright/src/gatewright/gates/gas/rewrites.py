"""A bare `forge test` rewrites `snapshots/`. A check must not then compare today's figures with themselves."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from gatewright.core import files, git
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.gates.gas import baseline
from gatewright.gates.gas.baseline import Baseline
from gatewright.gates.gas.entry import Entry
from gatewright.gates.tree import Tree

SCHEMA = 1


class _Accepted(msgspec.Struct):
    """The named measurements that the last `gas.update` in this checkout wrote, on top of `commit`."""

    schema: int
    commit: str | None
    figures: dict[str, int | None]


def acceptance(run: Run, package: Package, updated: Baseline) -> dict[Path, str]:
    return {_path(run, package): files.pretty_json(_Accepted(SCHEMA, run.git.commit, _named(updated.entries)))}


def unaccepted(run: Run, package: Package, working: Baseline, measured: Sequence[Entry]) -> dict[str, int]:
    """The committed figure of each measurement that has since been raised to today's, and not by `gas.update`."""
    if not (committed := _committed(run, package)) or _rest(committed) != _rest(working):
        return {}  # `forge test` touches nothing else, so this baseline was renewed on purpose
    stored = Tree(run.root).stored(_path(run, package), _Accepted, SCHEMA)
    accepted = stored.figures if stored and stored.commit == run.git.commit else {}
    old, now = _named(committed.entries), _named(measured)
    return {
        id: before
        for id, gas in _named(working.entries).items()
        if (before := old.get(id)) is not None and before < (gas or 0) and now.get(id) == gas != accepted.get(id)
    }


def _committed(run: Run, package: Package) -> Baseline | None:
    """None unless a committed group has been edited, which one call to git tells."""
    folder = str(baseline.groups_folder(run, package))
    edited = git.call(run.root, "diff", "--quiet", "--diff-filter=M", "HEAD", "--", f":(literal){folder}").code == 1
    return baseline.as_committed(run, package, "HEAD") if edited else None


def _named(entries: Sequence[Entry]) -> dict[str, int | None]:
    return {each.id: each.gas for each in entries if each.kind == "named"}


def _rest(found: Baseline) -> object:
    return found.settings, [each for each in found.entries if each.kind != "named"]


def _path(run: Run, package: Package) -> Path:
    return run.state / "gas" / f"{package.name}.json"
