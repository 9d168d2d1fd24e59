"""Which files an audit reads under the selection flags."""

import posixpath
from collections.abc import Sequence

from gatewright.core.run import Run
from gatewright.core.workspace import LIBRARY, MANIFESTS
from gatewright.gates import selection

_SETTINGS = {*MANIFESTS, ".gitignore", "book.toml", "mkdocs.yml", "mkdocs.yaml"}


def selected(run: Run, files: Sequence[str]) -> list[str]:
    """Those of `files` that every flag but `--changed` lets through."""
    chosen = selection.of(run.within(run.stage, run.lane, changed=False))
    if not chosen.narrowed:
        return list(files)
    packages = set(chosen.packages)
    return [f for f in files if run.workspace.owner_of(f) in packages and chosen.in_paths(f) and chosen.in_shard(f)]


def changes(run: Run) -> frozenset[str] | None:
    """The files that `--changed` limits an audit to, or None for no limit.

    A setting decides how unchanged files are judged, and a deletion can break their links or leave an
    exemption stale, so either lifts the limit.
    """
    if not run.options.changed or (changed := selection.changed_files(run)) is None:
        return None
    files = frozenset(changed)
    settings = any(posixpath.basename(file) in _SETTINGS or file.startswith(f"{LIBRARY}/") for file in files)
    return None if settings or not files.issubset(run.workspace.all_files) else files


def to_read(run: Run, files: Sequence[str]) -> list[str]:
    changed = changes(run)
    return selected(run, [file for file in files if changed is None or file in changed])
