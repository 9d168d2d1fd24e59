"""What git knows about the repository. Paths are relative to the Gatewright root."""

import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from gatewright.core import process
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.files import digest, read_json

# git starts hooks and filters, which get no endpoint or key.
_FOR_GIT = re.compile(
    r"GIT_\w+|PATH|HOME|USER|TMPDIR|XDG_\w+|SUDO_UID|SSH_AUTH_SOCK|(DY)?LD_LIBRARY_PATH|DEVELOPER_DIR|\w+_(proxy|PROXY)"
)


class State(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a receipt is evidence for. `commit` is None before the first, `index_tree` in a conflict."""

    commit: str | None
    index_tree: str | None
    dirty: bool
    # A digest of what is not committed, which tells one dirty tree from the next.
    edits: str | None = None


class Base(NamedTuple):
    """The commit that a change is measured from, and the ref that led to it."""

    commit: str
    ref: str


class Listing(NamedTuple):
    """`files` exist and are not ignored, and a submodule is one entry. git does not track those that are `new`."""

    files: list[str]
    new: list[str]


def call(root: Path, *args: str, env: dict[str, str] | None = None) -> process.Result:
    # Without optional locks, `git status` cannot collide with the user's own git or with a second run.
    settings = {
        **{name: value for name, value in os.environ.items() if _FOR_GIT.fullmatch(name)},
        "GIT_OPTIONAL_LOCKS": "0",
        "LC_ALL": "C",
        **(env or {}),
    }
    return process.run(["git", *args], cwd=root, env=settings, timeout=300)


def _value(root: Path, *args: str, env: dict[str, str] | None = None) -> str | None:
    result = call(root, *args, env=env)
    return result.stdout.strip() if result.ok else None


def _paths(root: Path, *args: str) -> list[str]:
    result = call(root, *args)
    if "not a git repository" in result.stderr:
        raise UsageError(f"{root} is not in a git repository.", "Run `git init` there.")
    return result.require(f"git {args[0]}").stdout.split("\0")[:-1]


def listing(root: Path) -> Listing:
    tagged = _paths(root, "ls-files", "-z", "-t", "--cached", "--others", "--deleted", "--exclude-standard")
    absent = {entry[2:] for entry in tagged if entry[0] in "RS"}  # removed, or outside a sparse checkout
    # git's order is nearly sorted, which a set would lose and the sort would have to make up for.
    present = dict.fromkeys(entry[2:] for entry in tagged if entry[2:] not in absent)
    return Listing(sorted(present), [entry[2:] for entry in tagged if entry[0] == "?"])


def state(root: Path) -> State:
    status = call(root, "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=normal")
    if not status.ok:
        return State(None, None, dirty=True)
    lines = status.stdout.splitlines()
    commit = lines[0].removeprefix("# branch.oid ")
    dirty = any(not line.startswith("#") for line in lines)
    tree = _index_tree(root) if dirty else _value(root, "rev-parse", "HEAD^{tree}")
    known = None if commit == "(initial)" else commit
    return State(known, tree, dirty, _edits(root, known) if dirty else None)


def _edits(root: Path, commit: str | None) -> str:
    return digest(root, changed(root, commit) if commit else listing(root).files)


def _index_tree(root: Path) -> str | None:
    # `git write-tree` locks the index, so it gets a copy.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "index")
        with suppress(FileNotFoundError):
            shutil.copy2(root / (_value(root, "rev-parse", "--git-path", "index") or ""), copy)
        return _value(root, "write-tree", env={"GIT_INDEX_FILE": str(copy)})


def base(root: Path, ref: str | None) -> Base | None:
    """The merge base with `ref`; without one, with what the CI event names, else with the default branch."""
    for candidate in [ref, f"origin/{ref}"] if ref else _event_refs() or _DEFAULT_BRANCHES:
        if commit := _value(root, "merge-base", "--end-of-options", candidate, "HEAD"):
            return Base(commit, candidate)
    return None


def required_base(root: Path, ref: str | None) -> Base | None:
    """Like `base`, but None only where having no history is innocent: outside CI, and with no ref given."""
    found = base(root, ref)
    if found is None and (ref or os.environ.get("CI", "").lower() not in ("", "0", "false")):
        raise CouldNotRun(
            f"Cannot find a merge base with {ref or 'the default branch'}.",
            "Fetch the history (`git fetch --unshallow`, or `fetch-depth: 0` in CI) or pass `--base REF`.",
        )
    return found


_DEFAULT_BRANCHES = ["origin/HEAD", "origin/main", "origin/master", "main", "master"]


class _Commit(msgspec.Struct):
    sha: str = ""


class _Target(msgspec.Struct):
    base: _Commit = msgspec.field(default_factory=_Commit)
    base_sha: str = ""


class _Repository(msgspec.Struct):
    default_branch: str = ""


class _Event(msgspec.Struct):
    repository: _Repository = msgspec.field(default_factory=_Repository)
    pull_request: _Target = msgspec.field(default_factory=_Target)
    merge_group: _Target = msgspec.field(default_factory=_Target)
    before: str = ""


def _event_refs() -> list[str]:
    """The base that a GitHub event names: a pull request's target, the tip before a push, or the default branch."""
    if not (path := os.environ.get("GITHUB_EVENT_PATH")):
        return []
    event = read_json(Path(path), _Event)
    branch = os.environ.get("GITHUB_BASE_REF")
    refs = [event.pull_request.base.sha, event.merge_group.base_sha, branch and f"origin/{branch}"]
    default = [f"origin/{name}"] if (name := event.repository.default_branch) else []
    # A new branch reports forty zeros as its previous tip.
    return [ref for ref in refs if ref] or ([event.before] if event.before.strip("0") else default)


def changed(root: Path, commit: str) -> list[str]:
    """Files that differ from `commit`: edited, new, deleted, and both names of a rename."""
    return sorted({*edited(root, commit), *_paths(root, "ls-files", "-z", "--others", "--exclude-standard")})


def edited(root: Path, *trees: str) -> list[str]:
    """Tracked files that differ between two commits or trees, or between one and the working tree."""
    return _paths(root, "diff", "-z", "--name-only", "--no-renames", "--relative", "--end-of-options", *trees, "--")


def files_at(root: Path, commit: str, folder: str) -> list[str]:
    """The files under `folder` at `commit`."""
    return _paths(root, "ls-tree", "-z", "-r", "--name-only", commit, "--", folder or ".")


def show(root: Path, commit: str, path: str) -> str | None:
    """A file's text at `commit`, read like `files.read_text`; None if it was not there."""
    result = call(root, "cat-file", "blob", f"{commit}:./{path}")
    if not result.ok and path not in files_at(root, commit, path):
        return None
    # A full disk, or a partial clone without its remote, must not pass for a baseline that never was.
    result.require(f"Reading {path} at {commit[:12]}: git", "Check free space, and fetch that commit's files.")
    return result.stdout.removeprefix("\ufeff").replace("\r\n", "\n")
