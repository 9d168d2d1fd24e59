"""What a Foundry project needs before its tests run as they do today."""

import re

from gatewright.core.workspace import Package
from gatewright.engines.catalogue import catalogue
from gatewright.gates.gas.subjects import SNAPSHOT
from gatewright.gates.verdict import listing, plural
from gatewright.scaffold.detect.findings import Findings
from gatewright.scaffold.detect.habits import Habits, source
from gatewright.scaffold.toml_merge import Extend

_ISOLATED = r"""--isolate\b|\bFOUNDRY_ISOLATE\s*[:=]\s*["']?true"""


def detect(findings: Findings, habits: Habits) -> None:
    for package in findings.run.workspace.of_kind("forge"):
        _test_fail(findings, package)
        _isolation(findings, habits, package)
        _direct_endpoint(findings, package)
    _submodules(findings)


def _test_fail(findings: Findings, package: Package) -> None:
    contracts = {suite for suite, name in catalogue(findings.run, package).lines if name.startswith("testFail")}
    if contracts and "testFail*" not in package.settings.exclude_tests:
        findings.propose_for(package, exclude_tests=Extend(["testFail*"]))
        findings.tell(
            f"{package.name} has `testFail*` functions in {plural(len(contracts), 'contract')}. Foundry runs no test "
            "of such a contract, so `exclude-tests` leaves out those functions. Rewrite them with `vm.expectRevert`."
        )


def _isolation(findings: Findings, habits: Habits, package: Package) -> None:
    """The command that wrote the baseline decides, since isolation moves every figure."""
    if package.settings.isolate is not None or "isolate" in package.default_profile:
        return
    snapshots = list(habits.lines(r"\bforge\s+snapshot\b", package)) if SNAPSHOT in package.files else []
    calls = snapshots or habits.lines(r"\bforge\s+(test|snapshot)\b", package)
    lines = [*calls, *habits.lines("FOUNDRY_ISOLATE", package)]
    if isolated := next((line for line in lines if re.search(_ISOLATED, line.text)), None):
        findings.propose_for(package, isolate=True)
        findings.found(f"{package.name} runs its tests isolated in {isolated.file}, so it has `isolate = true`.")


def _direct_endpoint(findings: Findings, package: Package) -> None:
    if package.default_profile.get("eth_rpc_url"):
        findings.tell(
            f"{package.from_root('foundry.toml')} sets `eth_rpc_url`, which makes every test fork, and which the "
            "unit tier refuses. Move it to a profile of its own."
        )


def _submodules(findings: Findings) -> None:
    root = findings.run.root
    paths = re.findall(r"^\s*path\s*=\s*(.*\S)", source(root / ".gitmodules"), re.MULTILINE)
    if empty := [path for path in paths if (root / path).is_dir() and not any((root / path).iterdir())]:
        findings.tell(f"Not checked out: {listing(empty)}. Run `git submodule update --init --recursive`.")
