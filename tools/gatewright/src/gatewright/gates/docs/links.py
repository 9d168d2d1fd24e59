"""Links and anchors within the repository. Nothing is fetched."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from gatewright.core.errors import suggest
from gatewright.gates.audit.findings import Finding
from gatewright.gates.docs.inputs import INDEXES
from gatewright.gates.docs.navigation import Navigation
from gatewright.gates.docs.page import Link, Page
from gatewright.gates.docs.site import Site, is_under, resolve
from gatewright.gates.patterns import MARKDOWN

_LINES = re.compile(r"L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?")
_MOST_SUGGESTIONS = 20


class Links:
    """`counts` says how many links were `followed`, and how many lead `outside`."""

    def __init__(self, site: Site, navigations: Sequence[Navigation]) -> None:
        self._site = site
        self._books = [each for each in navigations if each.kind != "page"]
        self._anchors: dict[str, set[str] | None] = {}
        self._lengths: dict[str, int] = {}
        self.counts = Counter[str]()

    def check(self, page: Page) -> Iterator[Finding]:
        for link in page.links:
            if problem := self._problem(page.source.path, link):
                yield Finding.at(page.source, link.line, *problem)
        for line in page.undefined:
            yield Finding.at(page.source, line, "broken-link", "This link's label is not defined.", "warning")

    def _problem(self, page: str, link: Link) -> tuple[str, str] | None:
        book = self._book_of(page)
        # In a built site, `/` is the server's root and not the repository's.
        place = None if book and link.target.startswith("/") else resolve(page, link.target)
        self.counts["followed" if place else "outside"] += 1
        if not place:
            return None
        path, anchor = place
        found = next(filter(self._site.has, _as_built(path) if book else [path]), None)
        if not found:
            return "broken-link", f"{path} is not in the repository. {self._remedy(path)}"
        missing = self._missing_anchor(found, anchor) if anchor else None
        return ("broken-anchor", missing) if missing else None

    def _remedy(self, path: str) -> str:
        if "\0" not in path and len(path) < 255 and (self._site.run.root / path).exists():
            return "It is on this disk, but git ignores it or spells it in another case."
        return "Correct the link, or remove it."

    def _missing_anchor(self, path: str, anchor: str) -> str | None:
        if path in self._site.folders:
            indexes = (posixpath.normpath(f"{path}/{name}") for name in INDEXES)
            path = next((each for each in indexes if each in self._site.files), path)
        if lines := _LINES.fullmatch(anchor):
            last = int(lines[2] or lines[1])
            return f"{path} has no line {last}." if self._is_shorter(path, last) else None
        anchors = self._anchors_of(path)
        if anchors is None or anchor.lower().removeprefix("user-content-") in anchors or anchor.startswith(":~:"):
            return None
        self.counts["suggested"] += 1
        headings = anchors - {"", "top", "readme"}
        hint = suggest(anchor, headings).partition(" Known")[0] if self.counts["suggested"] <= _MOST_SUGGESTIONS else ""
        return f"{path} has no anchor #{anchor}. {hint}".strip()

    def _anchors_of(self, path: str) -> set[str] | None:
        """None if they cannot be known."""
        if path not in self._anchors:
            page, book = self._site.page(path) if path.endswith(MARKDOWN) else None, self._book_of(path)
            # mkdocstrings, snippets and mdBook's includes add headings when the site is built.
            grows = page and book and re.search(r"(?m)^(?:::: |\s*--8<--|\{\{#include .*\.md)", page.source.text)
            mkdocs = bool(book and book.kind == "mkdocs")
            self._anchors[path] = page.anchors(mkdocs=mkdocs) if page and not grows else None
        return self._anchors[path]

    def _is_shorter(self, path: str, line: int) -> bool:
        file = self._site.run.root / path
        if path not in self._lengths and file.is_file():
            with file.open("rb") as handle:
                self._lengths[path] = sum(1 for _ in handle)
        return self._lengths.get(path, line) < line

    def _book_of(self, page: str) -> Navigation | None:
        return next((each for each in self._books if is_under(page, each.folder)), None)


def _as_built(path: str) -> list[str]:
    """The sources that a site builder serves at `path`."""
    stem = path.removesuffix(".html")
    return [path, f"{stem}.md", *([f"{stem.removesuffix('index')}README.md"] if stem.endswith("/index") else [])]
