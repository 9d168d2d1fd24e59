"""The list of pages, against the pages that there are: a table in a README, mkdocs.yml or mdBook's SUMMARY.md."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from gatewright.core.errors import UsageError
from gatewright.core.files import matcher, read_text
from gatewright.gates.audit.findings import Finding
from gatewright.gates.audit.source import Source
from gatewright.gates.docs.inputs import INDEXES, MKDOCS
from gatewright.gates.docs.page import Link
from gatewright.gates.docs.site import Site, is_under, resolve
from gatewright.gates.patterns import MARKDOWN


class Entry(NamedTuple):
    line: int
    path: str


class Navigation(NamedTuple):
    """`source` lists the pages in `folder`, but for those that `unlisted` matches. Without `entries`, it lists all."""

    kind: Literal["page", "mkdocs", "mdbook"]
    source: Source
    folder: str
    entries: Sequence[Entry] | None
    unlisted: Sequence[str] = ()

    def pages(self, among: Iterable[str]) -> list[str]:
        excused, inside = matcher(self.unlisted), [page for page in among if is_under(page, self.folder)]
        return [p for p in inside if p != self.source.path and not excused(p.removeprefix(f"{self.folder}/"))]


def find(site: Site) -> list[Navigation]:
    """The configured one. Else every book and site; else the README, if it has a table of pages."""
    settings = site.run.config.docs
    if settings.navigation:
        if (path := posixpath.normpath(settings.navigation)) not in site.files:
            raise UsageError(f"[tool.gatewright.docs] has `navigation = {path!r}`, which is no file.", "Correct it.")
        return [_read(site, path)]
    excluded = matcher(settings.exclude)
    if books := [file for file in site.run.workspace.files if _is_book(site, file) and not excluded(file)]:
        return [_read(site, file) for file in books]
    tabled = "README.md" in site.files and _listed(site, "README.md", in_table=True)
    return [_read(site, "README.md")] if tabled else []


def check(site: Site, navigation: Navigation, pages: Sequence[str]) -> Iterator[Finding]:
    source, entries = navigation.source, navigation.entries or ()
    for entry in entries:
        if not site.has(entry.path):
            yield Finding.at(source, entry.line, "missing-page", f"{entry.path} is listed, but is not there.")
    listed = {entry.path for entry in entries}
    if navigation.kind == "page":
        listed = _with_subpages(site, listed)
    for page in navigation.pages(pages):
        if page not in listed:
            yield Finding(page, 1, "unlisted-page", f"{source.path} does not list this page. Add it there.")


def _is_book(site: Site, file: str) -> bool:
    folder, name = posixpath.split(file)
    manifests = (posixpath.join(each, "book.toml") for each in (folder, posixpath.dirname(folder)))
    return name in MKDOCS or (name == "SUMMARY.md" and any(each in site.files for each in manifests))


def _read(site: Site, path: str) -> Navigation:
    if path.endswith((".yml", ".yaml")):
        return _mkdocs(Source(path, read_text(site.run.root / path)))
    if not (page := site.page(path)):
        raise UsageError(f"The navigation {path} cannot be read.", "Make it a UTF-8 Markdown file, and no link to one.")
    if posixpath.basename(path) == "SUMMARY.md":
        return Navigation("mdbook", page.source, posixpath.dirname(path), _entries(path, page.links))
    entries = _listed(site, path, in_table=True) or _listed(site, path, in_table=False)
    return Navigation("page", page.source, posixpath.normpath(site.run.config.docs.pages), entries)


def _listed(site: Site, path: str, *, in_table: bool) -> list[Entry]:
    page, folder = site.page(path), posixpath.normpath(site.run.config.docs.pages)
    entries = _entries(path, [link for link in page.links if link.in_table == in_table] if page else [])
    return [each for each in entries if is_under(each.path, folder) and _is_page_or_folder(site, each.path)]


def _is_page_or_folder(site: Site, path: str) -> bool:
    return path.endswith(MARKDOWN) or path in site.folders


def _entries(path: str, links: Iterable[Link]) -> list[Entry]:
    return [Entry(link.line, place[0]) for link in links if (place := resolve(path, link.target))]


def _with_subpages(site: Site, listed: set[str]) -> set[str]:
    """A listed folder's index lists the pages in that folder."""
    waiting, seen = list(listed), set[str]()
    while waiting:
        if (path := waiting.pop()) in seen:
            continue
        seen.add(path)
        if path in site.folders:
            waiting += [f"{path}/{name}" for name in INDEXES]
        elif posixpath.basename(path) in INDEXES and path in site.files and (page := site.page(path)):
            waiting += [e.path for e in _entries(path, page.links) if is_under(e.path, posixpath.dirname(path))]
    return seen


def _mkdocs(source: Source) -> Navigation:
    import yaml

    try:
        # Nodes keep their lines, and need no constructor for mkdocs's `!ENV` and `!!python/name` tags.
        document = yaml.compose(source.text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise UsageError(f"{source.path}:{mark.line + 1 if mark else 1} is not valid YAML.", "Correct it.") from None
    keys = {str(key.value): value for key, value in document.value} if isinstance(document, yaml.MappingNode) else {}
    texts = {key: node.value for key, node in keys.items() if isinstance(node.value, str)}
    folder = posixpath.normpath(posixpath.join(posixpath.dirname(source.path), texts.get("docs_dir", "docs")))
    unlisted = [line for key in ("not_in_nav", "exclude_docs", "draft_docs") for line in texts.get(key, "").split("\n")]
    links = (
        [Link(node.start_mark.line + 1, node.value) for node in _leaves(keys["nav"], set())] if "nav" in keys else []
    )
    entries = _entries(
        f"{folder}/index.md", [link for link in links if link.target.partition("#")[0].endswith(MARKDOWN)]
    )
    return Navigation("mkdocs", source, folder, entries if links else None, [".*", "/templates/", *unlisted])


def _leaves(node: Any, seen: set[int]) -> Iterator[Any]:
    """The values of a YAML tree. An alias can lead to a node twice, or to itself."""
    if id(node) not in seen:
        seen.add(id(node))
        if isinstance(node.value, str):
            yield node
        else:
            for child in node.value:
                yield from _leaves(child[1] if isinstance(child, tuple) else child, seen)
