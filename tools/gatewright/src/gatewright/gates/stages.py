"""Every stage there is, cheap ones first. A stage's code is named, not imported, so planning stays quick."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from gatewright.core.config import Config
from gatewright.core.config.section import Lane, Tier
from gatewright.core.errors import UsageError, suggest
from gatewright.core.run import Run
from gatewright.engines.tier_rules import lane_of
from gatewright.gates.verdict import Skip, Verdict

Gate = Callable[[Run], Verdict]

EFFECTS: dict[Tier, str] = {
    "unit": "none",
    "invariant": "none",
    "integration": "local chain",
    "fork": "reads an endpoint",
    "e2e": "local chain, real processes",
    "live": "writes to a real network",
}


class Stage(NamedTuple):
    """`gate` and `foresight` are `module:function`; `command` runs the stage alone."""

    name: str
    purpose: str = ""
    gate: str = ""
    foresight: str = ""
    command: str = ""
    effects: str = "none"
    needs: str = ""
    tier: Tier | None = None
    lane: Lane = "hermetic"

    def foresee(self, run: Run) -> Skip | None:
        skip: Skip | None = resolve_name(self.foresight)(run) if self.foresight else None
        return skip

    def check(self, run: Run) -> Verdict:
        verdict: Verdict = resolve_name(self.gate)(run)
        return verdict


def _stage(command: str, module: str, purpose: str, needs: str = "", effects: str = "none") -> Stage:
    where = f"gatewright.gates.{module}"
    return Stage(command.split()[-1], purpose, f"{where}:check", f"{where}:foresee", command, effects, needs)


def _tier(tier: Tier, purpose: str, needs: str = "") -> Stage:
    return _stage(f"nox -s {tier}", "tiers", purpose, needs, EFFECTS[tier])._replace(tier=tier, lane=lane_of(tier))


_BUILT_IN = (
    _stage("invoke docs.check", "docs", "links, navigation and catalogues"),
    _stage("invoke audit.quality", "audit.quality", "unfinished, unsafe or secret code"),
    _stage("invoke audit.scope", "audit.scope", "the project's forbidden names and imports"),
    _stage("nox -s lint", "lint", "linters and format checks"),
    _stage("nox -s typecheck", "typecheck", "solc, tsc and mypy"),
    _stage("invoke suites.check", "ownership", "every test file has one owner"),
    _tier("unit", "chain-free tests"),
    _stage("invoke gas.check", "gas", "gas against the baseline", "forge"),
    _stage("invoke contracts.check", "contracts", "size, storage layout and bindings", "forge"),
    _stage("invoke mutation.check", "mutation", "the mutant register is current"),
    _tier("invariant", "stateful fuzzing", "forge"),
    _tier("integration", "tests on a local chain", "anvil"),
    _tier("fork", "tests on forked chains", "anvil; an endpoint or a warm cache"),
    _stage("invoke coverage.check", "coverage", "coverage against its floors", "what its tiers need", "local chain"),
    _stage("invoke package.gate", "package", "packed artifacts in real consumers", "registries", "reads registries"),
    _tier("e2e", "the built packages as real processes", "anvil"),
    _stage("invoke differential.run", "differential", "SDK previews against the chain", "anvil", "local chain"),
    _stage("invoke mutation.run", "mutation.run", "tests notice planted faults"),
    _stage("nox -s matrix", "matrix", "the chain-free checks on one runtime"),
    _tier("live", "tests on a real network", "GATEWRIGHT_LIVE, an endpoint and keys"),
)


def known(config: Config) -> dict[str, Stage]:
    """The built-in stages, then the project's own."""
    stages = {stage.name: stage for stage in _BUILT_IN}
    if config.differential.fork:
        stages["differential.run"] = stages["differential.run"]._replace(effects=EFFECTS["fork"], lane=lane_of("fork"))
    for stage in _own(config):
        if stage.name in stages or stage.name == "verify":
            raise UsageError(f"pyproject.toml: two stages are named `{stage.name}`.", "Rename your own.")
        stages[stage.name] = stage
    for name in config.stages:
        named(stages, name, "[tool.gatewright.stages]")
    return stages


def named(stages: dict[str, Stage], name: str, asked_by: str) -> Stage:
    if name not in stages:
        raise UsageError(f"{asked_by} names `{name}`, which is no stage.", suggest(name, stages))
    return stages[name]


def _own(config: Config) -> list[Stage]:
    def own(name: str, module: str, purpose: str) -> Stage:
        return _stage(name, module, purpose)._replace(command=f"invoke suites.run --suite {name}")

    suites = [
        own(name, "suites", suite.purpose)._replace(
            effects=EFFECTS[suite.tier],
            needs=", ".join([*suite.needs_commands, *suite.needs_env]),
            tier=suite.tier,
            lane=suite.lane or lane_of("fork" if suite.chain == "fork" else suite.tier),
        )
        for name, suite in config.suites.items()
    ]
    return [
        *(own(name, "required", each.purpose or "required tests") for name, each in config.evidence.items()),
        *(own(name, "own_gate", each.purpose) for name, each in config.gates.items()),
        *suites,
    ]
