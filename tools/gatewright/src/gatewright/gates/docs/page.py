"""A Markdown page: its links, its anchors and its words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from html.parser import HTMLParser
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from gatewright.gates.audit.source import Source

_FRONT_MATTER = re.compile(r"---[ \t]*\n(?=[\w-]+:).*?\n---[ \t]*(?=\n|\Z)", re.DOTALL)
_OWN_ID = re.compile(r"\{:? *#([\w.:-]+)[^{}]*\}")
_REFERENCE = re.compile(r"(?<![\w\])])\[[^\[\]\n]+\]\[([^\[\]\n^]*)\]")


class Link(NamedTuple):
    line: int
    target: str
    in_table: bool = False


class Page:
    """`ids` are the anchors that the page sets itself; `undefined` are the lines of `[text][label]` with no label."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.links: list[Link] = []
        self.headings: list[str] = []
        self.ids: set[str] = set()
        self.undefined: list[int] = []
        self.prose: list[str] = []
        self._line, self._in_table = 1, False
        front = _FRONT_MATTER.match(source.text)
        self._read(_parser().parse("\n" * front[0].count("\n") + source.text[front.end() :] if front else source.text))

    def anchors(self, *, mkdocs: bool) -> set[str]:
        """In lower case, since GitHub also finds an anchor that way."""
        plain = [_OWN_ID.sub("", heading).strip() for heading in self.headings]
        found = {*self.ids, *_numbered(map(github_slug, self.headings), "{}-{}".format), "", "top", "readme"}
        if mkdocs:
            found.update(_numbered(map(_mkdocs_slug, plain), "{}_{}".format))
        return {anchor.lower() for anchor in found}

    def _read(self, tokens: Sequence[Token]) -> None:
        for index, token in enumerate(tokens):
            self._line = token.map[0] + 1 if token.map else self._line
            if token.type in ("table_open", "table_close"):
                self._in_table = token.type == "table_open"
            elif token.type == "html_block":
                self._html(token.content)
            elif token.type in ("fence", "code_block"):
                self.prose.append(token.content)
            elif token.type == "inline":
                self._inline(token.children or [])
                if tokens[index - 1].type == "heading_open":
                    shown = (each.content for each in token.children or [] if each.type in ("text", "code_inline"))
                    self.headings.append("".join(shown))

    def _inline(self, tokens: Sequence[Token]) -> None:
        for index, token in enumerate(tokens):
            if token.type in ("softbreak", "hardbreak"):
                self._line += 1
            elif token.type == "html_inline":
                self._html(token.content)
                self._line += token.content.count("\n")
            elif token.type == "image":
                self._link(str(token.attrs["src"]))
            # CommonMark has no footnotes, and takes `[^1]` for a link.
            elif token.type == "link_open" and not tokens[index + 1].content.startswith("^"):
                self._link(str(token.attrs["href"]))
            elif token.type in ("text", "code_inline"):
                self.prose.append(token.content)
            if token.type == "text":
                self.ids.update(_OWN_ID.findall(token.content))
                self.undefined += [self._line for _ in _REFERENCE.finditer(token.content)]

    def _link(self, target: str, below: int = 0) -> None:
        self.links.append(Link(self._line + below, target, self._in_table))

    def _html(self, text: str) -> None:
        html = _Html()
        html.feed(text.replace("<![", "<!-["))  # html.parser gives up on a marked section that it does not know
        html.close()
        self.prose += html.text
        for line, tag, name, value in html.attributes:
            if name == "id" or (tag, name) == ("a", "name"):
                self.ids.add(value)
            elif name in ("href", "src"):
                self._link(value, line - 1)


class _Html(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.attributes: list[tuple[int, str, str, str]] = []
        self.text: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.attributes += [(self.getpos()[0], tag, name, value) for name, value in attrs if value]

    def handle_data(self, data: str) -> None:
        self.text.append(data)


def github_slug(heading: str) -> str:
    """Lower case, with a hyphen for each space, and only letters, digits, marks, `_` and `-` kept."""
    kept = (c for c in heading.lower() if c in " -" or unicodedata.category(c).startswith(("L", "M", "Nd", "Nl", "Pc")))
    return "".join(kept).replace(" ", "-")


def _mkdocs_slug(heading: str) -> str:
    text = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", text).strip().lower())


def _numbered(slugs: Iterable[str], number: Callable[[str, int], str]) -> Iterator[str]:
    """Each repeat of a slug gets the next number that is free."""
    repeats, taken = Counter[str](), set[str]()
    for slug in slugs:
        anchor = slug
        while anchor in taken:
            repeats[slug] += 1
            anchor = number(slug, repeats[slug])
        taken.add(anchor)
        yield anchor


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable(["table", "strikethrough"])
