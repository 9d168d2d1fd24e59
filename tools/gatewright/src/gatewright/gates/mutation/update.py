"""`mutation.update`: measures afresh and records the results. A reason is only ever kept, never written."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from gatewright.core import files
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.mutation.mutant import Mutant
from gatewright.engines.report import Check
from gatewright.gates import selection
from gatewright.gates.mutation import inventory, measure, register
from gatewright.gates.mutation import run as running
from gatewright.gates.mutation.inventory import Inventory
from gatewright.gates.mutation.measure import Result
from gatewright.gates.mutation.register import Entry, Register
from gatewright.gates.verdict import Table, Verdict, plural

_MOST_DIFFS = 20


def update(run: Run) -> Verdict:
    found, measured = measure.inventories(run), measure.measure(run)
    # Read again, for a reason that was typed while the mutants ran.
    before = {each.package: register.read(each.package) for each in found}
    final = defaultdict(list)
    for result in filter(_is_final, measured.results):
        final[result.mutant.source.package].append(result)
    after = {each.package: _recorded(run, each, before[each.package], final[each.package]) for each in found}
    changed = [package for package in after if after[package] != before[package]]
    files.write_all({register.path(each): register.render(after[each].values()) for each in changed})
    wrote = [f"Wrote {package.from_root(register.FILE)}." for package in changed]
    if not (measured.results or measured.refused):
        skip = inventory.nothing(run)
        return Verdict(outcome="failed" if skip.absent and not wrote else "skipped", reason=skip.reason, notes=wrote)
    results = [each._replace(entry=after[each.mutant.source.package].get(each.mutant.id)) for each in measured.results]
    checks = [*measured.refused, *(_check(run, each) for each in measured.results)]
    dropped = [e for package in changed for e in before[package].values() if _lost_reason(e, after[package])]
    waiting = [each.mutant for each in results if each.entry and each.entry.survives and not each.entry.is_reviewed]
    verdict = running.verdict(
        measured, checks, [*_diffs(waiting), *_unregistered(run, after), *wrote], _dropped(dropped)
    )
    advice = f"`mutation.check` fails until a test or a `reason` is added for {plural(len(waiting), 'survivor')}."
    return replace(verdict, reason=verdict.reason or advice) if waiting else verdict


def _recorded(run: Run, found: Inventory, before: Register, results: Sequence[Result]) -> Register:
    """What was not measured keeps its entry."""
    flags = selection.of(run.within(run.stage, changed=False))
    stale = {entry.id for entry in found.stale if flags.in_paths(found.package.from_root(entry.file))}
    fresh = {
        each.mutant.id: register.entry_for(each.mutant, each.outcome, before.get(each.mutant.id)) for each in results
    }
    return {id: entry for id, entry in before.items() if id not in stale} | fresh


def _is_final(result: Result) -> bool:
    return result.outcome.fate != "error" and not result.is_unproven


def _check(run: Run, result: Result) -> Check:
    return running.as_check(run, result, *running.unusable(result) or ("passed", ""))


def _diffs(survivors: Sequence[Mutant]) -> list[str]:
    return [line for each in survivors[:_MOST_DIFFS] for line in (f"{each.id} survived:", *each.diff().split("\n"))]


def _unregistered(run: Run, written: Mapping[Package, Register]) -> list[str]:
    """A first update of one file switches the check on for all."""
    try:
        found = [inventory.of(run, package) for package in inventory.concerned(run)]
        missing = sum(each.id not in written.get(one.package, one.entries) for one in found for each in one.mutants)
    except UsageError as error:  # in a package that was not selected
        return [f"`mutation.check` will fail: {error}"]
    advice = "so `mutation.check` fails. Update the rest too, or `exclude` their files."
    return [f"The register still lacks {plural(missing, 'site')}, {advice}"] if missing else []


def _lost_reason(entry: Entry, after: Register) -> bool:
    return entry.is_reviewed and entry.id not in after


def _dropped(entries: Sequence[Entry]) -> list[Table]:
    """Shown, because a site that was only moved or renamed needs its reason again."""
    rows = [[entry.file, entry.change, entry.reason or ""] for entry in entries]
    return [Table("Reasons whose sites are gone", ("file", "change", "reason"), rows)] if rows else []
