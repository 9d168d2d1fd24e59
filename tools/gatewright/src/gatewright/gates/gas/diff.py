"""`gas.diff`: what changed since the merge base, whether or not `gas.update` has accepted it. It gates nothing."""

from collections.abc import Mapping

from gatewright.core import git
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.gates import selection
from gatewright.gates.gas import baseline, functions, gate, settings
from gatewright.gates.gas.baseline import Baseline
from gatewright.gates.gas.compare import Change, compare
from gatewright.gates.gas.report import Report
from gatewright.gates.gas.settings import Settings
from gatewright.gates.verdict import Verdict


def diff(run: Run, *, recorded: bool = False, per_function: bool = False) -> Verdict:
    if recorded and (per_function or run.options.extra or run.options.path):
        raise UsageError("--recorded runs no test.", "Leave out --functions, --path and forge's filters.")
    report, base = Report(run), _base(run)
    before = gate.required_baselines(report, base.commit)
    if recorded:
        _add_recorded(report, before)
    else:
        _add_measured(report, before, per_function=per_function)
    report.notes.append(f"Compared with {base.commit[:10]}, the merge base with {base.ref}.")
    return report.verdict("Gas since the merge base", base=base._asdict())


def _base(run: Run) -> git.Base:
    if base := selection.required_base(run):
        return base
    raise CouldNotRun("There is no history to compare with.", "Commit a baseline, or pass `--base REF`.")


def _add_recorded(report: Report, before: Mapping[Package, Baseline]) -> None:
    for package, old in before.items():
        now = baseline.required(report.run, package)
        _add(report, package, old, compare(old.entries, now.entries, lambda _: None), now.settings or {})


def _add_measured(report: Report, before: Mapping[Package, Baseline], *, per_function: bool) -> None:
    for each in gate.measured(report, [*before]):
        old = before[each.package]
        _add(report, each.package, old, compare(old.entries, each.entries, each.scope.why_not_run), each.settings)
        report.tables += [functions.table(report.run, each.package)] if per_function else []


def _add(report: Report, package: Package, old: Baseline, changes: list[Change], now: Settings) -> None:
    if differences := settings.differences(old.settings or {}, now):
        report.note(package, f"The figures are not comparable as changes of code: {'; '.join(differences)}.")
    report.add(package, changes, now, None)
