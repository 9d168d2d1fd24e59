"""Deals the plan's parts out to the jobs of GitHub's matrix."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.gates.ci import builds, needs, parts
from gatewright.gates.plan import Step
from gatewright.gates.verdict import Table

MOST_JOBS = 256
_QUICK = "static"
# These take less time than a runner does to start, or share one compilation.
_TOGETHER = {
    **dict.fromkeys(("docs.check", "audit.quality", "audit.scope", "lint", "typecheck"), _QUICK),
    **dict.fromkeys(("suites.check", "mutation.check"), _QUICK),
    **dict.fromkeys(("gas.check", "contracts.check"), "contracts"),
}


class Job(msgspec.Struct, rename="kebab"):
    """One entry of the matrix. `forks` and `secret` say what it is handed; without `build_key` it caches no build."""

    name: str
    parts: str
    forks: bool
    secret: bool
    build_prefix: str
    build_key: str


def jobs(run: Run, profile: str, seed: int) -> list[Job]:
    dealt = defaultdict(list)
    for step in parts.steps(run, profile):
        for part in parts.split(step):
            dealt[_job_name(part)].append(part)
    if len(dealt) > MOST_JOBS:
        raise UsageError(
            f"The profile `{profile}` needs {len(dealt)} jobs, and GitHub runs at most {MOST_JOBS}.",
            "Lower `shards` in [tool.gatewright.stages], or the number of runtimes in noxfile.py.",
        )
    # What a release ships is built from nothing.
    sources = builds.digest(run) if profile != "release" and builds.folders(run) else ""
    return [_job(profile, name, members, sources, seed) for name, members in dealt.items()]


def table(dealt: Sequence[Job], title: str) -> Table:
    def handed(job: Job) -> str:
        return ", ".join(
            what for what, is_given in (("fork caches", job.forks), ("the secret", job.secret)) if is_given
        )

    return Table(title, ("job", "parts", "gets"), [(job.name, job.parts, handed(job)) for job in dealt])


def _job_name(part: Step) -> str:
    stage, options = part.stage.name, part.run.options
    if needs.is_idle(part):  # only its receipt is left to write
        return _QUICK
    if options.shard:
        return parts.name(part)
    return (
        f"chain-{options.runtime}" if options.runtime and stage != "matrix" else _TOGETHER.get(stage, parts.name(part))
    )


def _job(profile: str, name: str, members: Sequence[Step], sources: str, seed: int) -> Job:
    working = [part for part in members if not needs.is_idle(part)]
    stages = {part.stage.name for part in working}
    prefix = f"gatewright/build/1/{profile}/{name}/"
    # A corpus lives in forge's cache, and grows every night though no source has changed.
    corpus = f"-{seed}" if profile == "nightly" and "invariant" in stages else ""
    return Job(
        name=name,
        parts=",".join(map(parts.name, members)),
        forks=any(map(needs.forks, working)),
        secret=any(map(needs.variables, working)),
        build_prefix=prefix,
        build_key=f"{prefix}{sources}{corpus}" if sources and stages - {"matrix"} else "",
    )
