"""From trials to a verdict, with one check for each case."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from gatewright.core.run import Run
from gatewright.engines.differential.records import BANDS, Lane, Order, Sdk, Status, Trial
from gatewright.engines.differential.schedule import Schedule
from gatewright.engines.differential.tally import COLUMNS, Tally, replay, stale, told
from gatewright.engines.loan import Loan
from gatewright.engines.report import Check, CheckOutcome
from gatewright.gates.differential import subjects
from gatewright.gates.verdict import Table, Verdict, plural

_OUTCOMES: dict[Status, CheckOutcome] = {"agreed": "passed", "expected": "passed", "skipped": "skipped"}


class Report:
    """`trouble` is what is wrong with the run as a whole. `shrunk` has simpler cases, by the original's index."""

    def __init__(self, run: Run, schedule: Schedule, sdks: Mapping[str, Sdk], fork: str | None) -> None:
        self._run, self._schedule, self._sdks, self._fork = run, schedule, sdks, fork
        self.tally = Tally()
        self.cases: list[tuple[int, Check]] = []
        self.trouble: list[Check] = []
        self.shrunk: dict[int | None, Trial] = {}
        self._kinds: Counter[str] = Counter()

    @property
    def failed(self) -> int:
        return sum(row["failed"] for row in self.tally.rows.values())

    def add(self, trial: Trial) -> None:
        self.tally.add(trial)
        self.cases.append((trial.order.serial or 0, self._check(trial)))
        if trial.finding.status == "mismatch":
            self._kinds[str(trial.finding.kind)] += 1

    def add_example(self, trial: Trial) -> None:
        order, finding = trial.order, trial.finding
        if problem := stale(trial, self._schedule.outlines[order.operation]):
            self.trouble.append(Check(order.sdk, f"{order.operation} known", "failed", problem, output=finding.output))
        else:
            self.tally.expected[order.lane, f"{finding.kind}: {finding.detail}"] += 1

    def hold_to_policy(self, lanes: Sequence[Lane], whole: Sequence[Order]) -> None:
        most = self._run.config.differential.max_skipped_percent
        found = self.tally.shortfalls(lanes, self._schedule.outlines, whole, most)
        self.trouble += (Check(sdk, f"{operation} reach", "failed", problem) for (operation, sdk), problem in found)

    def verdict(self, lent: Loan, asked: int, *, complete: bool) -> Verdict:
        """`asked` is the number of cases in all shards together."""
        checks = [*self._firsts(), *self.trouble, *self._others()]
        if faults := lent.faults():  # no mismatch can be trusted, so none is named
            checks, self._kinds = [*faults, *(check for check in checks if not check.bad)], Counter()
        verdict = Verdict.of(
            checks,
            noun="case",
            tables=[] if faults else [self._reach()],
            notes=[*self._expected(), *lent.notes()],
            not_run=list(subjects.left_out(self._run, self._schedule)),
            fork=lent.usage(),
            details={"cases": asked, "mismatches": dict(self._kinds), "reached": self._rows()},
            complete=complete,
        )
        return replace(verdict, reason=self._reason()) if verdict.outcome == "failed" and self._reason() else verdict

    def _check(self, trial: Trial) -> Check:
        order, finding = trial.order, trial.finding
        name = f"{order.operation} {trial.spelled if order.serial is None else f'#{order.serial}'}"
        if finding.status == "agreed":
            return Check(order.sdk, name, "passed")
        outcome = _OUTCOMES.get(finding.status, "failed")
        data = {"kind": finding.kind, "case": trial.spelled, "band": trial.draw.band}
        reason = ("Expected: " if outcome == "passed" else "") + told(trial)
        return Check(
            order.sdk, name, outcome, reason, data=data, rerun=self._replay(trial) if outcome == "failed" else ""
        )

    def _replay(self, trial: Trial) -> str:
        return replay(trial, self._sdks[trial.order.sdk], self._fork)

    def _firsts(self) -> Iterator[Check]:
        """One of each kind comes first, with all that is known of it."""
        for first in sorted(self.tally.firsts.values(), key=lambda each: each.order.serial or 0):
            check, simple = self._check(first), self.shrunk.get(first.order.serial, first)
            check = replace(check, output=first.finding.output, rerun=self._replay(simple))
            if simple is not first:
                origin = f"It was shrunk from `--seed {self._run.seed} --case {first.order.serial}`."
                data = {**(check.data or {}), "shrunk": simple.spelled}
                check = replace(check, reason=f"{told(simple)} {origin}", data=data)
            yield check

    def _others(self) -> Iterator[Check]:
        firsts = {(check.package, check.id) for check in map(self._check, self.tally.firsts.values())}
        ordered = (check for _, check in sorted(self.cases, key=lambda each: each[0]))
        return (check for check in ordered if (check.package, check.id) not in firsts)

    def _reason(self) -> str:
        others = self.failed - self._kinds.total()
        counts = [
            *(f"{n:,} {kind}" for kind, n in sorted(self._kinds.items())),
            *([f"{others:,} broken"] * bool(others)),
        ]
        found = [f"Of {plural(len(self.cases), 'case')}: {', '.join(counts)}."] if counts else []
        return " ".join([*found, *(f"{check.package} {check.id}: {check.reason}" for check in self.trouble[:1])])

    def _expected(self) -> Iterator[str]:
        for ((operation, sdk), what), count in sorted(self.tally.expected.items()):
            yield f"expected in {operation}, {sdk} ({plural(count, 'case')}): {what}"

    def _rows(self) -> list[dict[str, str | int]]:
        """In the order of declaration. A mode that got no case is listed too."""
        lanes = {(operation, sdk) for operation, sdk, _ in self.tally.rows}
        return [
            {"operation": operation, "sdk": sdk, "mode": mode, **{each: counts[each] for each in COLUMNS}}
            for operation, sdk in self._schedule.lanes
            if (operation, sdk) in lanes
            for mode in self._schedule.outlines[operation].modes
            for counts in [self.tally.rows.get((operation, sdk, mode), Counter())]
        ]

    def _reach(self) -> Table:
        """To fit 80 columns, the bands share one, and the notes tell what was expected."""
        rows = self._rows()
        counts = ["accepted", "refused", *(each for each in ("skipped", "failed") if any(row[each] for row in rows))]
        cells = [
            [row["operation"], row["sdk"], row["mode"], "/".join(str(row[band]) for band in BANDS)]
            + [row[each] for each in counts]
            for row in rows
        ]
        title = f"Reached (bands: {'/'.join(BANDS)})"
        return Table(title, ("operation", "sdk", "mode", "bands", *counts), [list(map(str, row)) for row in cells])
