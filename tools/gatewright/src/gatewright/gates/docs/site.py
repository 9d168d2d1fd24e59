"""The repository as a reader of its pages finds it: only what git holds, spelled in the same case."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import unquote

from gatewright.core import workers
from gatewright.core.files import folders_of
from gatewright.core.run import Run
from gatewright.gates.audit.findings import Survey
from gatewright.gates.docs.page import Page

_ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|.*(?:\{\{|\{%|\$\{)")


class Site:
    def __init__(self, run: Run, survey: Survey) -> None:
        self.run, self._survey = run, survey
        self.files = frozenset(run.workspace.all_files)
        self._pages: dict[str, Page | None] = {}

    def page(self, path: str) -> Page | None:
        if path not in self._pages:
            self.read([path])
        return self._pages[path]

    def read(self, paths: Iterable[str]) -> None:
        """Many pages are parsed sooner together than one by one."""
        unread = [path for path in paths if path not in self._pages]
        parsed = workers.spread(partial(_parse, self.run.root), unread, self.run.jobs)
        for path, (page, seen) in zip(unread, parsed, strict=True):
            self._pages[path] = page
            self._survey.absorb(seen)

    def has(self, path: str) -> bool:
        return path in self.files or path in self.folders or self._is_behind_entry(path)

    @cached_property
    def folders(self) -> set[str]:
        return {".", *folders_of(self.files)}

    def _is_behind_entry(self, path: str) -> bool:
        """git lists a submodule or a linked folder as one entry. A submodule that is not checked out is trusted."""
        entry = path
        while entry := posixpath.dirname(entry):
            if entry in self.files:
                folder = self.run.root / entry
                return folder.is_dir() and ((self.run.root / path).exists() or not any(folder.iterdir()))
        return False


def _parse(root: Path, path: str) -> tuple[Page | None, Survey]:
    source = (seen := Survey()).open(root, path)
    return Page(source) if source else None, seen


def resolve(page: str, target: str) -> tuple[str, str] | None:
    """The path and the anchor that a link leads to. None if it leaves the repository, as `../../issues` does."""
    if _ELSEWHERE.match(unquote(target)):
        return None
    address, _, anchor = target.partition("#")
    address = unquote(address.partition("?")[0])
    joined = address.lstrip("/") if address.startswith("/") else posixpath.join(posixpath.dirname(page), address)
    path = posixpath.normpath(joined) if address else page
    return None if path.partition("/")[0] == ".." else (path, unquote(anchor))


def is_under(path: str, folder: str) -> bool:
    return folder in ("", ".") or path.startswith(f"{folder}/")
