"""`gatewright upgrade`: this version's library and workflows, in place of those that the user has not edited."""

import shutil
from pathlib import Path

from packaging.version import InvalidVersion, Version

import gatewright
from gatewright.core import files
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import LIBRARY, OWN_LOCKFILE, launcher
from gatewright.scaffold import lockfile, managed, record
from gatewright.scaffold.draft import Draft
from gatewright.scaffold.managed import Difference
from gatewright.scaffold.record import Record
from gatewright.scaffold.summary import Summary
from gatewright.scaffold.template import Template

_MANIFEST = f"{LIBRARY}/pyproject.toml"
_OFFERED = ".gatewright/upgrade"


def upgrade(root: Path, *, dry_run: bool = False) -> Summary:
    before = _installed(root)
    difference = managed.compare(root, Template.load(), before)
    draft = Draft(root)
    draft.add(difference.write)
    draft.check()
    summary = _summary(draft, difference, before, dry_run)
    if not dry_run:
        _apply(draft, difference, before)
        if _MANIFEST in difference.write:
            lockfile.lock_or_tell(root, summary, LIBRARY if (root / OWN_LOCKFILE).exists() else "")
    return summary


def _installed(root: Path) -> Record:
    if not (before := record.read(root)):
        vendored = (root / LIBRARY).exists()
        raise UsageError(
            f"{root} has no {record.FILE}, so Gatewright's files cannot be told from your edits.",
            f"Restore it from git, or move {LIBRARY} away and run `gatewright init`."
            if vendored
            else "Give the repository's root, or adopt it with `gatewright init`.",
        )
    try:
        is_newer = Version(before.version) > Version(gatewright.__version__)
    except InvalidVersion:
        raise UsageError(f"{record.FILE} has the version `{before.version}`.", "Restore it from git.") from None
    if is_newer:
        raise UsageError(
            f"{root} has Gatewright {before.version}, and this command is the older {gatewright.__version__}.",
            "Install a newer `gatewright`, and run it again.",
        )
    return before


def _summary(draft: Draft, difference: Difference, before: Record, dry_run: bool) -> Summary:
    summary = Summary(changes=[*draft.describe(), *(f"remove {name}" for name in difference.remove)])
    if _MANIFEST in difference.write:
        summary.changes.append(f"relock {OWN_LOCKFILE if (draft.root / OWN_LOCKFILE).exists() else 'uv.lock'}")
    summary.attention = [
        *(f"Kept {name}, which you edited. This version has nothing new for it." for name in difference.edited),
        *(f"Kept {name}, which you edited. This version no longer has it." for name in difference.orphaned),
        *(
            f"Kept {name}, which you edited, so it lacks this version's changes. "
            f"Carry your edit over to {_OFFERED}/{name}, and put that in its place."
            for name in difference.in_conflict
        ),
    ]
    earlier = f"from {before.version} " if before.version != gatewright.__version__ else ""
    versions = f"{earlier}to this build of Gatewright {gatewright.__version__}"
    if summary.changes:
        summary.headline = f"Would upgrade {versions}. Nothing was written." if dry_run else f"Upgraded {versions}."
        summary.commands = [] if dry_run else [(f"{' '.join(launcher(draft.root))} invoke verify", "then commit")]
    else:
        summary.headline = f"No unedited file differs from Gatewright {gatewright.__version__}."
    return summary


def _apply(draft: Draft, difference: Difference, before: Record) -> None:
    """The record goes last: after a crash, the next run finds each file either as recorded or as wanted."""
    root = draft.root
    draft.save()
    for name in difference.remove:
        _remove(root, root / name)
    if difference.record != before:
        draft.add(difference.record_file)
        draft.save()
    if difference.in_conflict:
        with Run(root) as run:
            offered = run.state / "upgrade"
        files.write_all({offered / name: file.content for name, file in difference.in_conflict.items()})


def _remove(root: Path, path: Path) -> None:
    """With the folders that this empties, which Python would still import as namespace packages."""
    path.unlink()
    for folder in path.parents:
        if folder == root or {each.name for each in folder.iterdir()} - {"__pycache__"}:
            return
        shutil.rmtree(folder)
