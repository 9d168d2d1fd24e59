"""`gas.update`: writes every selected package's baseline, or none."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from gatewright.core import files
from gatewright.core.run import Run
from gatewright.gates import tree
from gatewright.gates.gas import baseline, gate, keys, rewrites, settings, subjects
from gatewright.gates.gas.baseline import Baseline
from gatewright.gates.gas.compare import Change, compare
from gatewright.gates.gas.entry import Entry
from gatewright.gates.gas.measure import Measurement
from gatewright.gates.gas.policy import Policy
from gatewright.gates.gas.report import Report
from gatewright.gates.verdict import Verdict


def update(run: Run, prune: bool = False) -> Verdict:
    report = Report(run)
    baselines = {package: baseline.read(run, package) for package in subjects.selected(run)}
    contents: dict[Path, str | None] = {}
    accepted: dict[Path, str] = {}
    compared = {}
    for each in gate.measured(report, [*baselines]):
        renewed = _renewed(report, each, baselines[each.package], prune)
        compared[each.package] = compare(renewed.entries, each.entries, each.scope.why_not_run)
        contents |= baseline.contents(run, each.package, renewed)
        accepted |= rewrites.acceptance(run, each.package, renewed)
    if any(check.bad for check in report.checks):
        report.notes.append("Nothing was written.")
    else:
        report.notes += tree.replace(run.root, contents) or ["The baseline was up to date."]
        files.write_all(accepted)
        unmatched = keys.unmatched(report, Policy(run.config.gas), compared)
        report.notes += [f"{check.reason} Until then `gas.check` still fails." for check in unmatched]
    return report.verdict("Changes to the baseline")


def _renewed(report: Report, now: Measurement, old: Baseline, prune: bool) -> Baseline:
    changes = compare(old.entries, now.entries, (lambda _: None) if prune else now.scope.why_not_run)
    differences = "; ".join(settings.differences(old.settings or {}, now.settings))
    if reason := _refusal(now, changes, differences, prune):
        report.fail(now.package, "baseline", reason)
        return old
    if differences:
        report.note(now.package, f"The settings changed: {differences}.")
    report.add(now.package, changes, now.settings, None)
    _warn_of_budgets(report, now)
    recorded = {**(old.settings or {}), **now.settings} if now.scope.partial else now.settings
    return Baseline([*entries_after(changes, now.entries)], recorded)


def _refusal(now: Measurement, changes: Sequence[Change], differences: str, prune: bool) -> str | None:
    if not any(each.gas is not None for each in now.entries):
        remedy = "Widen the filter." if now.scope.filtered else "List the package in `gas.exclude-packages`."
        return f"There is nothing to record: no unit test or named measurement ran. {remedy}"
    if prune and now.scope.partial:
        return "--prune would drop rows that a full run measures. Run every test, or leave it out."
    if differences and now.scope.partial and any(change.status == "kept" for change in changes):
        return f"A part of the baseline cannot be updated under other settings: {differences}. Run every test."
    return None


def entries_after(changes: Sequence[Change], measured: Sequence[Entry]) -> Iterator[Entry]:
    """What was measured, and what was kept. Fuzz figures differ between machines, so alone they change nothing."""
    moved = any(change.status in ("higher", "lower", "new", "vanished", "now skipped") for change in changes)
    fresh = {each for each in measured if each.kind == "varying"}
    for change in changes:
        if change.status == "kept" or change.after is not None:
            yield change.entry
        elif change.entry in fresh:
            unmoved = not moved and change.old and change.old.id == change.entry.id
            yield change.old if unmoved and change.old else change.entry


def _warn_of_budgets(report: Report, now: Measurement) -> None:
    budgets = Policy(report.run.config.gas).budgets
    for each in now.entries:
        if each.gas and (budget := budgets.value(now.package.name, each)) is not None and each.gas > budget:
            report.note(now.package, f"{each.id} is over its budget of {budget:,}, so `gas.check` still fails.")
