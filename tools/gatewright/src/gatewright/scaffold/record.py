"""What Gatewright wrote into a repository, so that `upgrade` can tell its own files from the user's edits."""

import codecs
from hashlib import sha256
from pathlib import Path

import msgspec

from gatewright.core import files
from gatewright.core.errors import UsageError
from gatewright.core.workspace import LIBRARY

FILE = f"{LIBRARY}/installed.json"
SCHEMA = 1


class Record(msgspec.Struct, kw_only=True):
    """`files` has the digest of each path as it was written.

    `renamed` maps a workflow or an action to the name that it got. `branch` is the default branch, if it is known.
    """

    schema: int = SCHEMA
    version: str
    files: dict[str, str] = {}
    renamed: dict[str, str] = {}
    branch: str | None = None


def digest(content: bytes) -> str:
    """The same in a checkout with CRLF, and after an editor has only added a BOM."""
    return sha256(content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")).hexdigest()


def read(root: Path) -> Record | None:
    if not (path := root / FILE).exists():
        return None
    record = files.read_stored(path, Record, schema=SCHEMA)
    for name in (*record.files, *record.renamed.values()):
        if not name.startswith((f"{LIBRARY}/", ".github/")) or ".." in name.split("/"):
            raise UsageError(f"{path} lists `{name}`, which Gatewright never writes.", "Restore it from git.")
    return record
