"""Names a file that has changed since a receipt, which itself holds only digests."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from gatewright.core import git
from gatewright.core.errors import CouldNotRun
from gatewright.core.run import Run
from gatewright.gates.receipts import Receipt


def changed_file(run: Run, receipt: Receipt) -> str | None:
    """For a stale receipt of the commit that is checked out. None where nothing tells which."""
    uncommitted = run.once("uncommitted, newest first", lambda: _uncommitted(run))
    if uncommitted and (not receipt.git.dirty or _saved_since(run.root / uncommitted[0], receipt)):
        return uncommitted[0]
    return next(iter(_staged_since(run, receipt)), None)


def _uncommitted(run: Run) -> list[str]:
    files = git.changed(run.root, run.git.commit) if run.git.commit else run.workspace.all_files
    return sorted(files, key=lambda file: -_saved(run.root / file))


def _saved(path: Path) -> float:
    with suppress(OSError):  # deleted
        return path.lstat().st_mtime
    return 0


def _saved_since(path: Path, receipt: Receipt) -> bool:
    """`finished` is cut to whole seconds, so only what was saved a second after the start is surely newer."""
    with suppress(ValueError):  # an edited receipt
        return _saved(path) >= datetime.fromisoformat(receipt.finished).timestamp() + 1 - receipt.seconds
    return False


def _staged_since(run: Run, receipt: Receipt) -> list[str]:
    then, now = receipt.git.index_tree, run.git.index_tree
    # The receipt's tree may be one that only another machine has.
    with suppress(CouldNotRun):
        return git.edited(run.root, then, now) if then and now and then != now else []
    return []
