"""The plan as data. `plan`, `verify`, the CI matrix and `evidence.check` all read this one."""

from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

from gatewright.core import secrets
from gatewright.core.config import Config
from gatewright.core.config.section import Lane
from gatewright.core.config.stages import Profile
from gatewright.core.errors import GatewrightError, UsageError, suggest
from gatewright.core.run import Run
from gatewright.engines.tier_rules import TIERS
from gatewright.gates import jobs, selection, stages
from gatewright.gates.stages import Stage
from gatewright.gates.verdict import Skip

DEFAULT_PROFILE = "pr"
# What each built-in profile leaves out. None holds a live stage, or `matrix`, whose legs Nox declares.
_LEFT_OUT = {
    "pr": {"e2e", "differential.run", "mutation.run"},
    "nightly": {"mutation.run"},
    "weekly": set[str](),
    "release": set[str](),
}
_FORESEEN_AS = {
    "gas.variance": "differential.run",
    "gas.update": "gas.check",
    "gas.diff": "gas.check",
    "contracts.update": "contracts.check",
}
_FORESIGHT = {
    "fmt": "gatewright.gates.fmt:foresee",
    "forge.fmt": "gatewright.gates.fmt:foresee_solidity",
    "forge.build": "gatewright.gates.foundry:foresee",
    "forge.test": "gatewright.gates.foundry:foresee_tests",
}
# Only by running do these learn that a shard or a change leaves them nothing to judge.
SKIP_WHEN_NARROWED = ("audit.quality", "audit.scope", "differential.run", "mutation.check", "mutation.run")


class Step(NamedTuple):
    """A stage in a plan. `run` is its view of the run; with `demanded`, having nothing to check fails it."""

    stage: Stage
    run: Run
    skip: Skip | None = None
    blocking: bool = True
    demanded: bool = True
    # The error that the stage is going to meet.
    problem: str | None = None


def profiles(config: Config) -> list[str]:
    return list({**_LEFT_OUT, **config.profiles})


def for_profile(run: Run, profile: str = DEFAULT_PROFILE, only: Sequence[str] = ()) -> list[Step]:
    """The steps of a profile, or of the stages in `only`, narrowed by the run's flags."""
    if profile not in profiles(run.config):
        raise UsageError(f"There is no profile `{profile}`.", suggest(profile, profiles(run.config)))
    settings, known = run.config.profiles.get(profile, Profile()), stages.known(run.config)
    for name in (*(settings.stages or ()), *settings.advisory, *settings.without):
        stages.named(known, name, f"[tool.gatewright.profiles.{profile}]")
    asked = {stages.named(known, name, "--only").name for name in only} | {*run.options.suite}
    wanted = asked or _members(known, profile, settings)
    chosen = [stage for stage in known.values() if stage.name in wanted and _passes_flags(run, stage)]
    if not chosen:
        raise UsageError(f"The flags select no stage of the profile `{profile}`.", "`invoke plan` lists them.")
    narrowed = selection.of(run).narrowed
    steps = [
        step(run, stage, settings.forge_profile if stage.tier else None)._replace(
            blocking=stage.name not in settings.advisory,
            demanded=stage.name in asked or (run.within(stage.name).settings.required and not narrowed),
        )
        for stage in chosen
    ]
    return steps if asked or narrowed or run.options.tier or run.options.lane else _demanding_a_test(steps)


def for_own(run: Run) -> list[Step]:
    """The project's own stages. A live one runs only when a flag asks for it."""
    if not _own_names(run.config):
        raise UsageError("The project has no suite of its own.", "Add a [tool.gatewright.suites.NAME] table.")
    asks_live = run.options.suite or "live" in (*run.options.tier, *run.options.lane)
    own = [stages.known(run.config)[name] for name in _own_names(run.config)]
    chosen = [stage for stage in own if _passes_flags(run, stage) and (asks_live or stage.lane != "live")]
    if not chosen:
        raise UsageError("The flags select no suite.", "A live suite runs only with --suite, --tier or --lane.")
    return [step(run, stage)._replace(demanded=bool(run.options.suite)) for stage in chosen]


def for_stage(run: Run, name: str) -> Step:
    """One stage, asked for by name. Commands such as `gas.update` are stages that no profile can hold."""
    known = stages.known(run.config)
    command = Stage(name, foresight=_FORESIGHT.get(name, ""))
    stage = known[_FORESEEN_AS[name]]._replace(name=name) if name in _FORESEEN_AS else known.get(name, command)
    if not _passes_flags(run, stage):
        raise UsageError(f"--suite, --tier or --lane leaves out `{name}`.", "Drop that flag.")
    return step(run, stage)


