"""Sets each package's figures beside its baselines, ready for the ratchet's rules."""

from collections.abc import Iterable, Sequence

from gatewright.core import files
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.tier_rules import Runner
from gatewright.gates import jobs
from gatewright.gates.coverage import baseline, measure
from gatewright.gates.coverage.baseline import Terms, drift
from gatewright.gates.coverage.fixed import Fixed
from gatewright.gates.coverage.foresight import BASELINE
from gatewright.gates.coverage.history import History
from gatewright.gates.coverage.measure import Measurement
from gatewright.gates.coverage.model import Coverage, Figures, Language, figures
from gatewright.gates.coverage.ratchet import Standing
from gatewright.gates.coverage.scope import EXCLUDED, Scope
from gatewright.gates.tree import Tree

_RUNNERS: dict[Language, Runner] = {"solidity": "forge", "typescript": "vitest", "python": "pytest"}


class Ledger:
    """Reads every baseline as it is made, so that a broken one or a missing base shows before any test runs."""

    def __init__(self, run: Run, scope: Scope) -> None:
        self._run, self._scope = run, scope
        self.history = History(run, scope)
        self._working = {
            each: baseline.read(Tree(run.root), each.from_root(BASELINE)) for each in run.workspace.packages
        }

    def standings(self, found: Measurement, fixed: Sequence[Fixed]) -> list[Standing]:
        """Of the packages that have code to cover, or that had some and now hide it."""
        every = (self._standing(package, found, fixed) for package in self._run.workspace.packages)
        return [each for each in every if each.figures or each.since_working.narrowed or each.since_base.narrowed]

    def _standing(self, package: Package, found: Measurement, fixed: Sequence[Fixed]) -> Standing:
        working, base = self._working[package], self.history.baselines.get(package)
        terms, measured = self._terms(package, found, fixed), by_language(self._scope, package, found.coverage)
        escaped = self.history.no_longer_counted(package.from_root(""), working) if working else set()
        return Standing(
            package.name,
            package.from_root(BASELINE),
            measured,
            terms,
            working,
            base,
            drift(working.scope if working else None, terms, sorted(escaped)),
            drift(base.scope if base else None, terms, sorted(self.history.escaped[package])),
            frozenset(each for each in measured if found.no_fork and self._fork_reaches(package, each)),
        )

    def _terms(self, package: Package, found: Measurement, fixed: Sequence[Fixed]) -> Terms:
        settings, sources = self._run.config.coverage, self._scope.of(package)
        excluded = [
            path for path in map(package.from_root, package.files) if self._scope.left_out.get(path) == EXCLUDED
        ]
        forge = {"threads": settings.threads, "ir-minimum": settings.uses_ir(package.name)}
        return Terms(
            mode={"seed": settings.seed, **(forge if "forge" in package.kinds else {})},
            tiers=[*measure.counted_tiers(self._run)],
            tools=found.tools.get(package.name, {}),
            include=_touching(settings.include, sources),
            exclude=_touching(settings.exclude, excluded),
            ignore_comments=sum(source.ignore_comments for source in sources.values()),
            fixed_floors={each.id: each.floor for each in fixed if not each.coverage.keys().isdisjoint(sources)},
            files=[source.file for source in sources.values()],
        )

    def _fork_reaches(self, package: Package, language: Language) -> bool:
        """Solidity counts only its own package's tests; in the other languages, any package's tests may count."""
        runner = _RUNNERS[language]
        testers = self._run.once(("fork testers", runner), lambda: set(jobs.packages_with(self._run, "fork", runner)))
        return package in testers if language == "solidity" else bool(testers)


def by_language(scope: Scope, package: Package, coverage: Coverage) -> dict[Language, Figures]:
    found = {each: figures(coverage.get(path, {}) for path in scope.of(package, each)) for each in _RUNNERS}
    return {language: each for language, each in found.items() if any(figure.total for figure in each.values())}


def _touching(patterns: Iterable[str], paths: Iterable[str]) -> list[str]:
    return sorted({pattern for pattern in patterns if any(map(files.matcher([pattern]), paths))})
