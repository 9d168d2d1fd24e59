"""One rule of `audit.scope`, applied to a file."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase, translate
from pathlib import Path
from typing import NamedTuple

from gatewright.core.config.audit import ScopeRule
from gatewright.core.errors import UsageError
from gatewright.gates.audit import allowances, imports, rules, shapes
from gatewright.gates.audit import source as sources
from gatewright.gates.audit.findings import Finding, Survey, line_of_setting
from gatewright.gates.audit.source import IDENTIFIER, Source, Span

# TypeScript imports `client.ts` as `./client` or `./client.js`.
_ENDING = re.compile(r"\.(?:sol|[cm]?[jt]sx?)$")


class Forbidden:
    def __init__(self, root: Path, name: str, rule: ScopeRule) -> None:
        self._root, self._rule, self.name, self.required = root, rule, name, rule.required
        table = f"[tool.gatewright.audit.scope.{name}]"
        if name in rules.NAMES:
            raise UsageError(f"{table} has the name of a built-in rule.", "Rename it.")
        self._names = re.compile("|".join(map(translate, rule.names)))
        # Of each glob, the longest part that a match has to spell out.
        self._name_parts = [max(re.split(r"[*?]", glob.partition("[")[0]), key=len) for glob in rule.names]
        self._shapes = shapes.compiled(rule.shapes, table)

    def apply(self, survey: Survey, source: Source, package_folder: str) -> None:
        rule = self._rule
        survey.applied[self.name] += 1
        if source.minified:
            message = "The file is minified, and cannot be checked. Take it out of the rule's `paths`."
            survey.findings.append(Finding(source.path, 1, self.name, message))
            return
        for offset, what in (*self._named(source), *self._imported(source, package_folder), *self._shaped(source)):
            message = f"{what} is forbidden here. {rule.reason}"
            survey.findings.append(Finding.at(source, source.line_at(offset), self.name, message, rule.severity))

    def matches_nothing(self) -> Finding:
        line = line_of_setting(sources.read(self._root, "pyproject.toml"), f"scope.{self.name}")
        message = "The rule's `paths` match no code, so it guards nothing. Correct them, or set `required = false`."
        return Finding("pyproject.toml", line, self.name, message)

    def _named(self, source: Source) -> Iterator[tuple[int, str]]:
        """A string counts if it is the name and no more, as in `vault["sweep"]`; a sentence is prose."""
        if any(part in source.text for part in self._name_parts):
            used = [Span(found.start(), found[0]) for found in source.in_code(IDENTIFIER)]
            for span in (*used, *(each for each in source.strings if IDENTIFIER.fullmatch(each.text))):
                if self._names.match(span.text):
                    glob = next(glob for glob in self._rule.names if fnmatchcase(span.text, glob))
                    yield span.start, f"The name `{glob}`"

    def _imported(self, source: Source, package_folder: str) -> Iterator[tuple[int, str]]:
        for each in imports.of(source) if self._rule.imports else ():
            spellings = self._spellings(source, package_folder, each.module)
            for glob in self._rule.imports:
                if any(_is_within(spelling, glob, source) for spelling in spellings):
                    yield each.start, f"Importing `{glob}`"

    def _shaped(self, source: Source) -> Iterator[tuple[int, str]]:
        for shape in self._shapes[source.language]:
            yield from ((offset, f"`{shape.text}`") for offset in shape.find(source))

    def _spellings(self, source: Source, package_folder: str, module: str) -> set[str]:
        """The names that a rule may know a module by: as written, by its path, and in Python by its full name."""
        target = imports.target(source, module)
        if source.language == "solidity" and not target:
            target = f"{package_folder}/{module}" if package_folder else module
        if source.language == "python" and target:
            return {module, target, self._dotted(target)}
        bare = module.removeprefix("node:")
        return {module, target or module, *([bare, f"node:{bare}"] if source.language == "typescript" else [])}

    def _dotted(self, path: str) -> str:
        top = posixpath.dirname(path)
        while top and (self._root / top / "__init__.py").exists():
            top = posixpath.dirname(top)
        return path.removeprefix(f"{top}/").replace("/", ".")


class File(NamedTuple):
    path: str
    package_folder: str
    rules: Sequence[Forbidden]


def examine(root: Path, all_rules: Collection[str], file: File) -> Survey:
    survey = Survey()
    if source := survey.open(root, file.path) if file.rules else _with_allowances(root, file.path):
        for rule in file.rules:
            rule.apply(survey, source, file.package_folder)
        allowances.collect(survey, source, all_rules, None)
    return survey


def _with_allowances(root: Path, path: str) -> Source | None:
    """A file that no rule covers any more can still hold a stale exemption."""
    with suppress(sources.Unreadable):  # `audit.quality` reports it
        if (source := sources.read(root, path)) and allowances.MARK in source.text:
            return source
    return None


def _is_within(module: str, glob: str, source: Source) -> bool:
    """`viem` covers `viem/chains` and `web3` covers `web3.types`, but neither covers a longer name."""
    glob = glob.rstrip("/")
    if source.language == "python":
        return any(fnmatchcase(module, each) for each in (glob, f"{glob.removesuffix('.py')}[./]*"))
    same_file = "/" in glob and fnmatchcase(_ENDING.sub("", module), _ENDING.sub("", glob))
    return same_file or fnmatchcase(module, glob) or fnmatchcase(module, f"{glob}/*")
