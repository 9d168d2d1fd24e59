"""What `lint`, `fmt` and `typecheck` share: tools that pass or fail a whole package by their exit code."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from gatewright.core import environment, process
from gatewright.core.errors import GatewrightError, UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import SCRIPTS, Kind, Package
from gatewright.engines.report import Check, NotRun
from gatewright.gates import selection
from gatewright.gates.verdict import Skip, Verdict, listing

SUFFIXES: dict[Kind, tuple[str, ...]] = {
    "forge": (".sol",),
    "node": SCRIPTS,
    "python": (".py", ".pyi"),
}
_NOTHING_READ = re.compile(r"nothing to (lint|format|compile)|Checked 0 files|No Python files found", re.IGNORECASE)

# Checks one package's files of one language.
Inspectors = Mapping[Kind, Callable[[Run, Package, list[str]], Iterator[Check | NotRun]]]
# Says of a path in the repository whether a tool is to get it.
Wanted = Callable[[str], bool]


def foresee(run: Run, wanted: Wanted | None = None) -> Skip | None:
    if any(work(run, wanted)):
        return None
    return selection.of(run).nothing("source file", exists=any(_sources(run, run.workspace.packages)))


def work(run: Run, wanted: Wanted | None) -> Iterator[tuple[Package, Kind, list[str]]]:
    for package, kind, files in _sources(run, selection.of(run).whole()):
        if kept := [file for file in files if wanted(package.from_root(file))] if wanted else files:
            yield package, kind, kept


def inspect(run: Run, inspectors: Inspectors, wanted: Wanted | None = None) -> Verdict:
    def one(part: tuple[Package, Kind, list[str]]) -> list[Check | NotRun]:
        package, kind, files = part
        try:
            return list(inspectors[kind](run, package, files))
        except UsageError:
            raise
        except GatewrightError as error:
            return [Check.of_error(package.name, kind, error)]

    chosen = selection.of(run)
    found = [each for results in process.side_by_side(one, work(run, wanted), run.jobs) for each in results]
    checks = [each for each in found if isinstance(each, Check)]
    ran = defaultdict(list)
    for check in checks:
        ran[check.id].append(check.package + (" (no file)" if check.outcome == "skipped" else ""))
    return Verdict.of(
        checks,
        not_run=[*chosen.left_out(run.workspace.packages), *(each for each in found if isinstance(each, NotRun))],
        notes=[f"{tool}: {listing(names)}" for tool, names in ran.items()],
    )


def call(
    run: Run, argv: process.Argv, cwd: Path, with_tools: Callable[[dict[str, str]], dict[str, str]]
) -> process.Result:
    env = with_tools({**environment.for_tests(run), "NO_COLOR": "1"})
    return process.run(argv, cwd=cwd, env=env, timeout=run.settings.timeout)


def judged(package: Package, tool: str, result: process.Result, remedy: str = "") -> Check:
    if result.ok and _NOTHING_READ.search(result.output):
        return Check(package.name, tool, "skipped", "Its configuration leaves out every file.")
    if result.ok:
        return Check(package.name, tool, "passed", seconds=round(result.seconds, 3))
    crashed = result.timed_out or result.code < 0
    reason = f"{tool} {result.ending}." if crashed else remedy
    return Check(package.name, tool, "error" if crashed else "failed", reason, output=result.output)


def _sources(run: Run, packages: Iterable[Package]) -> Iterator[tuple[Package, Kind, list[str]]]:
    versions: dict[Kind, str | None] = {"node": run.options.node, "python": run.options.python}
    kinds = [kind for kind, version in versions.items() if version] or list(SUFFIXES)
    for package in packages:
        for kind in kinds:
            if files := [file for file in package.files if file.endswith(SUFFIXES[kind])]:
                yield package, kind, files
