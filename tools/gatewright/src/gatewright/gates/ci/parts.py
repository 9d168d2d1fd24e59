"""The plan as CI carries it out: a profile's steps, Nox's legs beside them, and each step's shards."""

from collections.abc import Iterator, Sequence
from typing import Any

from gatewright.core.config.stages import Profile
from gatewright.core.errors import UsageError, suggest
from gatewright.core.options import Shard
from gatewright.core.run import Run
from gatewright.gates import plan, receipts, stages
from gatewright.gates.ci import needs, runtimes
from gatewright.gates.plan import Step

# Its shards only measure. The verdict comes from merging their parts.
MERGED = "coverage.check"
_CHAIN_TIERS = ("integration", "fork", "e2e")
_ON_EVERY_RUNTIME = ("nightly", "release")
# Their baselines hold for the configured seed.
_WITH_BASELINE = ("gas.check", "coverage.check", "mutation.check", "mutation.run")


def steps(run: Run, profile: str) -> list[Step]:
    """Everything that CI has to show a result for, unsharded."""
    planned = [_seeded(step) for step in plan.for_profile(run, profile)]
    settings = run.config.profiles.get(profile, Profile())
    own = [step for step in planned if step.stage.name != "matrix"]
    with_matrix = len(own) < len(planned) or (settings.stages is None and "matrix" not in settings.without)
    return [
        *own,
        *(_changed_mutants(own, settings) if profile == plan.DEFAULT_PROFILE else ()),
        *(_matrix(run, settings) if with_matrix else ()),
        *(_chain_legs(run, own) if profile in _ON_EVERY_RUNTIME else ()),
    ]


def split(step: Step) -> list[Step]:
    count = step.run.settings.shards
    if count == 1 or needs.is_idle(step):
        return [step]
    return [narrowed(step, shard=Shard(number, count)) for number in range(1, count + 1)]


def named(run: Run, profile: str, names: Sequence[str]) -> list[Step]:
    """The parts whose receipts have these names, such as `lint` or `unit-2of4`."""
    known = {name(part): part for step in steps(run, profile) for part in split(step)}
    for wanted in names:
        if wanted not in known:
            raise UsageError(f"The profile `{profile}` has no part `{wanted}`.", suggest(wanted, known))
    return [known[wanted] for wanted in names]


def name(step: Step) -> str:
    return receipts.name(step.run)


def narrowed(step: Step, **options: Any) -> Step:
    """The same step with further flags, foreseen anew."""
    fresh = plan.step(step.run.within(step.stage.name, **options), step.stage)
    return step._replace(run=fresh.run, skip=fresh.skip)


def _seeded(step: Step) -> Step:
    """A fork cache is a baseline too: another seed reads other keys, which a run without secrets cannot fetch."""
    if step.stage.name in _WITH_BASELINE or needs.forks(step):
        step.run.options = step.run.options._replace(seed=None)
    return step


def _added(run: Run, stage: str, settings: Profile, **options: Any) -> Step:
    step = plan.step(run.within(stage, **options), stages.known(run.config)[stage])
    return step._replace(blocking=stage not in settings.advisory, demanded=False)


def _changed_mutants(own: Sequence[Step], settings: Profile) -> Iterator[Step]:
    """The whole run is weekly. A change answers for the mutants that it touches."""
    by_name = {step.stage.name: step for step in own}
    register = by_name.get("mutation.check")
    if register and not register.skip and "mutation.run" not in (*by_name, *settings.without):
        step = _added(register.run, "mutation.run", settings, changed=True)
        yield step._replace(blocking=step.blocking and register.blocking)


def _matrix(run: Run, settings: Profile) -> Iterator[Step]:
    return (_added(run, "matrix", settings, **{kind: version}) for kind, version in runtimes.declared(run))


def _chain_legs(run: Run, own: Sequence[Step]) -> Iterator[Step]:
    tiers = [step for step in own if step.stage.name in _CHAIN_TIERS]
    legs = (narrowed(step, **{kind: version}) for kind, version in runtimes.declared(run) for step in tiers)
    return (leg._replace(demanded=False) for leg in legs if not needs.is_idle(leg))
