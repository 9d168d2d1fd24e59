"""Importing all of an installed package in its consumer, and judging what that showed."""

import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name

from gatewright.core import files
from gatewright.gates.package.children import START_SECONDS, crashed
from gatewright.gates.package.python.consumer import Consumer
from gatewright.gates.package.rows import Problem, Promise

_CAUSES = {
    "SyntaxError": "This Python cannot parse it: correct it or, if the syntax is newer, raise `requires-python`.",
    "FileNotFoundError": (
        "It reads a file that only the checkout has: put the file inside the package, ship it, "
        "and read it with importlib.resources."
    ),
    "ImportError": "A name that it imports is not in this version of Python or of a dependency: correct the range.",
    "exit": "It ends or blocks the interpreter while it is imported: move that work into a function.",
}


class Failure(msgspec.Struct):
    where: str
    kind: str
    missing: str = ""
    trace: str = ""
    raised_in: str = ""


class Survey(msgspec.Struct):
    """`imports` maps each imported top-level name to a place that imports it, and to its distributions.

    `pins` gives what each distribution needs in one exact version. `unused` are the modules that were excused.
    """

    failures: list[Failure]
    exports: dict[str, list[str]] = {}
    commands: list[str] = []
    imports: dict[str, tuple[str, list[str]]] = {}
    versions: dict[str, str] = {}
    pins: dict[str, list[str]] = {}
    unused: list[str] = []

    def version_of(self, name: str) -> str:
        known = {canonicalize_name(each): version for each, version in self.versions.items()}
        return known.get(canonicalize_name(name), "?")


def measure(consumer: Consumer, name: str, siblings: Sequence[str], promise: Promise) -> Survey:
    shipping, report = promise.shipping, consumer.folder / "survey.json"
    request = {
        "name": name,
        "fresh": [name, *siblings],
        "skipped": shipping.skip_entries,
        "ignored": shipping.ignore_imports,
    }
    report.unlink(missing_ok=True)
    result = consumer.interpret(Path(__file__).with_name("survey_script.py"), json.dumps(request), report)
    if result.ok and report.exists():
        return msgspec.json.decode(report.read_bytes(), type=Survey)
    return Survey([Failure(name, "exit", trace=f"Python {result.ending}.\n{result.output}")])


def failures(survey: Survey, own: Collection[str]) -> Iterator[Problem]:
    """`own` are the top-level names in the wheel."""
    # One fault fails every module that leads to it, so only the first of those is named.
    distinct: dict[tuple[str, ...], Failure] = {}
    for each in survey.failures:
        distinct.setdefault((each.raised_in or each.where, *each.trace.splitlines()[-1:]), each)
    for each in distinct.values():
        culprit = each.raised_in.partition("/")[0].removesuffix(".py")
        if each.missing.partition(".")[0] in own:
            cause = f"`{each.missing}` was not shipped: check that git and the build's includes do not leave it out."
        elif each.missing and culprit.isidentifier() and culprit not in own:
            cause = f"Its dependency `{culprit}` lacks `{each.missing}`: require another version or an extra of it."
        elif each.missing:
            cause = f"Nothing that it declares provides `{each.missing}`: add that to `dependencies`."
        else:
            cause = _CAUSES.get(each.kind, "Correct the error in the output, or list the module under `skip-entries`.")
        yield Problem(each.kind, f"Importing {each.where} fails with {each.kind}. {cause}", each.trace)
    if not survey.failures and not survey.exports and not survey.commands:
        yield Problem("empty", "The artifact installs no module: point the build backend at the package's folder.")


def undeclared(survey: Survey, declared: Collection[str]) -> Iterator[Problem]:
    """Imports that work today only because a dependency happens to bring them along.

    What a dependency pins is a part of it, as pydantic-core is of pydantic, and cannot be given a range of its own.
    """
    pinned = (pin for name, pins in survey.pins.items() if canonicalize_name(name) in declared for pin in pins)
    declared = {*declared, *map(canonicalize_name, pinned)}
    for top, (where, providers) in survey.imports.items():
        if not any(canonicalize_name(name) in declared for name in providers):
            yield Problem(
                "undeclared",
                f"{where} imports `{top}`, which only comes along with another dependency. "
                f"Add `{providers[0]}` to `dependencies`, or list `{top}` under `ignore-imports`.",
            )


def commands(consumer: Consumer, survey: Survey) -> Iterator[Problem]:
    for name in survey.commands:
        result = consumer.start([consumer.python.with_name(name), "--help"], timeout=START_SECONDS)
        if crashed(result, "Traceback (most recent call last)"):
            yield Problem(
                "command",
                f"`{name} --help` crashes: correct its target in [project.scripts], or what that needs.",
                result.output,
            )


def probes(consumer: Consumer, promise: Promise) -> Iterator[Problem]:
    for probe in promise.probes:
        # A copy, so that it cannot find the checkout from its own path.
        (copy := consumer.folder / "given_probe.py").write_text(files.read_text(probe))
        if not (result := consumer.interpret(copy)).ok:
            yield Problem("probe", f"The probe {probe.name} fails against the installed package.", result.output)
