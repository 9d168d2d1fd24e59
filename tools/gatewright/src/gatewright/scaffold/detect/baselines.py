"""The baselines that are there, and the commands that record the ones that `verify` will ask for."""

from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.gates import plan
from gatewright.gates.gas import subjects
from gatewright.gates.verdict import listing
from gatewright.scaffold.detect.findings import Findings

# By the gate's namespace: the file that its `update` writes in a package.
_RECORDED = {"contracts": "baselines/sizes.json", "coverage": "baselines/coverage.json"}


def detect(run: Run, findings: Findings) -> None:
    _gas(run, findings)
    for gate, file in _RECORDED.items():
        recorded = any(file in package.files for package in run.workspace.packages)
        if not (recorded or plan.for_stage(run, f"{gate}.check").skip):
            findings.commands.append((f"invoke {gate}.update", f"record what {gate}.check compares with"))


def _gas(run: Run, findings: Findings) -> None:
    kept = {package: _snapshots(package) for package in subjects.everywhere(run)}
    for package, names in kept.items():
        if names:
            findings.found(f"{package.name} has a gas baseline: {' and '.join(names)}.")
    if any(kept.values()):
        findings.commands.append(("invoke gas.check", "gas against your baseline"))
    if missing := [package.name for package, names in kept.items() if not names]:
        flags = "".join(f" --package {name}" for name in missing) if any(kept.values()) else ""
        findings.commands.append((f"invoke gas.update{flags}", f"record the gas baseline of {listing(missing)}"))


def _snapshots(package: Package) -> list[str]:
    named = any(file.startswith("snapshots/") and file.endswith(".json") for file in package.files)
    return [*([subjects.SNAPSHOT] if subjects.SNAPSHOT in package.files else []), *(["snapshots/"] if named else [])]
