"""Which tier a test is in, by the name of its file or of its function."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, get_args

from gatewright.core.config import Config
from gatewright.core.config.section import Lane, Tier
from gatewright.core.config.stages import TierPatterns
from gatewright.core.files import matcher
from gatewright.core.run import Run
from gatewright.core.workspace import Package

Runner = Literal["forge", "vitest", "pytest"]

TIERS: tuple[Tier, ...] = get_args(Tier)
# Where patterns overlap, the tier with the larger side effects wins.
BY_PRIORITY: tuple[Tier, ...] = ("live", "fork", "e2e", "integration", "invariant")
MARKED: tuple[Tier, ...] = ("live", "fork", "e2e", "integration")

_PATHS: dict[Runner, dict[Tier, tuple[str, ...]]] = {
    "forge": {"fork": ("*.fork.t.sol", "fork/")},
    "vitest": {tier: (f"*.{tier}.test.*", f"*.{tier}.spec.*") for tier in MARKED},
    "pytest": {tier: (f"{tier}/",) for tier in MARKED},
}
_FORGE_TESTS: dict[Tier, tuple[str, ...]] = {"fork": ("testFork*",), "invariant": ("invariant*", "statefulFuzz*")}


def lane_of(tier: Tier) -> Lane:
    lanes: dict[Tier, Lane] = {"fork": "external-readonly", "live": "live"}
    return lanes.get(tier, "hermetic")


def as_tier(run: Run, tier: Tier, **options: Any) -> Run:
    """The run with a tier's settings, in that tier's lane."""
    return run.within(tier, lane_of(tier), **options)


def stronger(one: Tier, other: Tier) -> Tier:
    return next((tier for tier in BY_PRIORITY if tier in (one, other)), "unit")


def name_pattern(globs: Iterable[str]) -> str:
    """A regular expression, valid for forge too, for the signatures of functions named by `globs`."""
    names = "|".join(re.escape(glob).replace(r"\*", r"[\w$]*") for glob in globs)
    return rf"^({names})\(" if names else ""


class TierRules:
    """One package's patterns: its own table, else the repository's, else the defaults."""

    def __init__(self, config: Config, package: Package) -> None:
        self._tables = (package.settings.tiers, config.tiers)
        self.is_excluded_path = matcher(package.settings.exclude_paths)
        self.excluded_names = name_pattern(package.settings.exclude_tests)
        self.names = {tier: pattern for tier in BY_PRIORITY if (pattern := name_pattern(self._globs(tier)))}
        self._owners: dict[Runner, dict[Tier, Callable[[str], bool]]] = {}

    def of_path(self, runner: Runner, file: str) -> Tier | None:
        """The tier that owns every test of a file, if any does."""
        return next(self.claims(runner, file), None)

    def claims(self, runner: Runner, file: str) -> Iterator[Tier]:
        if runner not in self._owners:
            self._owners[runner] = {tier: matcher(self._paths(runner, tier)) for tier in BY_PRIORITY}
        return (tier for tier, owns in self._owners[runner].items() if owns(file))

    def of_forge_test(self, signature: str) -> Tier:
        return next((tier for tier, pattern in self.names.items() if re.match(pattern, signature)), "unit")

    def is_excluded_test(self, signature: str) -> bool:
        return bool(self.excluded_names and re.match(self.excluded_names, signature))

    def _overrides(self, tier: Tier) -> list[TierPatterns]:
        return [table[tier] for table in self._tables if tier != "unit" and tier in table]

    def _paths(self, runner: Runner, tier: Tier) -> list[str]:
        overrides = self._overrides(tier)
        given = (each.paths for each in overrides if each.paths is not None)
        return [*next(given, _PATHS[runner].get(tier, ())), *(p for each in overrides for p in each.extra_paths)]

    def _globs(self, tier: Tier) -> tuple[str, ...]:
        given = (each.forge_tests for each in self._overrides(tier) if each.forge_tests is not None)
        return next(given, _FORGE_TESTS.get(tier, ()))
