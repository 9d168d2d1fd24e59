"""One measurement's way to a verdict."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from gatewright.core.run import Run
from gatewright.engines.report import Check, NotRun
from gatewright.gates.coverage import fixed, foresight, gaps, ratchet, reports, summary, unreported
from gatewright.gates.coverage.measure import Measurement
from gatewright.gates.coverage.ratchet import Standing
from gatewright.gates.coverage.scope import Scope
from gatewright.gates.coverage.standings import Ledger
from gatewright.gates.verdict import Verdict, plural


class Findings:
    def __init__(self, run: Run, scope: Scope, ledger: Ledger, found: Measurement) -> None:
        self._run, self._scope, self._history = run, scope, ledger.history
        coverage, self._unreported = unreported.counted(run, scope, found.coverage)
        self.found = replace(found, coverage=coverage)
        self.fixed = [] if foresight.filters(run) else fixed.resolve(run.config.coverage, coverage)
        self.standings = ledger.standings(self.found, self.fixed)

    def judged(self, standings: Sequence[Standing]) -> Verdict:
        checks = [*(check for each in standings for check in self._ratcheted(each)), *self._fixed(standings)]
        verdict = self._verdict(standings, checks)
        if not checks:
            return replace(
                verdict, reason="There is no code in the scope. See `include` in [tool.gatewright.coverage]."
            )
        undecided = sum(check.outcome == "skipped" for check in checks)
        if undecided and not any(check.bad for check in checks):
            reason = f"{plural(undecided, 'floor')} cannot be judged without the fork tier. {self.found.no_fork}"
            return replace(verdict, outcome="skipped", reason=reason)
        return verdict

    def unjudged(self, why: str) -> Verdict:
        verdict = self._verdict(self.standings, [])
        partial = "Code whose tests were left out shows as uncovered."
        return replace(verdict, reason=f"{why} {partial}", complete=False)

    def _ratcheted(self, standing: Standing) -> Iterator[Check]:
        rows = {f"{language}:{metric}": (language, metric) for language, metric, _ in standing.rows}
        package = self._run.workspace.named(standing.package, "coverage")
        for check in ratchet.judge(standing):
            if check.bad and check.id in rows:
                language, metric = rows[check.id]
                own = {path: self.found.coverage.get(path, {}) for path in self._scope.of(package, language)}
                check = gaps.located(check, metric, own, self._history)
            yield check

    def _fixed(self, standings: Sequence[Standing]) -> Iterator[Check]:
        waiting = {(each.package, language) for each in standings for language in each.unfinished}
        for each in self.fixed:
            sources = (self._scope.sources[path] for path in each.coverage)
            unfinished = any((source.package.name, source.language) in waiting for source in sources)
            check = Check("", each.id, *ratchet.against(each.figure, each.metric, each.floor, unfinished=unfinished))
            yield gaps.located(check, each.metric, each.coverage, self._history) if check.bad else check

    def _verdict(self, standings: Sequence[Standing], checks: Sequence[Check]) -> Verdict:
        found, base, rows = self.found, self._history.base, summary.rows(standings, self.fixed)
        return Verdict.of(
            checks,
            tables=[summary.table(rows, checks, "at base"), summary.scope_table(self._run, self._scope)],
            notes=[*self._notes(), *summary.reasons(standings if base else []), *found.notes],
            not_run=[*([NotRun("the fork tier", found.no_fork)] if found.no_fork else []), *self._unreported],
            fork=found.fork,
            complete=not found.no_fork,
            details={
                "figures": summary.details(rows),
                "modes": {each.package: each.terms.mode for each in standings},
                "reasons": {each.package: each.new_reasons for each in standings if base and each.new_reasons},
                "tests": found.tests,
                "no_fork": found.no_fork,
                "base": base._asdict() if base else None,
                "reports": reports.PLACES,
            },
        )

    def _what_ran(self) -> str:
        settings = self._run.config.coverage
        tests = ", ".join(f"{number:,} {tier}" for tier, number in self.found.tests.items())
        through_ir = [each.name for each in self._run.workspace.of_kind("forge") if settings.uses_ir(each.name)]
        mode = f"; ir-minimum for {', '.join(through_ir)}" if through_ir else ""
        threads = f", {plural(settings.threads, 'forge thread')}" if self._run.workspace.of_kind("forge") else ""
        return f"Tests counted: {tests}. Seed {settings.seed}{threads}{mode}."

    def _notes(self) -> Iterator[str]:
        yield self._what_ran()
        base, slack = self._history.base, f"Floors are rounded down to {self._run.config.coverage.round_to:g} points"
        if base:
            yield f"{slack}, and compared with {base.ref} ({base.commit[:10]})."
        else:
            yield f"{slack}. There is no history to compare with, so the working baseline stands alone."
        yield f"Reports: {', '.join(reports.PLACES.values())}"
