"""The packages and their tiers, and the tests that no tier can run."""

import re
from collections import Counter
from collections.abc import Iterator

from gatewright.core.run import Run
from gatewright.core.toolchain import node_manager, node_workspace
from gatewright.core.workspace import SCRIPTS, Package
from gatewright.engines.catalogue import catalogue
from gatewright.engines.tier_rules import TIERS
from gatewright.gates import jobs
from gatewright.gates.verdict import listing
from gatewright.scaffold.detect.findings import Findings
from gatewright.scaffold.detect.tiers import cover
from gatewright.scaffold.toml_merge import Extend, lookup

_KINDS = {"forge": "Foundry", "node": "Node", "python": "Python"}


def detect_other_runners(findings: Findings) -> None:
    """A `*.test.ts` is taken for vitest's, and fails the unit tier in a package that has no vitest."""
    for package in findings.run.workspace.of_kind("node"):
        known = catalogue(findings.run, package)
        files = [] if _has_vitest(findings.run, package) else [file.path for file in known.of("vitest")]
        script = str(lookup(package.package_json, "scripts", "test") or "")
        if (files or jobs.uncollected(findings.run, package)) and jobs.OTHER_RUNNERS.search(script):
            _as_suite(findings, package, files)
        elif files:
            others = {file.path for file in known.files} - {*files}
            findings.propose_for(package, exclude_paths=Extend(cover(files, others)))
            findings.tell(f"{package.name} has no vitest to run {listing(files)}: `exclude-paths` leaves that out.")


def detect_examples(findings: Findings) -> None:
    """Whether they should be gated is the user's choice, so they are only named."""
    code = [file for file in findings.run.workspace.files if file.endswith((".sol", ".py", *SCRIPTS))]
    for folder in ("example/", "examples/"):
        if any(file.startswith(folder) for file in code):
            findings.tell(
                f'The code in {folder} is gated like the rest. To leave it out, add "/{folder}" to `ignore` in '
                "[tool.gatewright]."
            )


def describe(run: Run, findings: Findings) -> Iterator[str]:
    for package in run.workspace.packages:
        known = catalogue(run, package)
        counts = Counter(tier for file in known.files for tier in file.tiers)
        tiers = ", ".join(f"{counts[tier]} {tier}" for tier in TIERS if counts[tier])
        has_python = package.folder or known.of("pytest") or lookup(package.pyproject, "build-system")
        if kinds := [_KINDS[kind] for kind in sorted(package.kinds) if kind != "python" or has_python]:
            yield f"{package.name} ({package.folder or '.'}): {', '.join(kinds)}; test files: {tiers or 'none'}."
        if reason := jobs.uncollected(run, package):
            findings.tell(f"{package.name}: {reason}")
        elif known.orphans:
            findings.tell(
                f"{package.name}: no tier collects {listing(known.orphans)}. `invoke suites.check` says more."
            )
    if any(jobs.packages_with(run, "unit")):
        findings.commands.insert(0, ("nox -s unit", "your chain-free tests"))


def _has_vitest(run: Run, package: Package) -> bool:
    workspace = node_workspace.of(run, package)
    script = str(lookup(package.package_json, "scripts", "test") or "")
    if "vitest" in script:
        return True
    installed = any("vitest" in workspace.dependencies(folder) for folder in workspace.members)
    return installed and not jobs.OTHER_RUNNERS.search(script)


def _as_suite(findings: Findings, package: Package, files: list[str]) -> None:
    name = re.sub(r"[^A-Za-z0-9._]+", "-", package.name).strip("-._")
    name = f"{name or 'node'}-tests"
    manager = node_manager.wanted(node_workspace.of(findings.run, package)).name
    workspace = findings.run.workspace
    others = {each.from_root(file.path) for each in workspace.packages for file in catalogue(findings.run, each).files}
    ours = set(map(package.from_root, files))
    paths = {"paths": cover(ours, others - ours | {package.from_root("package.json")})} if files else {}
    command = [manager, "run", "test"]
    findings.propose("suites", name, command=command, cwd=package.folder or ".", exit_code_only=True, **paths)
    findings.tell(
        f"{package.name}'s test script is not vitest, so `verify` runs it as the suite `{name}`, which checks "
        "only its exit code. Give the suite a JUnit report to see each test."
    )
