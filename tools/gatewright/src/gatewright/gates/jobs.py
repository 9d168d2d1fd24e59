"""Plans a tier: which runner gets which files, and which tests would otherwise go unnoticed."""

import re
from collections.abc import Iterator
from typing import get_args

from gatewright.core.config.section import Tier
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.catalogue import KINDS, TestFile, catalogue, suites_claiming
from gatewright.engines.runners import script
from gatewright.engines.runners.job import Job
from gatewright.engines.tier_rules import Runner
from gatewright.gates import selection

OTHER_RUNNERS = re.compile(
    r"\b(jest|mocha|hardhat test|truffle|ava|tape?|jasmine|karma|playwright|bun test|node --test)\b"
)


def plan(run: Run, tier: Tier, only: Runner | None = None) -> list[Job]:
    """The selected jobs of a tier; of one runner if `only` names it."""
    chosen, runners = selection.of(run), _runners(run, only)

    def planned() -> list[Job]:
        jobs = (_job(run, package, runner, tier) for package in chosen.packages for runner in runners)
        return [job for job in jobs if job]

    return [*run.once(("jobs", chosen, tier, only), planned)]


def packages_with(run: Run, tier: Tier, only: Runner | None = None) -> Iterator[Package]:
    """The packages that have tests of a tier, selected or not."""
    runners = _runners(run, only)
    return (each for each in run.workspace.packages if any(_files(run, each, runner, tier) for runner in runners))


def uncollected(run: Run, package: Package) -> str | None:
    """Why a package that seems to have tests gets none of them run, and the remedy."""
    known = catalogue(run, package)
    if known.orphans and not known.files:
        return (
            f"No tier collects {package.from_root(known.orphans[0])}. Put it in a package of its language "
            "(at the root, pytest files go in tests/), or list it in `exclude-paths` or in a suite's `paths`."
        )
    text = script.of(package).text
    if (
        not text
        or (known.of("vitest") and not OTHER_RUNNERS.search(text))
        or known.set_aside
        or _has_suite(run, package)
    ):
        return None
    delegates = any("node" in other.kinds for other in run.workspace.below(package))
    if OTHER_RUNNERS.search(text) or not (known.files or delegates or "no test specified" in text):
        return (
            f"Its test script (`{text}`) runs tests that no tier collects. Name vitest's files *.test.ts, "
            "or run the script as a suite of your own."
        )
    return None


def _has_suite(run: Run, package: Package) -> bool:
    starts_here = any((run.root / suite.cwd).resolve() == package.path for suite in run.config.suites.values())
    return starts_here or any(suites_claiming(run, package.from_root(file)) for file in package.files)


def _runners(run: Run, only: Runner | None) -> list[Runner]:
    versions: dict[Runner, str | None] = {"vitest": run.options.node, "pytest": run.options.python}
    allowed = [runner for runner, version in versions.items() if version] or get_args(Runner)
    return [runner for runner in allowed if only in (None, runner)]


def _files(run: Run, package: Package, runner: Runner, tier: Tier) -> list[TestFile]:
    known = catalogue(run, package).of(runner) if KINDS[runner] in package.kinds else []
    if not (files := [file for file in known if tier in file.tiers]):
        return []
    # Files that may hold no test make a job only where there is no other sign of tests.
    certain = any(file.certain for file in files) or not any(file.certain for file in known)
    return files if certain else []


def _job(run: Run, package: Package, runner: Runner, tier: Tier) -> Job | None:
    if not (files := _files(run, package, runner, tier)):
        return None
    chosen = selection.of(run)
    # Whatever the catalogue is unsure of goes with the first file, so that exactly one shard runs it.
    first = next((file.path for file in files if file.certain), files[0].path)
    wanted = [file for file in files if chosen.wants_test(package, file.path)]
    ours = [f.path for f in wanted if chosen.in_shard(package.from_root(f.path if f.certain else first))]
    strays = tier == "unit" and first in ours and len(wanted) == len(files)
    return Job(package, runner, tier, tuple(ours), strays) if ours else None
