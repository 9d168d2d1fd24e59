"""A packed artifact, read into memory. Nothing in it is ever unpacked by us."""

import hashlib
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from gatewright.core.errors import UsageError

MAX_BYTES = 2**30
MAX_FILES = 200_000

_Member = tuple[str, int, Callable[[], bytes]]


@dataclass(frozen=True, eq=False)
class Archive:
    """`files` are keyed by their path, without the one folder that a tarball wraps them in."""

    path: Path
    sha256: str
    files: dict[str, bytes] = field(repr=False)

    def text(self, name: str) -> str:
        return self.files[name].decode("utf-8-sig", errors="replace")


def read(path: Path) -> Archive:
    try:
        files = _load(path, _zipped(path) if path.suffix == ".whl" else _tarred(path))
        with path.open("rb") as handle:
            return Archive(path, hashlib.file_digest(handle, "sha256").hexdigest(), files)
    # zipfile raises ValueError for a damaged name, and RuntimeError for a flag or a method that it lacks.
    except (OSError, EOFError, ValueError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        raise UsageError(
            f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.",
            "Give a whole npm tarball (.tgz), wheel (.whl) or sdist (.tar.gz).",
        ) from None


def _load(path: Path, members: Iterator[_Member]) -> dict[str, bytes]:
    files, total = {}, 0
    for count, (name, size, content) in enumerate(members, 1):
        total += size
        if total > MAX_BYTES or count > MAX_FILES:
            raise UsageError(
                f"{path.name} unpacks to over {MAX_BYTES >> 20:,} MiB or {MAX_FILES:,} files.",
                "Ship less: narrow the files that the package includes.",
            )
        files[name] = content()
    return files


def _zipped(path: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                yield member.filename, member.file_size, partial(archive.read, member)


def _tarred(path: Path) -> Iterator[_Member]:
    with tarfile.open(path, "r:gz") as archive:
        for member in archive:
            if member.isfile() and (handle := archive.extractfile(member)):
                yield posixpath.normpath(member.name).partition("/")[2], member.size, handle.read
