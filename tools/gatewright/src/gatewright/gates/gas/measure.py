"""Runs the tests once, and turns forge's results into entries."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatewright.core.config.section import Tier
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.catalogue import catalogue
from gatewright.engines.report import Check, ForkUse
from gatewright.engines.runners.forge import Results, TestResult
from gatewright.engines.runners.job import Report
from gatewright.gates import tiers
from gatewright.gates.gas import settings, snapshots, subjects
from gatewright.gates.gas.entry import Entry
from gatewright.gates.gas.scope import Scope
from gatewright.gates.gas.settings import Settings

_FILTERS = {
    *("--mt", "--nmt", "--mc", "--nmc", "--mp", "--nmp", "--match-test", "--no-match-test"),
    *("--match-contract", "--no-match-contract", "--match-path", "--no-match-path"),
}


class Measurement(NamedTuple):
    """One package's figures. With `failures`, they are not to be trusted."""

    package: Package
    entries: list[Entry]
    settings: Settings
    scope: Scope
    failures: list[Check]


class Measured(NamedTuple):
    packages: list[Measurement]
    notes: list[str]
    fork: list[ForkUse]


def measure(run: Run, packages: Sequence[Package]) -> Measured:
    _allow_only_filters(run.options.extra)
    notes = list(_pin_seed(run))
    used = {package: settings.current(run, package) for package in packages}
    ran: dict[Tier, tiers.Measured] = {}
    for tier in subjects.tiers(run):
        planned = [job for job in subjects.planned(run, tier) if job.package in packages]
        if planned and tier == "fork" and (skip := tiers.foresee(subjects.measuring(run, tier), tier)):
            notes.append(f"The fork tier was not measured. {skip.reason}")
        else:
            ran[tier] = tiers.measure(subjects.measuring(run, tier), tier, planned)
    found = [_measurement(run, package, used[package], ran) for package in packages]
    notes += [note for each in ran.values() for note in each.loan.notes()]
    return Measured(found, notes, [use for each in ran.values() for use in each.loan.usage()])


def _allow_only_filters(arguments: Sequence[str]) -> None:
    """A flag such as `--isolate` would move the figures without showing in the recorded settings."""
    words = iter(arguments)
    for word in words:
        flag, equals, _ = word.partition("=")
        if flag not in _FILTERS:
            raise UsageError(
                f"The gas commands pass only filters such as --mt and --mc to forge, not `{word}`.",
                "Put other settings in a foundry.toml profile, and choose it with --forge-profile.",
            )
        if not equals:
            next(words, None)


def _pin_seed(run: Run) -> Iterator[str]:
    """A unit test can draw random values. The receipt names the seed that was really used."""
    if run.seed != run.config.seed:
        yield f"Gas is measured with the configured seed, {run.config.seed}, whatever --seed says."
        run.options = run.options._replace(seed=None)


def _measurement(run: Run, package: Package, used: Settings, ran: dict[Tier, tiers.Measured]) -> Measurement:
    reports = [report for each in ran.values() for report in each.reports if report.job.package == package]
    faults = [fault for each in ran.values() for fault in each.loan.faults()]
    results = _merged(reports)
    tests = entries_of(results, _declared_twice(run, package))
    entries = [each for each in tests if run.config.gas.tests or each.kind == "named"]
    scope = Scope(run, package, [*ran], [report.job for report in reports], results)
    failures = [*faults, *(check for report in reports for check in report.checks if check.bad)]
    return Measurement(package, entries, used, scope, failures)


def _merged(reports: Sequence[Report]) -> Results:
    merged: Results = {}
    for report in reports:
        for suite, tests in (report.raw or {}).items():
            merged.setdefault(suite, {}).update(tests)
    return merged


def _declared_twice(run: Run, package: Package) -> set[tuple[str, str]]:
    """Contract and function names that several files have, whether or not each of them ran."""
    uses = Counter((suite.rpartition(":")[2], name) for suite, name in catalogue(run, package).lines)
    return {key for key, count in uses.items() if count > 1}


def entries_of(results: Results, declared_twice: set[tuple[str, str]]) -> list[Entry]:
    """A test's id has its file only where it needs one, as `forge snapshot --check` knows none."""
    uses = Counter((suite.rpartition(":")[2], signature) for suite, tests in results.items() for signature in tests)
    found: list[Entry] = []
    named: dict[tuple[str, str], Entry] = {}
    for suite in sorted(results):
        file, _, contract = suite.rpartition(":")
        for signature, result in sorted(results[suite].items()):
            twin = uses[contract, signature] > 1 or (contract, signature.partition("(")[0]) in declared_twice
            found.append(test := _of_test(file, contract, signature, result, twin))
            # Where tests share a name, the last one's value stands, as in the file that forge writes.
            named |= {(each.owner, each.name): each for each in _taken_by(test, result)}
    return [*found, *named.values()]


def _of_test(file: str, contract: str, signature: str, result: TestResult, twin: bool) -> Entry:
    if result.status == "Skipped":
        return Entry("test", contract, signature, None, file, twin)
    figures = snapshots.figures(result.kind)
    if unit := result.kind.get("Unit"):
        return Entry("test", contract, signature, unit["gas"], file, twin, figures)
    return Entry("varying", contract, signature, None, file, twin, figures)


def _taken_by(test: Entry, result: TestResult) -> Iterator[Entry]:
    for group, values in result.gas_snapshots.items() if test.gas is not None else ():
        for name, value in values.items():
            yield Entry("named", group, name, int(value), test.file, taken_by=test.id)
