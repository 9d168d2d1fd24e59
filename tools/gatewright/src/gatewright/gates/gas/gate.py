"""`gas.check`."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from gatewright.core.errors import GateFailed
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.report import Check
from gatewright.gates.gas import baseline, keys, rewrites, settings, subjects
from gatewright.gates.gas.baseline import Baseline
from gatewright.gates.gas.compare import Change, compare
from gatewright.gates.gas.entry import Entry
from gatewright.gates.gas.measure import Measurement, measure
from gatewright.gates.gas.policy import Policy
from gatewright.gates.gas.report import Report
from gatewright.gates.verdict import Verdict, listing

_ANOTHER_FORGE = (
    "Gatewright did not write the baseline, and another forge may count differently: "
    "on unchanged code, run `invoke gas.update` once."
)


def check(run: Run) -> Verdict:
    report, policy = Report(run), Policy(run.config.gas)
    baselines = required_baselines(report)
    compared = {
        each.package: _judge(report, each, baselines[each.package], policy) for each in measured(report, [*baselines])
    }
    unmatched = list(keys.unmatched(report, policy, compared))
    report.checks += unmatched
    report.usage_error = bool(unmatched)
    verdict = report.verdict("Gas against the baseline")
    adopted = {package.name for package in compared if baselines[package].settings is None}
    if any(row["status"] == "over limit" and row["package"] in adopted for row in verdict.details["changes"]):
        return replace(verdict, reason=f"{verdict.reason} {_ANOTHER_FORGE}")
    return verdict


def required_baselines(report: Report, commit: str | None = None) -> Mapping[Package, Baseline]:
    """Those of the selected packages. One without a baseline fails, and its tests are not run."""
    found = {}
    for package in subjects.selected(report.run):
        try:
            found[package] = baseline.required(report.run, package, commit)
        except GateFailed as error:
            report.checks.append(Check.of_error(package.name, "baseline", error))
    return found


def measured(report: Report, packages: Sequence[Package]) -> Iterator[Measurement]:
    """The measurements of the packages whose tests pass. The others' failures go into the report."""
    result = measure(report.run, packages)
    report.notes += result.notes
    report.fork += result.fork
    for each in result.packages:
        # A fault of the chain belongs to no package, and each measurement has it.
        report.checks += [failure for failure in each.failures if failure.package or failure not in report.checks]
        report.complete = report.complete and not each.scope.filtered
        if each.failures:
            report.note(each.package, "The tests did not pass, so their gas was not looked at.")
        else:
            yield each


def _judge(report: Report, now: Measurement, recorded: Baseline, policy: Policy) -> list[Change]:
    changes = compare(_accepted(report, now, recorded), now.entries, now.scope.why_not_run)
    if differences := settings.differences(recorded.settings or {}, now.settings):
        remedy = "Go back to the recorded settings, or run `invoke gas.update`."
        report.fail(now.package, "settings", f"The baseline is not comparable: {'; '.join(differences)}. {remedy}")
        return changes
    if recorded.settings is None:
        report.note(
            now.package,
            "The baseline has no recorded settings, so it was compared as it is; `invoke gas.update` records them.",
        )
    if report.run.config.gas.tests and all(each.kind == "named" for each in recorded.entries):
        report.note(now.package, f"There is no {subjects.SNAPSHOT}, so only named measurements were compared.")
    if not any(change.compared for change in changes):
        report.fail(now.package, "baseline", _nothing_compared(now))
    report.add(now.package, changes, now.settings, policy)
    return changes


def _accepted(report: Report, now: Measurement, recorded: Baseline) -> Sequence[Entry]:
    if not (old := rewrites.unaccepted(report.run, now.package, recorded, now.entries)):
        return recorded.entries
    why = "were rewritten outside `gas.update`, as `forge test` does, so the committed ones count"
    report.note(now.package, f"The figures of {listing(sorted(old))} {why}.")
    return [
        replace(each, gas=old.get(each.id, each.gas)) if each.kind == "named" else each for each in recorded.entries
    ]


def _nothing_compared(now: Measurement) -> str:
    if now.scope.filtered:
        remedy = "Widen the filter, or choose the package with --package."
    elif any(each.gas is not None for each in now.entries):
        remedy = "Run `invoke gas.update`."
    else:
        remedy = "Only unit tests are gated: add one, or list the package in `gas.exclude-packages`."
    return f"There is nothing to compare: no measured entry is in the baseline. {remedy}"
