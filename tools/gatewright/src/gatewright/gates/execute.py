"""Carries out a plan. Whatever a gate does, it ends in one verdict and one receipt."""

import time
import traceback
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gatewright.core import environment
from gatewright.core.errors import CouldNotRun, GatewrightError
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.engines.report import Check, CheckOutcome, NotRun
from gatewright.gates import receipts
from gatewright.gates.plan import Step
from gatewright.gates.stages import Gate
from gatewright.gates.verdict import Table, Verdict, summary

_INTERRUPTED = Verdict(outcome="interrupted", reason="The run was stopped before it finished.", complete=False)
_SEEDLESS = {
    *("docs.check", "audit.quality", "audit.scope", "lint", "typecheck", "suites.check", "evidence.check"),
    *("contracts.check", "contracts.update", "mutation.check", "package.gate"),
    *("fmt", "forge.build", "forge.fmt", "fork.pin", "fork.exec", "fork.facts"),
}


class Done(NamedTuple):
    """With `sums_up`, the checks are whole stages, each of which has been shown already."""

    run: Run
    verdict: Verdict
    seconds: float
    blocking: bool = True
    sums_up: bool = False


def execute(step: Step, gate: Gate | None = None) -> Done:
    """Run one step; `gate` stands in for the stage's own when a command has flags to pass."""
    return _with_receipt(step.run, lambda: _verdict(step, gate or step.stage.check))._replace(blocking=step.blocking)


def verify(whole: Run, steps: Sequence[Step], show: Callable[[Done], None], *, bail: bool, complete: bool) -> Done:
    """Run the steps in order, handing each to `show` as it ends; `whole` gets the receipt that sums them up."""

    def run_all() -> Verdict:
        results: list[Done] = []
        for step in steps:
            step.run.options = step.run.options._replace(receipt=None)  # `--receipt` is for the whole
            results.append(done := execute(step))
            whole.tools.update(step.run.tools)
            show(done)
            if bail and done.blocking and done.verdict.exit_code:
                break
        left = [NotRun(step.stage.name, "stopped by --bail") for step in steps[len(results) :]]
        return replace(_overall(whole, results), not_run=left, complete=complete and not left)

    return _with_receipt(whole, run_all)._replace(sums_up=True)


def seed_of(run: Run) -> str:
    """`seed N`; nothing for a stage in which no test runs, where it would be noise."""
    return "" if run.stage in _SEEDLESS else f"seed {run.seed}"


def _with_receipt(run: Run, decide: Callable[[], Verdict]) -> Done:
    started, verdict = time.monotonic(), _INTERRUPTED
    environment.ambient(run)  # learn what to mask before anything is written
    receipts.write(run, verdict, 0)  # what `kill -9` leaves, in place of an earlier run's green
    try:
        verdict = decide()
    finally:
        seconds = time.monotonic() - started
        receipts.write(run, verdict, seconds)
    return Done(run, verdict, seconds)


def _verdict(step: Step, gate: Gate) -> Verdict:
    if step.skip and step.skip.absent and step.demanded:
        return Verdict(outcome="failed", reason=f"{step.skip.reason} A run that checks nothing is not green.")
    if step.skip:
        return Verdict(outcome="skipped", reason=step.skip.reason)
    log.info("%s: %s", receipts.name(step.run), seed_of(step.run) or "started")
    try:
        verdict = gate(step.run)
    except GatewrightError as error:
        return Verdict.of_error(error)
    except OSError as error:
        return Verdict.of_error(CouldNotRun.of_system(error))
    except (Exception, SystemExit) as error:  # a gate that exits with 0 must not end the run green
        reason = f"The gate crashed with {error!r}."
        return Verdict(outcome="error", reason=reason, output=traceback.format_exc())
    if verdict.outcome != "passed":
        return verdict
    # No gate is trusted to be green on its word: its checks must say so too.
    judged = Verdict.of(c for c in verdict.checks if not (verdict.tolerates_failures and c.outcome == "failed"))
    return verdict if judged.outcome == "passed" else replace(verdict, outcome=judged.outcome, reason=judged.reason)


def _overall(run: Run, results: Sequence[Done]) -> Verdict:
    blocked = [done for done in results if done.blocking and done.verdict.exit_code]
    verdict = Verdict(
        outcome="passed",
        checks=[_as_check(done) for done in results],
        tables=[Table("", ("stage", "outcome", "checks", "time", "reason"), [_row(done) for done in results])],
        fork=[use for done in results for use in done.verdict.fork],
    )
    if blocked:
        worst = min((done.verdict for done in blocked), key=lambda each: (2, 1, 3).index(each.exit_code))
        reason = f"Not passed: {', '.join(done.run.stage for done in blocked)}."
        return replace(verdict, outcome=worst.outcome, usage_error=worst.usage_error, reason=reason)
    if any(done.verdict.outcome == "passed" for done in results):
        advisory = [done.run.stage for done in results if done.verdict.exit_code]
        return replace(verdict, reason=f"Not passed, but only advisory: {', '.join(advisory)}." if advisory else None)
    if (run.options.changed or run.options.shard) and all(done.verdict.outcome == "skipped" for done in results):
        return replace(verdict, outcome="skipped", reason="No stage has anything to do for this change or shard.")
    return replace(verdict, outcome="failed", reason="No stage passed, so nothing was verified.")


def _as_check(done: Done) -> Check:
    verdict = done.verdict
    outcome: CheckOutcome = "error" if verdict.outcome == "interrupted" else verdict.outcome
    data = {"counts": verdict.counts, "blocking": done.blocking}
    return Check("", done.run.stage, outcome, verdict.reason or "", seconds=round(done.seconds, 3), data=data)


def _row(done: Done) -> list[str]:
    verdict = done.verdict
    outcome = verdict.outcome + (" (advisory)" if verdict.exit_code and not done.blocking else "")
    counts = summary(verdict.counts) if verdict.checks else ""
    return [done.run.stage, outcome, counts, f"{done.seconds:.1f} s", verdict.reason or ""]
