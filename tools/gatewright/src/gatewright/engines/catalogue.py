"""The test files of a package and their tiers. No test is loaded to find them."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from gatewright.core.config.section import Tier
from gatewright.core.files import matcher, read_text
from gatewright.core.run import Run
from gatewright.core.workspace import Kind, Package
from gatewright.engines import declared
from gatewright.engines.tier_rules import Runner, TierRules, stronger

KINDS: dict[Runner, Kind] = {"forge": "forge", "vitest": "node", "pytest": "python"}
_SCRIPT_TEST = re.compile(r"\.(test|spec)\.[cm]?[jt]sx?$")


class TestFile(NamedTuple):
    """`path` is relative to the package. A file that is not `certain` may only inherit tests from a library."""

    runner: Runner
    path: str
    tiers: frozenset[Tier]
    certain: bool = True


class Catalogue(NamedTuple):
    """`files` are the tiers' to run. `set_aside` says why others are not: a setting, or a suite's claim."""

    files: list[TestFile]
    set_aside: dict[str, str]
    orphans: list[str]
    lines: dict[tuple[str, str], int]

    def of(self, runner: Runner) -> list[TestFile]:
        return [file for file in self.files if file.runner == runner]


def catalogue(run: Run, package: Package) -> Catalogue:
    return run.once(("catalogue", package), lambda: _catalogue(run, package))


def suites_claiming(run: Run, path: str) -> list[str]:
    return [name for name, suite in run.config.suites.items() if matcher(suite.paths)(path)]


def pytest_settings(package: Package) -> dict[str, list[str]]:
    """`python_files` and `testpaths` from pyproject.toml."""
    table: dict[str, Any] = package.pyproject.get("tool", {}).get("pytest", {})
    given = {"python_files": ["test_*.py", "*_test.py"], "testpaths": [], **table.get("ini_options", table)}
    return {
        key: given[key].split() if isinstance(given[key], str) else given[key] for key in ("python_files", "testpaths")
    }


def _catalogue(run: Run, package: Package) -> Catalogue:
    # The packages without a table of their own have the same rules.
    table = package.name if package.name in run.config.packages else None
    rules, found = run.once(("tier rules", table), lambda: TierRules(run.config, package)), Catalogue([], {}, [], {})
    for file in (*_forge(package, rules, found.lines), *_vitest(package, rules), *_pytest(package, rules)):
        if rules.is_excluded_path(file.path):
            found.set_aside[file.path] = "in exclude-paths"
        elif suites := suites_claiming(run, package.from_root(file.path)):
            found.set_aside[file.path] = f"run by the suite {suites[0]}"
        elif _is_runnable(package, file):
            found.files.append(file)
        else:
            found.orphans.append(file.path)
    return found


def _is_runnable(package: Package, file: TestFile) -> bool:
    """Whether a file is where its runner looks: in a package of its kind, and at the root in `tests/`."""
    if file.runner == "pytest" and not package.folder:
        return matcher(f"/{path}" for path in pytest_settings(package)["testpaths"] or ["tests"])(file.path)
    return KINDS[file.runner] in package.kinds


def _source(package: Package, file: str) -> str:
    return read_text(package.path / file, errors="replace")


def _forge(package: Package, rules: TierRules, lines: dict[tuple[str, str], int]) -> Iterator[TestFile]:
    folders = ("test/", "tests/", posixpath.normpath(package.default_profile.get("test", "test")) + "/")
    paths = [f for f in package.files if f.endswith(".t.sol") or (f.endswith(".sol") and f.startswith(folders))]
    contracts = {path: declared.contracts(_source(package, path)) for path in paths}
    for path, in_file in contracts.items():
        for contract in in_file:
            lines.update({(f"{path}:{contract.name}", name): line for name, line in contract.tests.items()})
    for path, by_contract in declared.deployable_tests(contracts).items():
        tests = {f"{name}(" for names in by_contract.values() for name in names}
        owner = rules.of_path("forge", path)
        if tests:
            kept = [test for test in tests if not rules.is_excluded_test(test)]
            yield TestFile("forge", path, frozenset(owner or rules.of_forge_test(test) for test in kept))
        elif path.endswith(".t.sol") and any(each.deployable and each.bases for each in contracts[path]):
            yield TestFile("forge", path, frozenset([owner or "unit"]), certain=False)


def _vitest(package: Package, rules: TierRules) -> Iterator[TestFile]:
    for path in filter(_SCRIPT_TEST.search, package.files):
        yield TestFile("vitest", path, frozenset([rules.of_path("vitest", path) or "unit"]))


def _pytest(package: Package, rules: TierRules) -> Iterator[TestFile]:
    modules = [path for path in package.files if path.endswith(".py")]
    names = pytest_settings(package)["python_files"] if modules else []
    for path in modules:
        if any(fnmatchcase(posixpath.basename(path), name) for name in names):
            tiers = declared.pytest_tiers(_source(package, path))
            if owner := rules.of_path("pytest", path):
                tiers = {stronger(owner, tier) for tier in tiers}
            yield TestFile("pytest", path, frozenset(tiers))
