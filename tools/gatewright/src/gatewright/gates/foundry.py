"""The pinned forge with the project's settings, for everyday work."""

from collections.abc import Sequence

from gatewright.core.errors import UsageError, suggest
from gatewright.core.run import Run
from gatewright.engines.forge import Forge
from gatewright.engines.tier_rules import TIERS
from gatewright.gates import jobs, lint, selection, static, tiers
from gatewright.gates.verdict import Verdict


def each_project(run: Run, command: str, *args: str) -> Verdict:
    results = {
        each: Forge(run, each).call(command, *args, *run.options.extra) for each in selection.of(run).whole("forge")
    }
    checks = [static.judged(package, f"forge {command}", result) for package, result in results.items()]
    return Verdict.of(checks, noun="Foundry project", output="\n".join(r.output for r in results.values() if r.ok))


def fmt(run: Run, *args: str) -> Verdict:
    for package in selection.of(run).whole("forge"):
        if lint.prettier_formats_solidity(run, package):
            raise UsageError(f"Prettier formats the Solidity of {package.name}.", "Run `invoke fmt`.")
    return each_project(run, "fmt", *args)


def test(run: Run, names: Sequence[str]) -> Verdict:
    for name in set(names) - set(TIERS):
        raise UsageError(f"There is no tier `{name}`.", suggest(name, TIERS))
    wanted = [tier for tier in TIERS if tier in (names or ("unit", "invariant"))]
    measured = [tiers.measure(run, tier, jobs.plan(run, tier, "forge")) for tier in wanted]
    checks = [check for each in measured for check in each.checks]
    return Verdict.of(
        checks, noun="test", fork=[use for each in measured for use in each.loan.usage()], complete=not names
    )
