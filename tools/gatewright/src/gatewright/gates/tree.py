"""Baseline files, read alike from the working tree and from a commit, and replaced together."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from gatewright.core import files, git

T = TypeVar("T")


class Tree(NamedTuple):
    """The repository at `commit`; without one, as it is on disk. Paths are absolute."""

    root: Path
    commit: str | None = None

    def name(self, path: Path) -> str:
        """The file as a message names it."""
        return f"{self.commit[:10]}:{self._relative(path)}" if self.commit else self._relative(path)

    def text(self, path: Path) -> str | None:
        if self.commit:
            return git.show(self.root, self.commit, self._relative(path))
        return files.read_text(path) if path.exists() else None

    def stored(self, path: Path, shape: type[T], schema: int) -> T | None:
        """One of our own JSON formats."""
        text = self.text(path)
        return None if text is None else files.parse_stored(text, shape, self.name(path), schema=schema)

    def json_in(self, folder: Path) -> list[Path]:
        if self.commit:
            inside = self._relative(folder)
            names = [os.path.relpath(file, inside) for file in git.files_at(self.root, self.commit, inside)]
        else:
            names = [path.name for path in folder.glob("*")]
        # macOS leaves `._Name.json` beside a file on some disks.
        return [folder / n for n in sorted(names) if n.endswith(".json") and "/" not in n and not n.startswith("._")]

    def _relative(self, path: Path) -> str:
        return os.path.relpath(path, self.root)


def replace(root: Path, contents: Mapping[Path, str | None]) -> list[str]:
    """Write the files that differ and remove those given as None. Returns a sentence for each."""
    written = {path: text for path, text in contents.items() if text is not None and not _holds(path, text)}
    removed = [path for path, text in contents.items() if text is None and path.exists()]
    files.write_all(written)
    for path in removed:
        path.unlink()
    name = Tree(root).name
    done = [*(f"Wrote {name(path)}." for path in written), *(f"Removed {name(path)}." for path in removed)]
    return [*done, *_ignored(root, [*written])]


def _ignored(root: Path, paths: list[Path]) -> list[str]:
    """A sentence for each baseline that git ignores: every other checkout would lack it."""
    if not paths:
        return []
    names = [f":(literal){Tree(root).name(path)}" for path in paths]
    ignored = git.call(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *names)
    return [f"git ignores {name}. Commit it with `git add -f`." for name in ignored.stdout.split("\0")[:-1]]


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()
