"""The files of the checkout that make the template. The build hook imports this, so it needs no dependency."""

import os
import tempfile
import zipfile
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from gatewright.core import process

ARCHIVE = Path(__file__).resolve().with_name("template.zip")
OWN_CHECKS = "# Gatewright's own checks"

# The first pattern that matches decides. `*` crosses folders.
_RULES = (
    ("tools/gatewright/src/*", True),
    ("tools/gatewright/pyproject.toml", True),
    ("tools/gatewright/README.md", True),
    ("tools/gatewright/LICENSE", True),
    ("tools/gatewright/*", False),
    (".github/workflows/selftest*", False),
    (".github/workflows/*", True),
    (".github/actions/*", True),
    (".github/*", False),
    (".ci/*", False),
    ("*/*", True),
    ("*.md", False),
    ("LICENSE", False),
    (".importlinter", False),
    ("*", True),
)
# Work in progress there counts before it is committed. A stray file anywhere else never gets into a wheel.
_SOURCE_FOLDERS = (".github", "docs", "packages", "tests", "tools/gatewright")


class File(NamedTuple):
    content: bytes
    executable: bool = False


def checkout() -> Path | None:
    """The root of Gatewright's own repository, if this code runs from it."""
    root = (ARCHIVE.parent / "../../../../..").resolve()
    return root if is_checkout(root) and ARCHIVE.is_relative_to(root / "tools/gatewright") else None


def is_checkout(root: Path) -> bool:
    return (root / "tools/gatewright/hatch_build.py").is_file() and (root / "noxfile.py").is_file()


def collect(root: Path) -> dict[str, File]:
    wanted = (name for name in _listed(root) if next(keep for glob, keep in _RULES if fnmatchcase(name, glob)))
    return {
        name: File(path.read_bytes(), bool(path.stat().st_mode & 0o100))
        for name in sorted(wanted)
        if (path := root / name).is_file()
    }


def pack(template: Mapping[str, File], archive: Path) -> None:
    """No entry has a date, so the same checkout gives the same bytes."""
    with zipfile.ZipFile(archive, "w") as target:
        for name, file in template.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if file.executable else 0o100644) << 16
            target.writestr(entry, file.content, zipfile.ZIP_DEFLATED)


def unpack(archive: Path) -> dict[str, File]:
    with zipfile.ZipFile(archive) as source:
        return {
            each.filename: File(source.read(each), bool(each.external_attr >> 16 & 0o100)) for each in source.filelist
        }


def _listed(root: Path) -> set[str]:
    def git(*args: str) -> list[str]:
        result = process.run(["git", *args], cwd=root, env=os.environ)
        return result.require(f"Listing the files of {root}: git").stdout.split("\0")[:-1]

    new = ("ls-files", "-z", "--others", "--exclude-standard")
    if (root / ".git").exists():
        return {*git("ls-files", "-z"), *git(*new, "--", *_SOURCE_FOLDERS)}
    with tempfile.TemporaryDirectory() as empty:  # a downloaded archive has no history, but has its .gitignore
        git("init", "--quiet", "--bare", empty)
        return set(git(f"--git-dir={empty}", "--work-tree=.", *new))
