"""`suites.check`: every test file has exactly one owner, and every entry in the configuration has a file."""

from collections.abc import Iterable, Iterator
from importlib import import_module

from gatewright.core import process
from gatewright.core.errors import GatewrightError
from gatewright.core.files import matcher
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.catalogue import catalogue, suites_claiming
from gatewright.engines.report import Check, NotRun
from gatewright.engines.runners.job import Job
from gatewright.engines.tier_rules import Runner, TierRules
from gatewright.gates import jobs, selection
from gatewright.gates.verdict import Skip, Verdict

_NO_OWNER = "No tier runs it. Move it to where its runner looks, or list it in `exclude-paths` or a suite's `paths`."


def foresee(run: Run) -> Skip | None:
    chosen = selection.of(run)
    if any(_has_tests(run, package) for package in chosen.whole()) or (run.config.suites and not chosen.narrowed):
        return None
    return chosen.nothing("test file", exists=any(_has_tests(run, package) for package in run.workspace.packages))


def check(run: Run) -> Verdict:
    packages = selection.of(run).whole()
    per_package = process.side_by_side(lambda package: list(_owned(run, package)), packages, run.jobs)
    checks = [*(check for found in per_package for check in found), *_claimed(run), *_dangling(run)]
    excluded = [
        NotRun(package.from_root(path), why)
        for package in packages
        for path, why in catalogue(run, package).set_aside.items()
        if not suites_claiming(run, package.from_root(path))
    ]
    return Verdict.of(checks, noun="test file", not_run=excluded)


def _has_tests(run: Run, package: Package) -> bool:
    known = catalogue(run, package)
    return bool(known.files or known.orphans or jobs.uncollected(run, package))


def _owned(run: Run, package: Package) -> Iterator[Check]:
    known, rules = catalogue(run, package), TierRules(run.config, package)
    yield from (_about(package, path, _NO_OWNER) for path in known.orphans)
    if not known.orphans and (reason := jobs.uncollected(run, package)):
        yield Check(package.name, "test script", "failed", reason)
    for runner in sorted({file.runner for file in known.files}):
        files = [file for file in known.of(runner) if file.tiers]
        try:
            collected = _collected(run, package, runner, [file.path for file in files])
        except GatewrightError as error:
            yield Check.of_error(package.name, runner, error)
            continue
        for file in files:
            if len(claims := list(rules.claims(runner, file.path))) > 1:
                yield _about(package, file.path, f"The patterns of {' and '.join(claims)} both match it. Move it.")
            elif file.path in collected:
                yield _about(package, file.path)
            elif file.certain:
                yield _about(package, file.path, f"{runner} collects no test from it. {_NO_OWNER}")


def _collected(run: Run, package: Package, runner: Runner, files: list[str]) -> set[str]:
    """Ask the runner itself, since its own configuration may leave a file out."""
    module = import_module(f"gatewright.engines.runners.{runner}")
    job = Job(package, runner, "unit", tuple(files))
    return set(module.collected_files(run.within("unit"), job)) if files else set()


def _claimed(run: Run) -> Iterator[Check]:
    for path in run.workspace.files if run.config.suites else ():
        if suites := suites_claiming(run, path):
            reason = f"The suites {' and '.join(suites)} both list it. Keep it in one." if len(suites) > 1 else ""
            yield Check(run.workspace.owner_of(path).name, path, "failed" if reason else "passed", reason, path)


def _about(package: Package, path: str, fault: str = "") -> Check:
    return Check(package.name, path, "failed" if fault else "passed", fault, package.from_root(path))


def _dangling(run: Run) -> Iterator[Check]:
    from gatewright.gates import required

    config, workspace = run.config, run.workspace
    in_packages = [file for package in workspace.packages for file in package.files]
    for name, suite in config.suites.items():
        yield from _unmatched(f"suites.{name}", (*suite.paths, *suite.inputs), workspace.all_files)
        if not (run.root / suite.cwd).is_dir():
            yield _stale(f"suites.{name}", suite.cwd)
    for tier, patterns in config.tiers.items():
        yield from _unmatched(f"tiers.{tier}", (*(patterns.paths or ()), *patterns.extra_paths), in_packages)
    for package in workspace.packages:
        own = [path for each in package.settings.tiers.values() for path in (*(each.paths or ()), *each.extra_paths)]
        yield from _unmatched(f"packages.{package.name}", (*package.settings.exclude_paths, *own), package.files)
    present = {(package.name, file) for package in workspace.packages for file in package.files}
    for name, evidence in config.evidence.items():
        yield from (
            _stale(f"evidence.{name}", test)
            for test in required.wanted(run, evidence)
            if required.file_of(test) not in present
        )


def _unmatched(table: str, patterns: Iterable[str], files: list[str]) -> Iterator[Check]:
    for pattern in patterns:
        if not any(map(matcher([pattern.removeprefix("!")]), files)):
            yield _stale(table, pattern)


def _stale(table: str, entry: str) -> Check:
    reason = f"It is in [tool.gatewright.{table}], and names no file. Correct it or remove it."
    return Check("root", entry, "failed", reason, "pyproject.toml")
