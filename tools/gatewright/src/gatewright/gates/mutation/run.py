"""`mutation.run`: plants each mutant, and holds what happens against the register."""

from collections import Counter
from collections.abc import Sequence

from gatewright.core.run import Run
from gatewright.engines.report import Check, CheckOutcome
from gatewright.gates.mutation import inventory, measure, register
from gatewright.gates.mutation.measure import Measured, Result
from gatewright.gates.verdict import Skip, Table, Verdict, plural

_FATES = ("caught", "timeout", "survived", "invalid", "error")


def foresee(run: Run) -> Skip | None:
    if skip := inventory.not_adopted(run):
        return skip
    if any(found.refused or measure.chosen(run, found) for found in measure.inventories(run)):
        return None
    return inventory.nothing(run)


def check(run: Run) -> Verdict:
    return judge(run, measure.measure(run))


def judge(run: Run, measured: Measured) -> Verdict:
    checks = [*measured.refused, *(as_check(run, result, *_ruling(result)) for result in measured.results)]
    if checks and all(check.outcome == "skipped" for check in checks):
        reason = "Each selected mutant does not compile, or needs a fork."
        return Verdict(outcome="skipped", reason=reason, checks=checks, not_run=measured.not_run)
    drifted = sum(map(_has_drifted, measured.results))
    notes = [f"The register is behind for {plural(drifted, 'caught mutant')}: `invoke mutation.update` records it."]
    reviewed = [each for each in measured.results if each.outcome.fate == "survived" and _ruling(each)[0] == "passed"]
    return verdict(measured, checks, notes if drifted else [], survivors("Reviewed survivors", reviewed))


def verdict(measured: Measured, checks: Sequence[Check], notes: Sequence[str], tables: Sequence[Table]) -> Verdict:
    engines = Counter(result.outcome.engine for result in measured.results)
    return Verdict.of(
        checks,
        noun="mutant",
        tables=[_summary(measured.results), *tables],
        notes=notes,
        not_run=measured.not_run,
        fork=measured.fork,
        details={"fates": dict(Counter(result.outcome.fate for result in measured.results)), "engines": dict(engines)},
    )


def as_check(run: Run, result: Result, outcome: CheckOutcome, reason: str) -> Check:
    mutant, found = result.mutant, result.outcome
    data = {"fate": found.fate, "engine": found.engine, "tier": found.tier, "by": [test.id for test in found.by[:1]]}
    if outcome == "passed" and found.fate != "survived":
        return inventory.check_of(mutant, outcome, reason, data=data)
    output = "\n".join(filter(None, [mutant.diff(), found.output]))
    rerun = inventory.command(run, "mutation.run", "--path", mutant.source.path, "--seed", str(run.seed))
    return inventory.check_of(mutant, outcome, reason, data=data, output=output, rerun=rerun)


def survivors(title: str, results: Sequence[Result]) -> list[Table]:
    rows = [
        [
            f"{each.mutant.source.path}:{each.mutant.line}",
            each.mutant.change,
            each.entry.status,
            each.entry.reason or "",
        ]
        for each in results
        if each.entry
    ]
    return [Table(title, ("site", "change", "status", "reason"), rows)] if rows else []


def unusable(result: Result) -> tuple[CheckOutcome, str] | None:
    """The ruling on a result that no register can hold."""
    mutant, found = result.mutant, result.outcome
    if found.fate == "error":
        return "error", f"A mutant could not be judged: {found.reason}"
    if result.is_unproven:
        return "skipped", "Only the fork tier catches it, and that could not be run."
    if mutant.kind != "defect" or found.cited:
        return None
    if found.fate == "invalid":
        return "failed", "The defect does not compile. Correct its `replace`."
    others = f" It is caught by {found.by[0].id}, which does not." if found.by else ""
    return "failed", f"No test that cites {mutant.id} catches it.{others}"


def _ruling(result: Result) -> tuple[CheckOutcome, str]:
    entry, found = result.entry, result.outcome
    if ruling := unusable(result):
        return ruling
    if found.fate == "invalid":
        if entry and entry.status != "invalid":
            return "failed", f"It is registered as {entry.status}, but does not compile. Run `invoke mutation.update`."
        return "skipped", "It does not compile, which is no catch."
    if found.fate == "survived":
        return _on_survivor(result)
    if entry and entry.survives:
        witness = found.by[0].id if found.by else found.fate
        return (
            "failed",
            f"It is registered as {entry.status}, but is caught now ({witness}). Run `invoke mutation.update`.",
        )
    return "passed", "The tests timed out." if found.fate == "timeout" else found.reason


def _on_survivor(result: Result) -> tuple[CheckOutcome, str]:
    entry, where = result.entry, result.mutant.source.package.from_root(register.FILE)
    if entry and entry.is_reviewed:
        return "passed", f"A reviewed survivor: {entry.status}."
    if entry and entry.by:
        return "failed", f"It survived, although {entry.by} used to catch it."
    return "failed", f"It survived. Add a test, or run `invoke mutation.update` and give it a `reason` in {where}."


def _has_drifted(result: Result) -> bool:
    entry, found = result.entry, result.outcome
    if found.fate not in ("caught", "timeout") or (entry and entry.survives):
        return False
    return not entry or entry.status != register.status_of(found)


def _summary(results: Sequence[Result]) -> Table:
    counts = Counter[tuple[str, str]]((each.mutant.source.package.name, each.outcome.fate) for each in results)
    names = dict.fromkeys(name for name, _ in counts)
    return Table("Mutants", ("package", *_FATES), [[name, *(str(counts[name, f]) for f in _FATES)] for name in names])