def step(run: Run, stage: Stage, forge_profile: str | None = None) -> Step:
    staged = run.for_stage(stage.name, stage.lane, forge_profile=run.options.forge_profile or forge_profile)
    try:
        return Step(stage, staged, stage.foresee(staged))
    except GatewrightError as error:  # the stage meets it again when it runs, and gets a receipt for it
        return Step(stage, staged, problem=secrets.mask(str(error)))


def describe(run: Run, profile: str, steps: Sequence[Step]) -> dict[str, Any]:
    """The plan as plain data; `invoke plan --json` prints it."""
    chosen = selection.of(run)
    why = chosen.impact.why if chosen.impact else {}
    return {
        "schema": 1,
        "profile": profile,
        "seed": run.seed,
        "selection": {**selection.recorded(run), **selection.base_used(run)},
        "packages": [
            {"name": each.name, "path": each.folder or ".", "why": why.get(each, "selected")}
            for each in chosen.packages
        ],
        "not_selected": chosen.left_out(run.workspace.packages),
        "stages": [_described(step) for step in steps],
    }


def _described(step: Step) -> dict[str, Any]:
    stage, skip = step.stage, step.skip
    planned = jobs.plan(step.run, stage.tier) if stage.tier == stage.name and stage.tier and not skip else []
    return {
        **{key: getattr(stage, key) for key in ("name", "purpose", "command", "tier", "lane", "effects", "needs")},
        "action": "fail" if step.problem or (skip and skip.absent and step.demanded) else "skip" if skip else "run",
        "reason": skip.reason if skip else step.problem,
        "may_skip": None if skip or step.problem else _may_skip(step),
        "blocking": step.blocking,
        "shards": step.run.settings.shards,
        "jobs": [{"package": job.package.name, "runner": job.runner, "files": job.files} for job in planned],
    }


def _may_skip(step: Step) -> str | None:
    """How a stage that runs can still end as skipped."""
    run, name = step.run, step.stage.name
    if name in SKIP_WHEN_NARROWED and selection.of(run).narrowed:
        return "It is skipped if the selection holds nothing to judge."
    if name == "coverage.check" and run.options.shard:
        return "A shard only stores its part, and is skipped."
    if name == "coverage.check" and not all(chain.required for chain in run.config.fork.values()):
        from gatewright.gates.coverage.measure import no_fork

        if reason := no_fork(run):
            return f"It is skipped if a floor is missed that the fork tier could meet. {reason}"
    return None


def _demanding_a_test(steps: list[Step]) -> list[Step]:
    """Where no tier and no suite has a test, linters alone must not make a run green."""
    if not all(each.skip and each.skip.absent for each in steps if each.stage.tier):
        return steps
    untested = Skip('The profile has no test to run: add one, or give it `without = ["unit"]`.', absent=True)
    return [each._replace(skip=untested, demanded=True) if each.stage.name == "unit" else each for each in steps]


def _members(known: dict[str, Stage], profile: str, settings: Profile) -> set[str]:
    if settings.stages is not None:
        if profile == DEFAULT_PROFILE and (live := [name for name in settings.stages if known[name].lane == "live"]):
            raise UsageError(f"The default profile holds `{live[0]}`, which is live.", "Give it a profile of its own.")
        return {*settings.stages, *settings.advisory} - {*settings.without}
    left_out = {"matrix", *_LEFT_OUT.get(profile, _LEFT_OUT[DEFAULT_PROFILE]), *settings.without}
    return {stage.name for stage in known.values() if stage.lane != "live" and not {stage.name, stage.tier} & left_out}


def _own_names(config: Config) -> list[str]:
    return [*config.evidence, *config.gates, *config.suites]


def _passes_flags(run: Run, stage: Stage) -> bool:
    own = _own_names(run.config)
    flags = [("suite", own, stage.name), ("tier", TIERS, stage.tier), ("lane", get_args(Lane), stage.lane)]
    for flag, valid, _ in flags:
        for value in getattr(run.options, flag):
            if value not in valid:
                raise UsageError(f"There is no {flag} `{value}`.", suggest(value, valid))
    return all(not getattr(run.options, flag) or value in getattr(run.options, flag) for flag, _, value in flags)
