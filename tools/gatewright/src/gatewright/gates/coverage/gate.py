"""`coverage.check` and `coverage.update`: measure, or merge the shards' parts; then judge."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from gatewright.core import files
from gatewright.core.errors import CouldNotRun, GateFailed, UsageError
from gatewright.core.options import Shard
from gatewright.core.run import Run
from gatewright.gates import tree
from gatewright.gates.coverage import foresight, measure, parts, ratchet, reports, summary
from gatewright.gates.coverage.findings import Findings
from gatewright.gates.coverage.measure import Measurement
from gatewright.gates.coverage.scope import Scope
from gatewright.gates.coverage.standings import Ledger
from gatewright.gates.verdict import Verdict, plural


def check(run: Run, *, merge: bool = False) -> Verdict:
    """The figures against their floors. A shard only stores its part, and a filtered run only shows its figures."""
    notes, narrowing = _pin(run), foresight.filters(run)
    if sum(map(bool, (merge, run.options.shard, narrowing))) > 1:
        raise UsageError("--shard, --merge and filters do not go together.", "Give only one of them.")
    if run.options.shard:
        return _store_part(run, run.options.shard)
    if narrowing:
        return _decide(run, notes, merge, lambda findings: findings.unjudged(foresight.not_judged(narrowing)))
    return _decide(run, notes, merge, lambda findings: findings.judged(findings.standings))


def update(run: Run, *, merge: bool = False, reason: str = "") -> Verdict:
    """Raise the floors. Nothing is written unless a check would pass on what is written."""
    notes = _pin(run)
    if narrowing := [*foresight.filters(run), *(["--shard"] if run.options.shard else [])]:
        remedy = "Run it whole, or with --merge after `coverage.check --shard I/N` for every shard."
        raise UsageError(f"A run filtered by {', '.join(narrowing)} cannot move a floor.", remedy)
    if not merge:
        _require_fork(measure.no_fork(run))
    return _decide(run, notes, merge, lambda findings: _raise_floors(run, findings, " ".join(reason.split())))


def _pin(run: Run) -> list[str]:
    """Floors hold only for the inputs that they were measured with, whatever flags `verify` hands on."""
    settings, given = run.config.coverage, run.options
    for name in () if isinstance(settings.ir_minimum, bool) else settings.ir_minimum:
        run.workspace.named(name, "`ir-minimum` in [tool.gatewright.coverage]")
    run.options = given._replace(seed=settings.seed, forge_profile=None, changed=False)
    overruled = {
        "--seed": given.seed not in (None, settings.seed),
        "--forge-profile": given.forge_profile,
        "--changed": given.changed,
    }
    why = "does not apply: coverage always measures everything, with its own settings."
    return [f"{flag} {why}" for flag, was_given in overruled.items() if was_given]


def _decide(run: Run, notes: Sequence[str], merge: bool, conclude: Callable[[Findings], Verdict]) -> Verdict:
    reports.clear(run)
    scope = Scope(run)
    ledger = Ledger(run, scope)
    if not scope.sources:
        raise GateFailed(
            "There is no code in the scope.", "Check `exclude` and `include` in [tool.gatewright.coverage]."
        )
    found = parts.merged(run, scope) if merge else measure.measure(run, scope)
    if found.failures:
        return _spoiled(found)
    if not any(found.tests.values()):
        raise GateFailed("No test ran, so there is no coverage.", "Check `tiers` in [tool.gatewright.coverage].")
    found.notes += notes
    verdict = conclude(findings := Findings(run, scope, ledger, found))
    reports.write(run, scope, findings.found.coverage, verdict)
    return verdict


def _spoiled(found: Measurement) -> Verdict:
    verdict = Verdict.of(found.failures, fork=found.fork, notes=found.notes, complete=False)
    failed = f"{plural(len(found.failures), 'test')} failed, so coverage was not judged."
    return replace(verdict, reason=failed) if verdict.outcome == "failed" else verdict


def _store_part(run: Run, shard: Shard) -> Verdict:
    parts.path_of(run, shard).unlink(missing_ok=True)
    scope = Scope(run)
    digest, found = parts.inputs(run, scope), measure.measure(run, scope)
    if found.failures:
        return _spoiled(found)
    parts.store(run, shard, digest, found)
    return Verdict(
        outcome="skipped",
        reason=f"Part {shard} is stored, not judged. With every part in place, run `invoke coverage.check --merge`.",
        fork=found.fork,
        details={"part": str(parts.path_of(run, shard).relative_to(run.root)), "tests": found.tests},
    )


def _require_fork(skipped_because: str | None) -> None:
    if skipped_because:
        remedy = "Give it an endpoint, or take `fork` out of `tiers` in [tool.gatewright.coverage]."
        raise CouldNotRun(f"No floor can move while the fork tier cannot run. {skipped_because}", remedy)


def _raise_floors(run: Run, findings: Findings, reason: str) -> Verdict:
    _require_fork(findings.found.no_fork)
    before = findings.standings
    after = [ratchet.updated(each, run.config.coverage.round_to, reason) for each in before]
    verdict = findings.judged(after)
    if verdict.outcome != "passed":
        unused = reason and not any(each.changes for each in before)
        why = " A reason lets a floor fall only when the scope has changed, and it has not." if unused else ""
        return replace(verdict, reason=f"{verdict.reason}{why} Nothing was written.")
    pairs = list(zip(before, after, strict=True))
    changed = {new.file: new.working for old, new in pairs if new.working != old.working}
    written = tree.replace(run.root, {run.root / path: files.pretty_json(new) for path, new in changed.items()})
    moves = summary.rows([new._replace(base=old.working) for old, new in pairs], findings.fixed)
    return replace(
        verdict,
        tables=[summary.table(moves, verdict.checks, "was"), *verdict.tables[1:]],
        notes=[*verdict.notes, *(written or ["No floor has moved."])],
    )
