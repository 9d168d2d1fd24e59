"""The answers of one block of one chain, in one SQLite file.

SQLite's write-ahead log makes the file safe for concurrent runs and `kill -9`. It does not notice a changed
byte within a value, so each row has a checksum, which also ties the row to its block's hash.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from zlib import crc32

import msgspec

from gatewright.core import files
from gatewright.core.errors import CouldNotRun, UsageError

SCHEMA = 1
FILE = "cache.sqlite"
PAGE = 2000
# The answer for a hash that the endpoint did not know.
NULL = b"null"

_IDENTITY_KEY = ""
_INSERT = "INSERT OR REPLACE INTO answers VALUES (?, ?, ?)"
# SQLite's own message may quote the damaged bytes, which Python then fails to decode.
_TROUBLE = (sqlite3.DatabaseError, OSError, UnicodeDecodeError)
_MACHINE_FAULTS = ("FULL", "IOERR", "CANTOPEN", "READONLY", "BUSY", "LOCKED", "PROTOCOL", "PERM", "NOMEM")

Row = tuple[str, bytes]


class Identity(msgspec.Struct, frozen=True):
    """Whose answers these are. `origin` is the fingerprint of a local origin, and empty for an endpoint."""

    chain_id: int
    block: int
    block_hash: str
    origin: str = ""
    was_pin: bool = False


class Store:
    """The cache in `<chain id>/<block>/`. While there is none, `identity` is None and it holds nothing.

    A damaged file is set aside when it is noticed, and `tell` gets a sentence that names it.
    """

    def __init__(self, folder: Path, tell: Callable[[str], None]) -> None:
        self.folder, self.path, self._tell = folder, folder / FILE, tell
        self.identity: Identity | None = None
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._open()

    def get(self, key: str) -> bytes | None:
        found = self._select("key = ?", key)
        return found[0][1] if found else None

    def missing(self, keys: Sequence[str]) -> list[str]:
        held = dict(self._select(f"key IN ({','.join('?' * len(keys))})", *keys))
        return [key for key in keys if key not in held]

    def keys_of(self, value: bytes) -> list[str]:
        return [key for key, _ in self._select("value = ?", value)]

    def pages(self) -> Iterator[list[Row]]:
        """Every row in key order, a page at a time, so that memory does not grow with the cache."""
        last = _IDENTITY_KEY
        while page := self._select(f"key > ? ORDER BY key LIMIT {PAGE}", last):
            yield page
            last = page[-1][0]

    def count(self) -> int:
        with self._guarded():
            if database := self._database():
                return int(database.execute("SELECT count(*) - 1 FROM answers").fetchone()[0])
        return 0

    def put(self, rows: Iterable[Row]) -> None:
        with self._guarded():
            if (database := self._database()) and self.identity:
                with database:
                    database.executemany(_INSERT, _sealed(rows, self.identity.block_hash))

    def create(self, identity: Identity) -> None:
        """Start an empty cache, unless another run just did; `self.identity` then tells which won."""
        with self._guarded(), self._locked():
            if not self.path.exists():
                self._remove("-wal", "-shm", ".new", ".new-wal", ".new-shm", ".new-journal")
                _write_empty(self._sibling(".new"), identity)
                self._sibling(".new").replace(self.path)
        self._open()

    def label(self, *, was_pin: bool) -> None:
        """Record how the block was last used, which decides whether it is pruned, and passes on its keys."""
        with self._guarded():
            if (database := self._database()) and self.identity and self.identity.was_pin != was_pin:
                self.identity = msgspec.structs.replace(self.identity, was_pin=was_pin)
                _write_identity(database, self.identity)

    def discard(self, reason: str) -> None:
        """Set the file aside, so that its answers are fetched again."""
        self.close()
        self.identity = None
        with self._guarded(), self._locked(), suppress(FileNotFoundError):
            if self.path.stat().st_ino == self._inode:  # else another run has replaced it already
                self.path.replace(self._sibling(".aside"))
                self._remove("-wal", "-shm")
        self._tell(f"{self.path} {reason}. It was set aside as {FILE}.aside; its answers are fetched again.")

    def close(self) -> None:
        """Release the file. The next use opens it again."""
        if self._connection:
            self._connection.close()
            self._connection = None

    def _open(self) -> None:
        self.close()
        self.identity = None
        with self._guarded(), suppress(FileNotFoundError):
            self._inode = self.path.stat().st_ino
            self._connection = _connect(self.path, "rw")
            self.identity = self._read_identity(self._connection)

    def _read_identity(self, database: sqlite3.Connection) -> Identity:
        if (version := database.execute("PRAGMA user_version").fetchone()[0]) > SCHEMA:
            self.close()
            raise UsageError(
                f"{self.path} has schema {version}; this Gatewright reads up to {SCHEMA}.",
                "Upgrade with `gatewright upgrade .`, or delete that folder.",
            )
        rows = _checked(database, "", "key = ?", _IDENTITY_KEY)
        identity = msgspec.json.decode(rows[0][1], type=Identity) if rows else None
        if not identity or (str(identity.chain_id), str(identity.block)) != self.folder.parts[-2:]:
            raise sqlite3.DatabaseError("it is not the cache of this chain and block")
        return identity

    def _database(self) -> sqlite3.Connection | None:
        if self.identity and not self._connection:
            self._open()
        return self._connection

    def _select(self, condition: str, *values: str | bytes) -> list[Row]:
        try:  # not `_guarded`, which would cost every hit a third more
            if (database := self._database()) and self.identity:
                return _checked(database, self.identity.block_hash, condition, *values)
        except _TROUBLE as error:
            self._cope(error)
        return []

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except _TROUBLE as error:
            self._cope(error)

    def _cope(self, error: Exception) -> None:
        """Tell a fault of the machine, which ends the run, from damage, which only empties the cache."""
        name = getattr(error, "sqlite_errorname", None) or ""
        if isinstance(error, OSError) or name.removeprefix("SQLITE_").startswith(_MACHINE_FAULTS):
            raise CouldNotRun(
                f"Cannot use {self.path}: {getattr(error, 'strerror', error)}.",
                "Check free space and permissions, then run again.",
            ) from None
        self.discard("is damaged" if isinstance(error, UnicodeDecodeError) else f"is damaged ({str(error)[:80]})")

    def _locked(self) -> AbstractContextManager[None]:
        return files.locked(self.folder / ".lock", f"another run to release {self.folder}")

    def _sibling(self, suffix: str) -> Path:
        return self.folder / f"{FILE}{suffix}"

    def _remove(self, *suffixes: str) -> None:
        for suffix in suffixes:
            self._sibling(suffix).unlink(missing_ok=True)


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    database = sqlite3.connect(uri, uri=True, timeout=30, check_same_thread=False)
    # With a write-ahead log, a power cut can lose the last answers but not corrupt the file.
    database.execute("PRAGMA synchronous = NORMAL")
    return database


def _write_empty(path: Path, identity: Identity) -> None:
    with closing(_connect(path, "rwc")) as database:
        database.executescript(
            f"PRAGMA synchronous = OFF; PRAGMA user_version = {SCHEMA}; PRAGMA journal_mode = WAL;"
            "CREATE TABLE answers (key TEXT PRIMARY KEY, value BLOB, checksum INTEGER) WITHOUT ROWID;"
        )
        _write_identity(database, identity)


def _write_identity(database: sqlite3.Connection, identity: Identity) -> None:
    with database:
        database.executemany(_INSERT, _sealed([(_IDENTITY_KEY, msgspec.json.encode(identity))], ""))


def _checksum(key: str, value: bytes, block_hash: str) -> int:
    return crc32(value, crc32(f"{block_hash}{key}".encode()))


def _sealed(rows: Iterable[Row], block_hash: str) -> list[tuple[str, bytes, int]]:
    return [(key, value, _checksum(key, value, block_hash)) for key, value in rows]


def _checked(database: sqlite3.Connection, block_hash: str, condition: str, *values: str | bytes) -> list[Row]:
    rows = database.execute(f"SELECT key, value, checksum FROM answers WHERE {condition}", values).fetchall()
    for found, value, checksum in rows:
        if not isinstance(value, bytes) or checksum != _checksum(found, value, block_hash):
            raise sqlite3.DatabaseError("a row does not match its checksum")
    return [row[:2] for row in rows]
