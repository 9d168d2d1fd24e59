"""Which packages and tiers gas is measured on, and under which flags."""

from gatewright.core.config.section import Tier
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.report import NotRun
from gatewright.engines.runners.job import Job
from gatewright.engines.tier_rules import as_tier
from gatewright.gates import jobs, selection

SNAPSHOT = ".gas-snapshot"
RECORD = "baselines/gas.json"


def tiers(run: Run) -> list[Tier]:
    return ["unit", "fork"] if run.config.gas.fork else ["unit"]


def measuring(run: Run, tier: Tier = "unit") -> Run:
    """The run as a tier's forge sees it, alike for `check`, `update` and `diff`.

    `--shard` and `--changed` choose whole packages: a part of a package cannot tell that a test is gone.
    """
    profile = run.options.forge_profile or run.within("gas.check").settings.forge_profile
    return as_tier(run, tier, shard=None, changed=False, seed=None, forge_profile=profile)


def everywhere(run: Run) -> list[Package]:
    """The packages with tests to measure, and those whose baseline says that they had some."""
    tested = {package for tier in tiers(run) for package in jobs.packages_with(run, tier, "forge")}
    excluded = {*_excluded(run)}
    return [
        package
        for package in run.workspace.of_kind("forge")
        if package not in excluded and (package in tested or {SNAPSHOT, RECORD}.intersection(package.files))
    ]


def selected(run: Run) -> list[Package]:
    chosen = {*selection.of(run).whole("forge")}
    if run.options.path:
        chosen &= {job.package for tier in tiers(run) for job in planned(run, tier)}
    return [package for package in everywhere(run) if package in chosen]


def planned(run: Run, tier: Tier) -> list[Job]:
    return jobs.plan(measuring(run, tier), tier, only="forge")


def left_out(run: Run) -> list[NotRun]:
    excluded = [NotRun(package.name, "in exclude-packages") for package in _excluded(run)]
    return [*selection.of(run).left_out(everywhere(run)), *excluded]


def _excluded(run: Run) -> list[Package]:
    return [run.workspace.named(name, "gas.exclude-packages") for name in run.config.gas.exclude_packages]
