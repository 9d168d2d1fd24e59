"""The plan as data. `plan`, `verify`, the CI matrix and `evidence.check` all read this one."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from gatewright.core.config import Config
from gatewright.core.config.section import Lane
from gatewright.core.config.stages import Profile
from gatewright.core.errors import GatewrightError, UsageError, suggest
from gatewright.core.run import Run
from gatewright.engines.tier_rules import TIERS
from gatewright.gates import selection, stages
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


class Step(NamedTuple):
    """A stage in a plan. `run` is its view of the run; with `demanded`, having nothing to check fails it."""

    stage: Stage
    run: Run
    skip: Skip | None = None
    blocking: bool = True
    demanded: bool = True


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
    return [
        step(run, stage, settings.forge_profile if stage.tier else None)._replace(
            blocking=stage.name not in settings.advisory,
            demanded=stage.name in asked or (run.within(stage.name).settings.required and not narrowed),
        )
        for stage in chosen
    ]


def for_stage(run: Run, name: str) -> Step:
    """One stage, asked for by name. Commands such as `gas.update` are stages that no profile can hold."""
    stage = stages.known(run.config).get(name, Stage(name))
    if not _passes_flags(run, stage):
        raise UsageError(f"--suite, --tier or --lane leaves out `{name}`.", "Drop that flag.")
    return step(run, stage)


def step(run: Run, stage: Stage, forge_profile: str | None = None) -> Step:
    staged = run.for_stage(stage.name, stage.lane, forge_profile=run.options.forge_profile or forge_profile)
    try:
        return Step(stage, staged, stage.foresee(staged))
    except GatewrightError:
        return Step(stage, staged)  # the stage meets the same error when it runs, and gets a receipt for it


def _members(known: dict[str, Stage], profile: str, settings: Profile) -> set[str]:
    if settings.stages is not None:
        if profile == DEFAULT_PROFILE and (live := [name for name in settings.stages if known[name].lane == "live"]):
            raise UsageError(f"The default profile holds `{live[0]}`, which is live.", "Give it a profile of its own.")
        return {*settings.stages, *settings.advisory} - {*settings.without}
    left_out = {"matrix", *_LEFT_OUT.get(profile, _LEFT_OUT[DEFAULT_PROFILE]), *settings.without}
    return {stage.name for stage in known.values() if stage.lane != "live" and not {stage.name, stage.tier} & left_out}


def _passes_flags(run: Run, stage: Stage) -> bool:
    own = [*run.config.suites, *run.config.evidence, *run.config.gates]
    flags = [("suite", own, stage.name), ("tier", TIERS, stage.tier), ("lane", get_args(Lane), stage.lane)]
    for flag, valid, _ in flags:
        for value in getattr(run.options, flag):
            if value not in valid:
                raise UsageError(f"There is no {flag} `{value}`.", suggest(value, valid))
    return all(not getattr(run.options, flag) or value in getattr(run.options, flag) for flag, _, value in flags)
