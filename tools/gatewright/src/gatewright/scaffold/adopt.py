"""`gatewright init`: Gatewright in a repository that exists, with none of its files moved or replaced."""

import shlex
from pathlib import Path

from gatewright.core import git
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import LIBRARY, OWN_LOCKFILE
from gatewright.engines.chain import helper
from gatewright.scaffold import detect, entry_points, home, lockfile, managed, neighbours, record
from gatewright.scaffold.draft import Draft
from gatewright.scaffold.record import Record
from gatewright.scaffold.summary import Summary
from gatewright.scaffold.template import MANUAL, Template


def adopt(root: Path, *, dry_run: bool = False) -> Summary:
    """A second run adds only the settings that the repository has come to need since the first."""
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder.", "Give a repository's root, or start one with `gatewright new`.")
    draft, summary = Draft(root), Summary()
    with Run(root) as run:
        findings = detect.survey(run, summary)
        placement = _compose(run, draft, findings, summary)
    draft.check()
    summary.changes += draft.describe()
    if draft.pending and not dry_run:
        _save(draft, placement, summary)
        if run.workspace.of_kind("node"):
            helper.link(root, root / LIBRARY / "src/gatewright")  # at once, for editors and a bare vitest
    _conclude(root, summary, dry_run)
    _next_steps(root, placement.apart if placement else (root / OWN_LOCKFILE).exists(), findings, summary)
    return summary


def _compose(run: Run, draft: Draft, findings: detect.Findings, summary: Summary) -> home.Placement | None:
    """None if an earlier run has decided where the library runs."""
    if not _has_library(run.root):
        template = Template.load()
        _vendor(draft, template, summary)
        neighbours.keep_out(run, draft, summary)
        entry_points.add(draft, template, summary)
    if not home.is_placed(draft):
        return home.place(draft, Template.load(), findings, summary)
    draft.write(home.MANIFEST, findings.merged_into(draft.text(home.MANIFEST)))
    return None


def _has_library(root: Path) -> bool:
    if record.read(root) or (root / LIBRARY / "src/gatewright/__init__.py").is_file():
        return True
    if any(path.is_file() and "__pycache__" not in path.parts for path in (root / LIBRARY).rglob("*")):
        raise UsageError(f"{root / LIBRARY} holds other files than Gatewright's.", "The library goes there: move them.")
    return False


def _vendor(draft: Draft, template: Template, summary: Summary) -> None:
    ours = managed.compare(draft.root, template, Record(version="0", branch=_default_branch(draft.root)))
    draft.add({**ours.write, **ours.record_file})
    summary.found += [f"{old} is yours, so Gatewright's is {new}." for old, new in ours.record.renamed.items()]
    summary.attention += [f"{name} is yours, so Gatewright's was not written." for name in ours.in_conflict]
    if prefix := git.call(draft.root, "rev-parse", "--show-prefix").stdout.strip():
        summary.attention.append(
            f"This folder is {prefix} in a larger repository. GitHub reads only the .github at its top: move the "
            "workflows there, and give them this working directory."
        )


def _default_branch(root: Path) -> str | None:
    """Pushes to the default branch fill the caches that pull requests read."""
    name = git.call(root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD").stdout.strip().removeprefix("origin/")
    return name or None


def _save(draft: Draft, placement: home.Placement | None, summary: Summary) -> None:
    root, written = draft.root, list(draft.pending)
    created = [name for name in entry_points.FILES if name in written and not (root / name).exists()]
    draft.save()
    entry_points.restyle(root, created)
    if placement:
        home.settle(root, placement, summary)
    neighbours.tell_if_ignored(root, written, summary)


def _conclude(root: Path, summary: Summary, dry_run: bool) -> None:
    if not summary.changes:
        summary.headline = f"{root} needs no change. `gatewright upgrade` replaces the library."
    elif dry_run:
        summary.headline = f"Would adopt {root} as below. Nothing was written."
    else:
        summary.headline = f"Adopted {root}. The manual is in {MANUAL}/."
    lockfile.tell_if_uv_is_missing(summary)


def _next_steps(root: Path, apart: bool, findings: detect.Findings, summary: Summary) -> None:
    runner = f"uv run --project {LIBRARY}" if apart else "uv run"
    verify = ("invoke verify", f"every gate; if one fails, see {MANUAL}/adopting.md#the-first-verify")
    steps = [("invoke plan", "what would run, and why"), *findings.commands, verify]
    summary.commands = [] if root == Path.cwd().resolve() else [(f"cd {shlex.quote(str(root))}", "")]
    summary.commands += [(f"{runner} {command}", purpose) for command, purpose in steps]
