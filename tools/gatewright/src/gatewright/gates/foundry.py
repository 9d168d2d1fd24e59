"""The pinned forge with the project's settings, for everyday work."""

from collections.abc import Sequence

from gatewright.core.errors import UsageError, suggest
from gatewright.core.run import Run
from gatewright.engines.forge import Forge
from gatewright.engines.tier_rules import TIERS
from gatewright.gates import jobs, selection, static, tiers
from gatewright.gates.verdict import Skip, Verdict

_PROJECT = "Foundry project"


def foresee(run: Run) -> Skip | None:
    chosen = selection.of(run)
    return None if chosen.whole("forge") else chosen.nothing(_PROJECT, exists=bool(run.workspace.of_kind("forge")))


def foresee_tests(run: Run) -> Skip | None:
    """Its shards split the files of a project, so any of them may have work."""
    return None if any("forge" in each.kinds for each in selection.of(run).packages) else foresee(run)


def build(run: Run) -> Verdict:
    results = {each: Forge(run, each).call("build", *run.options.extra) for each in selection.of(run).whole("forge")}
    checks = [static.judged(package, "forge build", result) for package, result in results.items()]
    return Verdict.of(checks, noun=_PROJECT, output="\n".join(r.output for r in results.values() if r.ok))


def test(run: Run, names: Sequence[str]) -> Verdict:
    for name in set(names) - set(TIERS):
        raise UsageError(f"There is no tier `{name}`.", suggest(name, TIERS))
    wanted = [tier for tier in TIERS if tier in (names or ("unit", "invariant"))]
    measured = [tiers.measure(run, tier, jobs.plan(run, tier, "forge")) for tier in wanted]
    checks = [check for each in measured for check in each.checks]
    return Verdict.of(
        checks, noun="test", fork=[use for each in measured for use in each.loan.usage()], complete=not names
    )
