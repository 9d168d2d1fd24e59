"""Tells an entry that a run left out from one that is gone. Sources are read only when there is one to tell."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from gatewright.core.config.section import Tier
from gatewright.core.files import read_text
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines import declared
from gatewright.engines.catalogue import catalogue
from gatewright.engines.forge import Forge
from gatewright.engines.runners import forge_filter
from gatewright.engines.runners.forge import Results
from gatewright.engines.runners.job import Job
from gatewright.engines.tier_rules import TierRules
from gatewright.gates import selection
from gatewright.gates.gas import entry, subjects
from gatewright.gates.gas.entry import Entry

FILTERED = "filtered out"
_BY_FOUNDRY_TOML = "filtered out by foundry.toml"
_STRING = re.compile(r""""([^"\n]*)"|'([^'\n]*)'""")


class Scope:
    """What one run of one package covered."""

    def __init__(
        self, run: Run, package: Package, tiers: Sequence[Tier], jobs: Sequence[Job], results: Results
    ) -> None:
        self._run, self._package, self._tiers = run, package, {*tiers}
        self._rules, self._known = TierRules(run.config, package), catalogue(run, package)
        self._files = {file for job in jobs for file in job.files}
        self._contracts = {suite.rpartition(":")[2] for suite in results}
        self._suites = results.keys()

    @cached_property
    def filtered(self) -> bool:
        """Whether this command's flags kept some of the package's tests from running."""
        paths = (self._package.from_root(file.path) for file in self._known.of("forge"))
        return bool(self._run.options.extra) or not all(map(selection.of(self._run).in_paths, paths))

    @property
    def partial(self) -> bool:
        """Whether another run of the same configuration could measure more."""
        return self.filtered or self._tiers != {*subjects.tiers(self._run)}

    def why_not_run(self, missing: Entry) -> str | None:
        """The reason that an entry of the baseline was not measured; None if it should have been."""
        if missing.kind != "named":
            return self._of_test(missing)
        if missing.taken_by:
            return self._of_test(entry.of_test(missing.taken_by))
        return FILTERED if self.filtered else self._by_mention(missing)

    def _of_test(self, test: Entry) -> str | None:
        if reason := self._by_name(test.name) or (FILTERED if self._run.options.extra else None):
            return reason
        function = test.name.partition("(")[0]
        for path, contract, tests in self._homes.get(test.owner or function, ()):
            # A contract that ran nowhere may inherit the test from a library, whose source is not read.
            may_hold = function in tests or (contract not in self._contracts and path not in self._files)
            if may_hold and test.file in ("", path) and (reason := self._by_file(path)):
                return reason
            if self._has_own_filter and (function in tests or f"{path}:{contract}" not in self._suites):
                return _BY_FOUNDRY_TOML
        return FILTERED if self.filtered and test.owner not in self._contracts else None

    def _by_name(self, signature: str) -> str | None:
        if self._rules.is_excluded_test(signature):
            return "in exclude-tests"
        tier = self._rules.of_forge_test(signature)
        return None if tier in self._tiers else f"{tier} tier"

    def _by_file(self, path: str) -> str | None:
        if path in self._files:
            return None
        if path in self._known.set_aside:
            return self._known.set_aside[path]
        if (tier := self._rules.of_path("forge", path)) and tier not in self._tiers:
            return f"{tier} tier"
        return None if selection.of(self._run).in_paths(self._package.from_root(path)) else FILTERED

    def _by_mention(self, named: Entry) -> str | None:
        """With no record of its test, a measurement is kept if tests that did not run spell it out."""
        for reason, words in self._words_of_unmeasured.items():
            # Names are often computed, so the group is enough where no test that ran could have used it.
            if named.owner in words and (named.name in words or named.owner not in self._words_of_measured):
                return reason
        return None

    @cached_property
    def _has_own_filter(self) -> bool:
        config = Forge(subjects.measuring(self._run), self._package).config
        return any(config.get(key) for key in ("skip", *forge_filter.IN_CONFIG))

    @cached_property
    def _sources(self) -> dict[str, str]:
        paths = (path for path in self._package.files if path.endswith(".sol"))
        return {path: read_text(self._package.path / path, errors="replace") for path in paths}

    @cached_property
    def _declared(self) -> dict[str, dict[str, set[str]]]:
        """The test functions of each contract of each test file."""
        contracts = {path: declared.contracts(source) for path, source in self._sources.items()}
        test_files = {*(file.path for file in self._known.of("forge")), *self._known.set_aside}
        return {path: tests for path, tests in declared.deployable_tests(contracts).items() if path in test_files}

    @cached_property
    def _homes(self) -> dict[str, list[tuple[str, str, set[str]]]]:
        """Where a row can come from, by contract; and by function, for old rows that name no contract."""
        homes = defaultdict(list)
        for path, contracts in self._declared.items():
            for contract, tests in contracts.items():
                for key in (contract, *tests):
                    homes[key].append((path, contract, tests))
        return homes

    @cached_property
    def _words_of_unmeasured(self) -> dict[str, set[str]]:
        """By reason, the words in the files with such tests, and in the helpers that they may call."""
        paths = defaultdict(list)
        for path, contracts in self._declared.items():
            by_names = {self._by_name(f"{test}(") for tests in contracts.values() for test in tests}
            reasons = {self._by_file(path), *by_names, _BY_FOUNDRY_TOML if self._has_own_filter else None}
            for reason in filter(None, reasons - {"invariant tier"}):  # forge keeps no measurement of those
                paths[reason].append(path)
        helpers = self._words(self._sources.keys() - self._declared.keys())
        return {reason: self._words(paths[reason]) | helpers for reason in sorted(paths)}

    @cached_property
    def _words_of_measured(self) -> set[str]:
        return self._words({suite.rpartition(":")[0] for suite in self._suites} & self._sources.keys())

    def _words(self, paths: Iterable[str]) -> set[str]:
        """String literals, and test contracts' names, which are forge's default groups."""
        return {
            word
            for path in paths
            for word in (*map("".join, _STRING.findall(self._sources[path])), *self._declared.get(path, ()))
        }
