"""Tests whose names put them in the unit tier, although they need a chain."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from gatewright.core.config.section import Tier
from gatewright.core.workspace import Package
from gatewright.engines.catalogue import catalogue
from gatewright.engines.tier_rules import MARKED, TierRules
from gatewright.gates.verdict import listing, plural
from gatewright.scaffold.detect import forking
from gatewright.scaffold.detect.findings import Findings
from gatewright.scaffold.detect.habits import source
from gatewright.scaffold.toml_merge import Extend

_SAYS_TIER = re.compile(rf"(?:^|[/._-])({'|'.join(MARKED)})(?:/|[._-](?:test|spec)\.)")


def detect(findings: Findings) -> dict[Package, dict[str, str]]:
    """Gives the Solidity sources, without comments, of each project whose tests fork."""
    for package in findings.run.workspace.of_kind("node"):
        _vitest(findings, package)
    sources = {package: _solidity(package) for package in findings.run.workspace.of_kind("forge")}
    return {package: texts for package, texts in sources.items() if _forge(findings, package, texts)}


def _solidity(package: Package) -> dict[str, str]:
    return {
        name: forking.without_comments(source(package.path / name)) for name in package.files if name.endswith(".sol")
    }


def _vitest(findings: Findings, package: Package) -> None:
    """Only a file's suffix decides by default, and many projects say it with a folder."""
    moved: dict[str, set[str]] = defaultdict(set)
    for file in catalogue(findings.run, package).of("vitest"):
        says = _SAYS_TIER.search(file.path)
        # Under src/, a folder named `fork` or `live` is a feature's, and its tests may well be unit tests.
        if says and file.tiers == {"unit"} and not file.path.startswith("src/"):
            moved[says[1]].add(file.path)
    for tier in MARKED:
        _move(findings, package, tier, moved[tier], "by name")


def _forge(findings: Findings, package: Package, sources: dict[str, str]) -> bool:
    if not any(map(forking.FORK_CALL.search, sources.values())):
        return False
    project, rules = forking.Project(sources), TierRules(findings.run.config, package)
    files = [file.path for file in catalogue(findings.run, package).of("forge")]
    suites = {file: [suite for suite in project.suites(file) if suite.tests] for file in files}
    astray = {file: found for file, found in suites.items() if _astray(rules, found)}
    whole = {file for file, found in astray.items() if _forks_whole(found)}
    _move(findings, package, "fork", whole, "forking in `setUp` or in every test")
    _move_tests(findings, package, _astray(rules, (suite for file in astray.keys() - whole for suite in astray[file])))
    return any(suite.forking for found in suites.values() for suite in found)


def _astray(rules: TierRules, suites: Iterable[forking.Suite]) -> set[str]:
    """The tests that fork, and would run in a tier without an endpoint."""
    return {
        name
        for suite in suites
        for name in suite.forking
        if (rules.of_path("forge", suite.file) or rules.of_forge_test(f"{name}(")) not in ("fork", "live")
    }


def _forks_whole(suites: list[forking.Suite]) -> bool:
    return any(suite.in_set_up for suite in suites) or all(suite.forking == suite.tests for suite in suites)


def _move(findings: Findings, package: Package, tier: Tier, files: set[str], why: str) -> None:
    if files:
        known = catalogue(findings.run, package)
        others = {file.path for file in known.files if file.tiers != {tier}} | {*known.set_aside, *known.orphans}
        patterns = cover(files, others - files)
        findings.propose_for(package, "tiers", tier, extra_paths=Extend(patterns))
        findings.found(f"{package.name}: {plural(len(files), 'file')} in the {tier} tier, {why}: {listing(patterns)}.")


def _move_tests(findings: Findings, package: Package, names: set[str]) -> None:
    if names:
        tables = (package.settings.tiers.get("fork"), findings.run.config.tiers.get("fork"))
        current = next((each.forge_tests for each in tables if each and each.forge_tests is not None), ("testFork*",))
        findings.propose_for(package, "tiers", "fork", forge_tests=Extend([*current, *sorted(names)]))
        findings.found(f"{package.name}: single tests that fork are in the fork tier: {listing(sorted(names))}.")


def cover(files: Collection[str], others: Collection[str] = ()) -> list[str]:
    """Patterns for `files` and none of `others`. A folder below the top stands for its files, and for new ones."""
    shared = {folder for file in others for folder in PurePosixPath(file).parents}
    patterns = set()
    for file in files:
        own = [folder for folder in PurePosixPath(file).parents if folder not in shared and len(folder.parts) > 1]
        patterns.add(f"/{escaped(str(own[-1]))}/" if own else f"/{escaped(file)}")
    return sorted(patterns)


def escaped(path: str) -> str:
    return re.sub(r"[\[\]*?\\]", r"\\\g<0>", path)
