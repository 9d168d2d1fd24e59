"""Sets of names, such as custom errors, of which each must be documented and tested."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from gatewright.core.config.docs import Catalogue, Declaration
from gatewright.core.files import matcher
from gatewright.engines.report import NotRun
from gatewright.gates.audit import source as sources
from gatewright.gates.audit.findings import Finding, Survey, line_of_setting
from gatewright.gates.audit.source import IDENTIFIER, Source, Span, blanked, start_of
from gatewright.gates.docs.site import Site
from gatewright.gates.patterns import MARKDOWN
from gatewright.gates.verdict import plural

_DECLARATIONS = {"errors": "error_declaration", "events": "event_definition", "functions": "function_definition"}
# To import a name, or to declare it again, is not to test it.
_NO_USE = {
    "solidity": ("import_directive", "error_declaration", "event_definition"),
    "typescript": ("import_statement",),
    "python": ("import_statement", "import_from_statement"),
}


class Entry(NamedTuple):
    name: str
    source: Source
    line: int


class _Mentions:
    def __init__(self, texts: Iterable[str]) -> None:
        self._text = "\n".join(texts)
        self._words = set(IDENTIFIER.findall(self._text))

    def __contains__(self, name: str) -> bool:
        if IDENTIFIER.fullmatch(name):
            return name in self._words
        return bool(re.search(rf"(?<![\w$-]){re.escape(name)}(?![\w$-])", self._text))


def check(site: Site, survey: Survey, name: str, catalogue: Catalogue, chosen: Collection[str]) -> None:
    """A catalogue is checked whole if any of its files is chosen."""
    declaring, pages, tests = (
        list(filter(matcher(paths), site.run.workspace.files))
        for paths in (catalogue.sources, catalogue.docs, catalogue.tests)
    )
    if declaring and not any(file in chosen for file in (*declaring, *pages, *tests)):
        survey.not_run.append(NotRun(f"catalogue {name}", "not selected"))
    elif entries := [e for source in _opened(site, survey, declaring) for e in _entries(source, catalogue)]:
        documented = _Mentions(text for page in pages for text in _prose(site, survey, page))
        tested = _Mentions(map(_uses, _opened(site, survey, sorted({*tests} - {*declaring, *pages}))))
        survey.findings += _lacking(entries, documented, "undocumented", f"is not in {', '.join(catalogue.docs)}")
        survey.findings += _lacking(entries, tested, "untested", f"is used by no test in {', '.join(catalogue.tests)}")
        survey.applied.update(undocumented=len(declaring), untested=len(declaring))
        survey.notes.append(f"The catalogue `{name}` has {plural(len({each.name for each in entries}), 'name')}.")
    elif declaring or catalogue.required:
        line = line_of_setting(sources.read(site.run.root, "pyproject.toml"), f"catalogues.{name}")
        message = f"The catalogue `{name}` finds no entry in {', '.join(catalogue.sources)}. Correct it, or remove it."
        survey.findings.append(Finding("pyproject.toml", line, "empty-catalogue", message))
    else:
        survey.not_run.append(NotRun(f"catalogue {name}", "its sources are not there"))


def _opened(site: Site, survey: Survey, paths: Iterable[str]) -> Iterator[Source]:
    return filter(None, (survey.open(site.run.root, path) for path in paths))


def _entries(source: Source, catalogue: Catalogue) -> Iterator[Entry]:
    if catalogue.pattern:
        text = source.uncommented if source.grammar else source.text
        names = [Span(found.start(1), found[1]) for found in re.finditer(catalogue.pattern, text, re.M) if found[1]]
    else:
        names = list(_declared(source, catalogue.solidity)) if catalogue.solidity else []
    return (Entry(name.text, source, source.line_at(name.start)) for name in names)


def _declared(source: Source, kind: Declaration) -> Iterator[Span]:
    for node in source.nodes(_DECLARATIONS[kind]) if source.grammar == "solidity" else ():
        is_open = any(each.text() in ("public", "external") for each in node.children() if each.kind() == "visibility")
        if (name := node.field("name")) and (is_open or kind != "functions"):
            yield Span(start_of(name), name.text())


def _prose(site: Site, survey: Survey, path: str) -> list[str]:
    if path.endswith(MARKDOWN):
        return page.prose if (page := site.page(path)) else []
    return [source.text for source in _opened(site, survey, [path])]


def _uses(test: Source) -> str:
    if not test.grammar:
        return test.text
    return blanked(
        test.uncommented, [Span(start_of(each), each.text()) for each in test.nodes(*_NO_USE[test.language])]
    )


def _lacking(entries: Iterable[Entry], mentions: _Mentions, rule: str, complaint: str) -> Iterator[Finding]:
    for entry in entries:
        if entry.name not in mentions:
            yield Finding.at(entry.source, entry.line, rule, f"`{entry.name}` {complaint}.")
