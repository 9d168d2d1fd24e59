"""Changes to a repository, held in memory until all of them are known. A dry run is a draft that is not saved."""

import codecs
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from gatewright.core import files
from gatewright.core.errors import UsageError
from gatewright.core.workspace import LIBRARY
from gatewright.gates.verdict import plural
from gatewright.scaffold.gather import File


class Draft:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.pending: dict[str, File] = {}

    def exists(self, name: str) -> bool:
        return name in self.pending or os.path.lexists(self.root / name)

    def text(self, name: str) -> str:
        """As `files.read_text` would give it after saving; empty if there is no such file."""
        if name in self.pending:
            return self.pending[name].content.decode("utf-8-sig").replace("\r\n", "\n")
        return files.read_text(self.root / name) if self.exists(name) else ""

    def add(self, new: Mapping[str, File]) -> None:
        self.pending.update(new)

    def write(self, name: str, text: str) -> None:
        """A file that is there keeps its line ends and its BOM."""
        if text == self.text(name):
            return
        before = path.read_bytes() if (path := self.root / name).is_file() else b""
        line_end = "\r\n" if before.count(b"\r\n") * 2 > before.count(b"\n") else "\n"
        encoding = "utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8"
        self.pending[name] = File(text.replace("\n", line_end).encode(encoding))

    def append(self, name: str, block: str, gap: int = 1) -> None:
        self.write(name, joined(self.text(name), block, gap))

    def describe(self) -> Iterator[str]:
        """A line for each file, and one for the whole library."""
        verbs = {name: "change" if (self.root / name).exists() else "add" for name in sorted(self.pending)}
        yield from (f"{verb} {name}" for name, verb in verbs.items() if not name.startswith(f"{LIBRARY}/"))
        in_library = Counter(verb for name, verb in verbs.items() if name.startswith(f"{LIBRARY}/"))
        yield from (f"{verb} {LIBRARY}/ ({plural(count, 'file')})" for verb, count in in_library.items())

    def check(self) -> None:
        for name in self.pending:
            path = self.root / name
            if obstacle := path if path.is_dir() else next(filter(Path.is_file, path.parents), None):
                raise UsageError(f"{obstacle} is in the way of {name}.", "Rename it, and run the command again.")

    def save(self) -> None:
        """All of it or, on a full disk, none. A symbolic link stays one."""
        self.check()
        files.write_all({(self.root / name).resolve(): file.content for name, file in self.pending.items()})
        for path in (self.root / name for name, file in self.pending.items() if file.executable):
            path.chmod(path.stat().st_mode | 0o111)
        self.pending = {}


def joined(text: str, block: str, gap: int = 1) -> str:
    """`block` after `text`, with at least `gap` blank lines between them."""
    line_ends = len(text) - len(text.rstrip("\n"))
    return text + "\n" * (gap + 1 - line_ends) + block if text else block
