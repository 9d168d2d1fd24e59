"""The steps of the workflows. Each also runs on a developer's machine."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import PROFILE, command

if TYPE_CHECKING:
    from gatewright.core.run import Run

_CHAIN = "The chain's name."


@command("ci.plan", ("seed", "base"), profile=PROFILE)
def plan(run: Run, profile: str = "pr") -> None:
    """Show the jobs that the workflows start for a profile."""
    import msgspec

    from gatewright.faces.render import github, markdown, terminal
    from gatewright.gates.ci import builds, forks, matrix, seeds

    seed = seeds.for_event(run)
    jobs = matrix.jobs(run, profile, seed)
    chains = forks.entries(run) if any(job.forks for job in jobs) else []
    table = matrix.table(jobs, f"The profile {profile}, with seed {seed}")
    terminal.table(table, most=None)
    github.summarise(markdown.table(table))
    lists = {name: msgspec.json.encode(value).decode() for name, value in (("jobs", jobs), ("chains", chains))}
    github.set_outputs({**lists, "seed": seed, "build-folders": "\n".join(builds.folders(run))})


@command("ci.run", ("seed", "base", "jobs", "offline"), profile=PROFILE, parts="As `ci.plan` lists them, with commas.")
def run_parts(run: Run, profile: str = "pr", parts: str = "") -> int:
    """Do one job's work."""
    from gatewright.faces import main
    from gatewright.faces.render import github
    from gatewright.gates.ci import job

    return job.perform(run, profile, parts.split(","), mask=github.mask, show=main.publish)


@command("ci.merge", ("base",), profile=PROFILE)
def merge(run: Run, profile: str = "pr") -> int:
    """Judge the coverage that shards have measured, if the profile has any."""
    from gatewright.faces import main
    from gatewright.gates.ci import job

    return job.merge_coverage(run, profile, show=main.publish)


@command("ci.pack", job="The job's name.")
def pack(run: Run, job: str = "") -> None:
    """Gather a job's receipts, reports and new fork answers in .gatewright/ci/."""
    from gatewright.gates.ci import forks, handover

    handover.pack(run, job)
    forks.hand_back(run, job)


@command("ci.prefetch", chain=_CHAIN)
def prefetch(run: Run, chain: str = "") -> None:
    """Fetch for a new pin the keys that an older one used."""
    from gatewright.faces.render import github
    from gatewright.gates.ci import forks, needs, secret

    github.mask(secret.unpack(run, needs.endpoint_variables(run)).values())
    forks.prefetch(run, chain)


@command("ci.forks", chain=_CHAIN, profile=PROFILE, restored="The key of the entry that was restored, if any.")
def merge_forks(run: Run, chain: str = "", profile: str = "pr", restored: str = "") -> None:
    """Merge the jobs' caches of a chain, and name the entry to save if they grew."""
    from gatewright.faces.render import github, terminal
    from gatewright.gates.ci import forks

    saving = forks.merge(run, chain, profile, restored)
    terminal.say(f"The cache has grown: {saving.key}" if saving.key else "The cache has not grown.")
    github.set_outputs({"key": saving.key, "keys-key": saving.keys_key})


@command("ci.comment", run_id="The workflow run to report on.", evidence="That run's receipt of evidence.check.")
def comment(run: Run, run_id: int = 0, evidence: str = "") -> None:
    """Write or update the comment on a run's pull request."""
    from gatewright.faces.render import github, terminal
    from gatewright.gates.ci import pulls

    finished = pulls.workflow_run(run_id)
    numbers = pulls.still_at(finished)
    tables = pulls.figures(run.root / evidence)
    for number in numbers:
        body = github.comment(finished.conclusion or "", finished.head_sha, finished.html_url, tables)
        pulls.post(number, github.MARKER, body)
        terminal.say(f"Commented on pull request {number}.")
    if not numbers:
        terminal.say("No open pull request is at that run's commit.")


@command(
    "ci.published",
    ("package", "receipt"),
    release="NAME@VERSION or pypi:NAME@VERSION, separated by spaces. Default: the manifests' versions. Repeatable.",
    wait="Seconds for the registries to start serving them.",
)
def published(run: Run, release: Sequence[str] = (), wait: int = 0) -> int:
    """Run the package gate on the published versions."""
    from gatewright.faces import main
    from gatewright.gates.ci import published

    specs = " ".join(release).split()
    return main.one_step(published.step(run, specs), lambda staged: published.check(staged, specs, wait))
