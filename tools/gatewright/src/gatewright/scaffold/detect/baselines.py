"""The baselines that are there, and the commands that record the ones that `verify` will ask for."""

from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.gates import jobs, plan
from gatewright.gates.contracts import sizes
from gatewright.gates.coverage import foresight
from gatewright.gates.gas import subjects
from gatewright.gates.verdict import listing
from gatewright.scaffold.detect.findings import Findings
from gatewright.scaffold.toml_merge import lookup


def detect(run: Run, findings: Findings) -> None:
    _gas(run, findings)
    present = {file for package in run.workspace.packages for file in package.files}
    if sizes.FILE not in present and not plan.for_stage(run, "contracts.check").skip:
        findings.commands.append(("invoke contracts.update", "record the contracts' sizes"))
    if foresight.BASELINE not in present and any(jobs.packages_with(run, "unit")):
        findings.commands.append(("invoke coverage.update", "set coverage floors; that gate is skipped until then"))


def _gas(run: Run, findings: Findings) -> None:
    kept = {package: _snapshots(package) for package in subjects.everywhere(run)}
    for package, names in kept.items():
        if names:
            findings.found(f"{package.name} has a gas baseline: {' and '.join(names)}.")
    if kept and _is_unset(run, "tests") and all(names == ["snapshots/"] for names in kept.values()):
        findings.propose("gas", tests=False)
        findings.found("Only named gas snapshots are kept, so `gas.tests = false` gates those alone.")
    if any(kept.values()):
        findings.commands.append(("invoke gas.check", "gas against your baseline"))
    if missing := [package.name for package, names in kept.items() if not names]:
        flags = "".join(f" --package {name}" for name in missing) if any(kept.values()) else ""
        findings.commands.append((f"invoke gas.update{flags}", f"record the gas baseline of {listing(missing)}"))


def _snapshots(package: Package) -> list[str]:
    named = any(file.startswith("snapshots/") and file.endswith(".json") for file in package.files)
    return [*([subjects.SNAPSHOT] if subjects.SNAPSHOT in package.files else []), *(["snapshots/"] if named else [])]


def _is_unset(run: Run, key: str) -> bool:
    return lookup(run.workspace.owner_of("").pyproject, "tool", "gatewright", "gas", key) is None
