"""Reading files as people save them, and writing them so that a crash loses nothing."""

import fcntl
import hashlib
import json
import os
import re
import threading
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.log import log

T = TypeVar("T")

MAX_BYTES = 256 * 2**20
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
_turns: dict[Path, threading.Lock] = {}


def read_text(path: Path, errors: str = "strict") -> str:
    """The text of a UTF-8 file, without a BOM and with `\\n` line ends. `errors` is as for `open`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB.", "Split it or remove it.")
        return path.read_text("utf-8-sig", errors)
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    except OSError as error:
        if isinstance(error, FileNotFoundError) and path.is_symlink():
            raise UsageError(f"{path} is a broken link.", "Restore what it points to, or remove it.") from None
        raise UsageError(f"Cannot read {path}: {error.strerror}.", "Check that the file is there.") from None


def refuse_conflicts(text: str, source: object) -> str:
    """Return `text`, unless a merge left its markers in it."""
    if "<<<<<<< " in text and (found := _CONFLICT.search(text)):  # the first test is many times quicker
        line = text.count("\n", 0, found.start()) + 1
        raise UsageError(f"{source}:{line} has merge-conflict markers.", "Resolve the conflict.")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(refuse_conflicts(read_text(path), path))
    except (ValueError, RecursionError) as error:  # besides syntax: a number or a nesting past Python's limits
        raise UsageError(f"{path} is not valid TOML: {error}.", "Correct that line.") from None


def parse_json(text: str, shape: type[T], source: object) -> T:
    """Decode `text` as `shape`; `source` names it in errors."""
    try:
        return msgspec.json.decode(refuse_conflicts(text, source), type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{source} cannot be read: {error}.", "Correct it, or restore it from git.") from None


def read_json(path: Path, shape: type[T]) -> T:
    return parse_json(read_text(path), shape, path)


def read_report(path: Path, shape: type[T]) -> T:
    """A test runner's JSON; the caller explains a report that cannot be read.

    A name or a message may hold half a character, as when a title is cut within an emoji, which msgspec refuses.
    """
    text = json.dumps(json.loads(path.read_bytes()), ensure_ascii=False)
    return msgspec.json.decode(text.encode(errors="replace"), type=shape)


class _Versioned(msgspec.Struct):
    schema: int


def parse_stored(text: str, shape: type[T], source: object, *, schema: int) -> T:
    """Decode one of our own JSON formats, whose newest version is `schema`."""
    if (found := parse_json(text, _Versioned, source).schema) > schema:
        raise UsageError(
            f"{source} has schema {found}; this Gatewright reads up to {schema}.",
            "Upgrade with `gatewright upgrade .`.",
        )
    return parse_json(text, shape, source)


def read_stored(path: Path, shape: type[T], *, schema: int) -> T:
    return parse_stored(read_text(path), shape, path, schema=schema)


def digest(root: Path, names: Iterable[str]) -> str:
    """Of these names under `root`, in order, and of what each holds."""
    whole = hashlib.sha256()
    for name in names:
        whole.update(os.fsencode(name) + b"\0")
        with suppress(OSError), (root / name).open("rb") as content:  # else deleted, or a submodule
            whole.update(hashlib.file_digest(content, "sha256").digest())
    return whole.hexdigest()


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder that holds one of these relative paths, at any depth."""
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


def pretty_json(value: object) -> str:
    """JSON that diffs well: indented, with sorted dictionary keys and a final newline."""
    return msgspec.json.format(msgspec.json.encode(value, order="deterministic")).decode() + "\n"


def write_all(contents: Mapping[Path, str | bytes]) -> None:
    """Replace several files. All are written aside first, so a full disk changes none of them."""
    drafts = {path: path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp") for path in contents}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path].write_bytes(content.encode() if isinstance(content, str) else content)
            if path.exists():
                drafts[path].chmod(path.stat().st_mode)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise CouldNotRun(
            f"Cannot write {path}: {error.strerror}.", "Check free space and permissions, then run again."
        ) from None
    finally:
        for draft in drafts.values():
            if os.path.lexists(draft):
                draft.unlink()


def write(path: Path, content: str | bytes) -> None:
    """Replace one file atomically, creating its folder."""
    write_all({path: content})


@contextmanager
def locked(path: Path, waiting_for: str) -> Iterator[None]:
    """Exclude other threads and processes. The kernel releases the lock when its holder dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # This run's own threads take turns in silence: the message is about other runs.
    with _turns.setdefault(path, threading.Lock()), path.open("a") as handle:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            log.info("waiting for %s", waiting_for)
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """A test of relative paths against patterns in .gitignore syntax."""
    return _matcher(tuple(patterns))


@cache
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    if not patterns:
        return lambda _: False
    from pathspec import PathSpec

    try:
        return PathSpec.from_lines("gitignore", patterns, backend="simple").match_file
    except ValueError as error:
        raise UsageError(f"{error}.", "Path patterns use the syntax of .gitignore.") from None
