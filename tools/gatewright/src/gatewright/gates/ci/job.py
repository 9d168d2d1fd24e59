"""The work of one job of the matrix."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from gatewright.core.run import Run
from gatewright.gates import execute, plan
from gatewright.gates.ci import forks, needs, parts, secret
from gatewright.gates.execute import Done
from gatewright.gates.plan import Step

Show = Callable[[Done], None]


def perform(run: Run, profile: str, names: Sequence[str], *, mask: Callable[[Iterable[str]], None], show: Show) -> int:
    """Returns the exit code of the first part that blocks."""
    chosen = parts.named(run, profile, names)
    mask(secret.unpack(run, [name for part in chosen for name in needs.variables(part)]).values())
    forks.take(run)
    # Foreseen again, now that the secret and the caches are here.
    return _exit_code(_results([parts.narrowed(part) for part in chosen]), show)


def merge_coverage(run: Run, profile: str, *, show: Show) -> int:
    from gatewright.gates.coverage import gate

    sharded = [
        step for step in plan.for_profile(run, profile) if step.stage.name == parts.MERGED and parts.split(step)[1:]
    ]
    return _exit_code((execute.execute(step, partial(gate.check, merge=True)) for step in sharded), show)


def _results(chosen: Sequence[Step]) -> Iterator[Done]:
    for part in chosen:
        yield (done := execute.execute(part))
        if part.stage.name == "gas.check" and done.verdict.details.get("entries") and os.environ.get("GITHUB_BASE_REF"):
            yield _gas_since_base(part)


def _gas_since_base(checked: Step) -> Done:
    """For the comment. It gates nothing, and reuses the check's run of forge."""
    from gatewright.gates.gas.diff import diff

    return execute.execute(plan.for_stage(checked.run, "gas.diff")._replace(blocking=False), diff)


def _exit_code(results: Iterable[Done], show: Show) -> int:
    code = 0
    for done in results:
        show(done)
        code = code or (done.verdict.exit_code if done.blocking else 0)
    return code
