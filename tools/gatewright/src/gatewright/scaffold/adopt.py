"""`gatewright init`: Gatewright in a repository that exists, with none of its files moved or replaced."""

import shlex
from pathlib import Path

from gatewright.core import git
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import LIBRARY
from gatewright.scaffold import detect, entry_points, home, lockfile, managed, neighbours, record
from gatewright.scaffold.draft import Draft
from gatewright.scaffold.summary import Summary
from gatewright.scaffold.template import MANUAL, Template


def adopt(root: Path, *, dry_run: bool = False) -> Summary:
    """A second run adds only the settings that the repository has come to need since the first."""
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder.", "Give a repository's root, or start one with `gatewright new`.")
    draft, summary = Draft(root), Summary()
    with Run(root) as run:
        findings = detect.survey(run, summary)
        template = None if _has_library(root) else Template.load()
        if template:
            _vendor(draft, template, summary)
            neighbours.keep_out(run, draft, summary)
            entry_points.add(draft, template, summary)
        placement = home.place(run, draft, template, findings, summary)
    draft.check()
    summary.changes = list(draft.describe())
    if not dry_run:
        _save(draft, placement, summary)
    _conclude(root, placement, findings, summary, dry_run)
    return summary


def _has_library(root: Path) -> bool:
    if record.read(root) or (root / LIBRARY / "src/gatewright/__init__.py").is_file():
        return True
    if any(path.is_file() and "__pycache__" not in path.parts for path in (root / LIBRARY).rglob("*")):
        raise UsageError(f"{root / LIBRARY} holds other files than Gatewright's.", "The library goes there: move them.")
    return False


def _vendor(draft: Draft, template: Template, summary: Summary) -> None:
    ours = managed.compare(draft.root, template)
    draft.add({**ours.write, **ours.record_file})
    summary.found += [f"{old} is yours, so Gatewright's is {new}." for old, new in ours.record.renamed.items()]
    summary.attention += [f"{name} is yours, so Gatewright's was not written." for name in ours.in_conflict]
    if prefix := git.call(draft.root, "rev-parse", "--show-prefix").stdout.strip():
        summary.attention.append(
            f"This folder is {prefix} in a larger repository. GitHub reads only the .github at its top: move the "
            "workflows there, and give them this working directory."
        )


def _save(draft: Draft, placement: home.Placement, summary: Summary) -> None:
    root, created = draft.root, [name for name in entry_points.FILES if not (draft.root / name).exists()]
    written = list(draft.pending)
    draft.save()
    entry_points.restyle(root, [name for name in created if name in written])
    home.settle(root, placement, summary)
    if written:
        neighbours.tell_if_ignored(root, [*written, "uv.lock"], summary)


def _conclude(
    root: Path, placement: home.Placement, findings: detect.Findings, summary: Summary, dry_run: bool
) -> None:
    if dry_run:
        summary.headline = f"Would adopt {root} as below. Nothing was written."
    elif summary.changes:
        summary.headline = f"Adopted {root}. The manual is in {MANUAL}/."
    else:
        summary.headline = f"{root} needs no change. `gatewright upgrade` replaces the library."
    lockfile.tell_if_uv_is_missing(summary)
    runner = f"uv run --project {LIBRARY}" if placement.apart else "uv run"
    steps = [
        ("invoke plan", "what would run, and why"),
        *findings.commands,
        ("invoke verify", "every gate; then commit"),
    ]
    summary.commands = [] if root == Path.cwd().resolve() else [(f"cd {shlex.quote(str(root))}", "")]
    summary.commands += [(f"{runner} {command}", purpose) for command, purpose in steps]
