"""The per-user cache. An entry counts only once it is marked complete, so a killed run leaves no half."""

import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from gatewright.core import files
from gatewright.core.errors import CouldNotRun
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.toolchain.tool import Missing, may_download

# The version of the layout is in the path, so releases with different layouts share a machine.
_LAYOUT = "v1"
_COMPLETE = ".complete"


def root() -> Path:
    if chosen := os.environ.get("GATEWRIGHT_CACHE_DIR"):
        return Path(chosen).expanduser().absolute() / _LAYOUT
    from platformdirs import user_cache_path

    return user_cache_path("gatewright") / _LAYOUT


def digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:20]


def stamp(path: Path) -> tuple[int, int, int] | None:
    """What changes when a file is replaced or edited; None if it is not there."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino


def has(key: str, proof: str = "") -> bool:
    """`proof` is a file in the entry, for cleaners and scanners that remove single files."""
    folder = root() / key
    return (folder / _COMPLETE).exists() and (folder / proof).exists()


def entry(key: str, fill: Callable[[Path], object], proof: str = "") -> Path:
    """The folder of `key`, filled by one run at a time. In place, as conda writes its prefix into files."""
    folder = root() / key
    if has(key, proof):
        return folder
    with _writing(), files.locked(folder.with_name(f"{folder.name}.lock"), f"another run to fetch {key}"):
        if not has(key, proof):
            _refill(folder, fill)
    return folder


def fetched(run: Run, key: str, what: str, origin: str, fill: Callable[[Path], object], proof: str) -> Path:
    """An entry that has to be downloaded."""

    def download(folder: Path) -> None:
        log.info("fetching %s from %s", what, origin)
        started = time.monotonic()
        fill(folder)
        if not (folder / proof).exists():
            raise CouldNotRun(f"{what} from {origin} has no {proof}.", "Pin another version.")
        log.info("fetched %s in %.1f s", what, time.monotonic() - started)

    if not has(key, proof) and not may_download(run):
        raise Missing(what, run)
    return entry(key, download, proof)


def links(targets: Mapping[str, Path]) -> Path:
    """A folder that holds just these links. On PATH, it promotes a program without its neighbours."""

    def fill(folder: Path) -> None:
        for name, target in targets.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(target)

    return entry(f"links/{digest(sorted(targets.items()))}", fill)


def remembered(path: Path, question: str, answer: Callable[[], str]) -> str:
    """An answer that depends only on one file, worked out again when that file changes. Empty: not kept."""
    note = root() / "answers" / digest(str(path), stamp(path), question)
    with suppress(OSError):
        return note.read_text() or answer()
    if found := answer():
        with suppress(CouldNotRun):  # a read-only cache costs time, nothing else
            files.write(note, found)
    return found


class Setback:
    """A failed attempt that is not worth repeating for some seconds."""

    def __init__(self, attempt: str, seconds: float) -> None:
        self._path, self._seconds = root() / "setbacks" / digest(attempt), seconds

    def note(self) -> None:
        files.write(self._path, "")

    def is_recent(self) -> bool:
        return self._path.exists() and time.time() - self._path.stat().st_mtime < self._seconds


def _refill(folder: Path, fill: Callable[[Path], object]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        fill(folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    (folder / _COMPLETE).touch()


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CouldNotRun(
            f"Cannot write to the tool cache {root()}: {error.strerror}.",
            "Free some space, or set GATEWRIGHT_CACHE_DIR to a folder that you can write.",
        ) from None
