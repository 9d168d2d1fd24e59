"""What a step needs of its machine, told from the repository alone.

The job that plans, the one that runs and the one that checks the evidence differ in their secrets and caches.
They agree because nothing here looks at either.
"""

from gatewright.core.run import Run
from gatewright.engines.fork import endpoints
from gatewright.gates import jobs, selection
from gatewright.gates.differential import subjects
from gatewright.gates.plan import Step


def forks(step: Step) -> bool:
    """Whether it can read a forked chain."""
    config, name = step.run.config, step.stage.name
    if name in config.suites:
        return bool(config.fork) and config.suites[name].chain == "fork"
    if name == "differential.run":
        return bool(config.differential.fork)
    if checks_facts(step):
        return bool(config.fork)
    measures = {
        "fork": True,
        "gas.check": config.gas.fork,
        "coverage.check": "fork" in config.coverage.tiers,
        "mutation.run": "fork" in config.mutation.tiers,
        **{own: "fork" in evidence.tiers for own, evidence in config.evidence.items()},
    }
    return bool(config.fork and measures.get(name) and any(jobs.packages_with(step.run, "fork")))


def checks_facts(step: Step) -> bool:
    gate = step.run.config.gates.get(step.stage.name)
    return bool(gate and gate.function == "gatewright.gates.facts:check")


def has_optional_fork(step: Step) -> bool:
    """Whether its fork tests are left out on a machine that has neither an endpoint nor a cache."""
    return forks(step) and not any(chain.required for chain in step.run.config.fork.values())


def is_optional(step: Step) -> bool:
    """Whether it has work to do, which the configuration lets a machine skip."""
    if suite := step.run.config.suites.get(step.stage.name):
        has_needs = bool(suite.needs_commands or suite.needs_env)
        return has_needs and not suite.required and selection.of(step.run).in_shard(step.stage.name)
    if checks_facts(step):  # the docs may have facts of the optional chains alone
        return not all(chain.required for chain in step.run.config.fork.values())
    if step.stage.name == "differential.run":
        return has_optional_fork(step) and bool(subjects.chosen(step.run))
    return step.stage.name == "fork" and has_optional_fork(step) and bool(jobs.plan(step.run, "fork"))


def is_idle(step: Step) -> bool:
    """Whether it has nothing to do on any machine."""
    return bool(step.skip) and not is_optional(step)


def variables(step: Step) -> list[str]:
    """The names, or patterns of names, whose values the configuration lets it have."""
    run = step.run
    if is_idle(step):
        return []
    suite = run.config.suites.get(step.stage.name)
    passed = [*run.config.pass_env, *run.settings.pass_env, *(suite.needs_env if suite else ())]
    if checks_facts(step):
        passed += [name for second in run.config.facts.confirm.values() for name in second.url_env]
    return [*(endpoint_variables(run) if forks(step) else ()), *passed]


def endpoint_variables(run: Run) -> list[str]:
    remote = (name for name, chain in run.config.fork.items() if not chain.origin)
    return [variable for name in remote for variable in endpoints.needed(run, name)]
