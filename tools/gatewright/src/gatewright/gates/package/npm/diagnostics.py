"""What tsc's errors in a consumer say about the package."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gatewright.gates.package.npm.probe import Line
from gatewright.gates.package.rows import Problem

_NOT_CALLABLE = "TS2349"
_UNDECLARED = (
    "Its types lack a name: a re-export in a .d.ts does not resolve (ESM needs extensions, and `files` must "
    "ship the target), or the types are out of date. "
    "A name that is meant to be untyped goes in `ignore-exports`."
)
_CAUSES = {
    "TS2307": "Nothing resolves: the files that `exports`, `main` and `types` name must be built and in `files`.",
    "TS7016": "No types are reachable: ship a .d.ts beside each target of `exports`, or add a `types` condition.",
    "TS1479": (
        "Its types are ESM, which CommonJS cannot import: give the `require` condition its own .d.cts, "
        "or set `esm-only = true`."
    ),
    "TS2306": "Its declaration file is not a module: it needs an `export`.",
    "TS1192": "It has a default export at run time and none in its types: declare it.",
    _NOT_CALLABLE: (
        "The default export is callable at run time and not in its types: "
        "declare `module.exports = f` with `export =`, not `export default`."
    ),
    **dict.fromkeys(("TS2305", "TS2339", "TS2551", "TS2614", "TS2694", "TS2724"), _UNDECLARED),
}


class Diagnostic(NamedTuple):
    file: str
    line: int
    code: str
    message: str

    @property
    def folder(self) -> str:
        return self.file.partition("/")[0]

    def __str__(self) -> str:
        return f"{self.file}:{self.line} {self.code}: {self.message}"


class Probe(NamedTuple):
    specifier: str
    lines: Sequence[Line]


def judge(found: Sequence[Diagnostic], probes: Mapping[str, Probe]) -> list[Problem]:
    """The problems of one consumer. An entry that cannot be imported gets one, not one for each export."""
    lines = {each: probes[each.file].lines[each.line - 1] for each in found if each.file in probes}
    unimportable = {each.file for each, line in lines.items() if line.purpose == "import"}
    problems = []
    for each in sorted(found, key=lambda each: each not in lines):
        if each not in lines:
            problems.append(_elsewhere(each))
        elif lines[each].purpose == "import" or (each.file not in unimportable and _counts(each, lines[each])):
            problems.append(_in_probe(each, lines[each], probes[each.file].specifier))
    return problems


def _counts(found: Diagnostic, line: Line) -> bool:
    """The probe calls without arguments, so only the lack of any signature is the package's fault."""
    return line.purpose != "call" or found.code == _NOT_CALLABLE


def _in_probe(found: Diagnostic, line: Line, specifier: str) -> Problem:
    subject = f"`{line.name}` of `{specifier}`" if line.name else f"`{specifier}`"
    if line.purpose == "any":
        return Problem(
            "resolves to any",
            f"{subject} silently becomes `any`, because an import in its .d.ts does not resolve: "
            "give relative imports their extension, and move what the types import into `dependencies`.",
        )
    if line.purpose == "phantom":
        name = re.search(r"\"([^\"]+)\"", found.message)
        return Problem(
            "not at run time",
            f"The types of {subject} export {f'`{name[1]}`' if name else 'a value'}, which is missing at run "
            "time in this consumer: build the code and the types from one source.",
            str(found),
        )
    if line.purpose == "phantom-call":
        return Problem(
            "not at run time",
            f"{subject} is callable in its types and not at run time: give each format types of its own kind.",
        )
    cause = _CAUSES.get(found.code, "tsc rejects its use; the output has the error.")
    return Problem(found.code, f"{found.code} for {subject}. {cause}", str(found))


def _elsewhere(found: Diagnostic) -> Problem:
    if given := re.fullmatch(r"[\w-]+/given\d+-(.*)", found.file):
        cause = _CAUSES.get(found.code, "The packed types do not allow that use: correct one of the two.")
        return Problem(found.code, f"{found.code} at line {found.line} of the probe {given[1]}. {cause}", str(found))
    file = found.file.rpartition("node_modules/")[2] or "the consumer"
    return Problem(
        found.code,
        f"{found.code} in {file}:{found.line}. That file does not compile in this consumer: "
        "correct it, or declare what it needs.",
        str(found),
    )
