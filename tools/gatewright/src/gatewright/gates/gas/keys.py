"""A budget or limit that matches nothing guards nothing, so it is an error."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches

from gatewright.core.errors import suggest
from gatewright.core.workspace import Package
from gatewright.engines.report import Check, NotRun
from gatewright.gates.gas import baseline, subjects
from gatewright.gates.gas.compare import Change
from gatewright.gates.gas.entry import Entry
from gatewright.gates.gas.policy import Keys, Policy
from gatewright.gates.gas.report import Report

Entries = list[tuple[str, Entry]]


def unmatched(report: Report, policy: Policy, compared: Mapping[Package, Sequence[Change]]) -> Iterator[Check]:
    """An error for each such key. One whose entry this run left out goes into the report as not run."""
    # A package that could not be measured has failed already, and says nothing about the keys.
    if not (policy.budgets.table or policy.limits.table) or len(compared) < len(subjects.selected(report.run)):
        return
    changes = [(package.name, change) for package, found in compared.items() for change in found]
    measured = [(package, change.entry) for package, change in changes if change.after is not None]
    for noun, keys in (("budget", policy.budgets), ("limit", policy.limits)):
        idle = Keys(dict.fromkeys(keys.unmatched(measured)))
        if not idle.table:
            continue
        kept = [(package, change.entry) for package, change in changes if change.status == "kept"]
        elsewhere = [*kept, *_of_other_packages(report, compared)]
        wrong = idle.unmatched(each for each in elsewhere if each[1].kind != "varying") if report.complete else []
        report.not_run += [
            NotRun(f"{noun} {key}", "its entry was not measured") for key in idle.table if key not in wrong
        ]
        for key in wrong:
            reason = f"The {noun} `{key}` matches nothing that is gated. {_remedy(key, changes, measured)}"
            where = f"Correct or delete it in `{noun}s` under [tool.gatewright.gas]."
            yield Check("", f"{noun} {key}", "error", f"{reason.strip()} {where}", file="pyproject.toml")


def _of_other_packages(report: Report, compared: Mapping[Package, object]) -> Entries:
    others = [package for package in subjects.everywhere(report.run) if package not in compared]
    return [(package.name, each) for package in others for each in baseline.read(report.run, package).entries]


def _remedy(key: str, changes: Sequence[tuple[str, Change]], measured: Entries) -> str:
    statuses = {change.status for package, change in changes if Keys({key: 0}).matching(package, change.entry)}
    if statuses & {"not gated", "kept"}:
        return "Fuzz, table and invariant figures vary; name a unit test or a named measurement."
    if statuses or not measured:
        return "Its test is gone or skipped."
    # Searching every id for the nearest would take seconds in a very large project.
    near = sorted({entry.id for _, entry in measured}, key=lambda id: not id.startswith(key.partition(":")[0]))
    return suggest(key, near[:2000]) if get_close_matches(key, near[:2000]) else ""
