"""Runs any command as a suite, and reads its JUnit report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, ParseError, fromstring

from gatewright.core import environment, files, process
from gatewright.core.config.suites import Suite
from gatewright.core.errors import CouldNotRun
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines import services
from gatewright.engines.loan import Loan
from gatewright.engines.report import Check, CheckOutcome
from gatewright.engines.runners.job import no_report, unexplained_exit

if TYPE_CHECKING:
    from gatewright.engines.fork.session import Session

_FAULTS = ("failure", "error", "flakyFailure", "flakyError")
# Some reporters give a test's outcome in one of these attributes, and in no element.
_STATES = ("status", "result")
_FAILED, _SKIPPED = {"fail", "failed", "failure", "error"}, {"notrun", "skip", "skipped", "disabled", "suppressed"}


def run_suite(run: Run, suite: Suite, package: Package, loan: Loan) -> list[Check]:
    cwd, report = run.root / suite.cwd, run.scratch("suite") / "junit.xml"
    earlier = _reports(cwd, suite.junit)
    with ExitStack() as stack:
        env = {**environment_of(run, package), **loan.env, "GATEWRIGHT_TIER": suite.tier}
        if loan.fork and "forge" in package.kinds and run.lane != "live":
            env.update(_forking(run, package, loan.fork))
        if loan.pool:
            env.update(stack.enter_context(loan.pool.lease()).env)
        running = stack.enter_context(services.started(suite.services, env, cwd))
        values = {"{junit}": str(report), "{seed}": str(run.seed), "{rpc_url}": env.get("ETH_RPC_URL", "")}
        argv = [*(_filled(word, values) for word in suite.command), *run.options.extra]
        result = process.run(argv, env={**env, **running.env}, cwd=cwd, timeout=run.settings.timeout)
        running.require_alive()
    if suite.exit_code_only:
        ended_well = Check(package.name, "exit code", "passed")
        return unexplained_exit(package, suite.command[0], result, []) or [ended_well]
    # A report that this run did not write is no report.
    fresh = [path for path, stamp in _reports(cwd, suite.junit).items() if earlier.get(path) != stamp]
    checks = list(_read(package, [*fresh, *filter(Path.exists, [report])], result))
    return [*checks, *unexplained_exit(package, suite.command[0], result, checks)]


def environment_of(run: Run, package: Package) -> dict[str, str]:
    """The lane's environment, with the pinned tools of the package that the suite starts in."""
    from gatewright.core.toolchain import foundry, node, python

    env = {**environment.blanked(run, package.path), **environment.for_tests(run, package.path)}
    if "forge" in package.kinds:
        from gatewright.engines.forge import Forge

        env = node.path_with({**env, **Forge(run, package).env}, foundry.tool(run, "forge"))
    if "node" in package.kinds:
        env = node.environment(run, package).env(env)
    return python.nearest_environment(run, package).env(env)


def _forking(run: Run, package: Package, fork: Session) -> dict[str, str]:
    """Or forge would refuse the project's aliases, and keep what it reads in a cache of its own."""
    from gatewright.engines.forge import Forge

    return fork.foundry_env(Forge(run, package).config.get("rpc_endpoints") or {})


def _filled(word: str, values: Mapping[str, str]) -> str:
    for placeholder, value in values.items():
        word = word.replace(placeholder, value)
    return word


def _reports(cwd: Path, pattern: str | None) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in sorted(cwd.glob(pattern))} if pattern else {}


def _read(package: Package, paths: list[Path], result: process.Result) -> Iterator[Check]:
    if not paths or result.timed_out:
        raise no_report("The command", result)
    for path in paths:
        yield from parse_junit(files.read_text(path).strip(), package, path.name)


def parse_junit(text: str, package: Package, source: str) -> list[Check]:
    """junitparser would recompute the header's counts, and so hide a report that contradicts itself."""
    try:
        root = fromstring(text)
    except ParseError as error:
        raise CouldNotRun(f"{source} is not JUnit XML: {error}.", "Check the command's reporter.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]  # without any namespace
    checks, suites = [_check(package, case) for case in root.iter("testcase")], [root, *root.iter("testsuite")]
    if faults := [fault for suite in dict.fromkeys(suites) if suite.tag != "testcase" for fault in _faults(suite)]:
        checks.append(Check(package.name, source, "failed", "A suite failed outside its tests.", output=_said(faults)))
    counts = (suite.get(kind, "0") for suite in suites for kind in ("failures", "errors"))
    if any(count.strip("0 ") for count in counts) and not any(check.bad for check in checks):
        checks.append(Check(package.name, source, "failed", "The report counts failures that it does not list."))
    return checks


def _check(package: Package, case: Element) -> Check:
    faults, states = _faults(case), {case.get(name, "").lower() for name in _STATES}
    skipped = case.find("skipped") is not None or states & _SKIPPED
    outcome: CheckOutcome = "failed" if faults or states & _FAILED else "skipped" if skipped else "passed"
    name = " > ".join(filter(None, map(case.get, ("classname", "name"))))
    return Check(package.name, name, outcome, output=_said(faults))


def _faults(parent: Element) -> list[Element]:
    return [each for each in parent if each.tag in _FAULTS]


def _said(faults: list[Element]) -> str:
    return "\n".join(text for each in faults for text in (each.get("message"), each.text) if text)
