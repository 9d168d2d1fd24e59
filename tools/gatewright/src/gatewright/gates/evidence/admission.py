"""Whether a receipt is evidence for a step at all, whatever its outcome."""

from typing import NamedTuple

import gatewright
from gatewright.core import git
from gatewright.engines import forge
from gatewright.gates import selection
from gatewright.gates.ci import needs
from gatewright.gates.evidence import staleness
from gatewright.gates.plan import Step
from gatewright.gates.receipts import Receipt

_STALE = "is stale: files have changed since"


class Checkout(NamedTuple):
    """With `fresh_clones`, nobody has edited anything: a stray file is one that a job made."""

    state: git.State
    clean: bool = False
    fresh_clones: bool = False


def is_about(receipt: Receipt, step: Step) -> bool:
    options, chosen = step.run.options, receipt.selection
    return (receipt.stage, chosen.get("node"), chosen.get("python")) == (step.stage.name, options.node, options.python)


def objection(receipt: Receipt, step: Step, tree: Checkout) -> str | None:
    """What follows "Its receipt"."""
    if (reason := elsewhere(receipt, tree)) == _STALE and (file := staleness.changed_file(step.run, receipt)):
        return f"is stale: {file} has changed since"
    return reason or _filtered(receipt, step) or _other_forge_profile(receipt, step)


def elsewhere(receipt: Receipt, tree: Checkout) -> str | None:
    made, now = receipt.git, tree.state
    if made.commit != now.commit:
        return f"is for another commit, {(made.commit or 'none')[:10]}"
    if tree.clean and made.dirty:
        return "is from a tree with uncommitted changes"
    if made.index_tree != now.index_tree or (made != now and not tree.fresh_clones):
        return _STALE
    if (version := receipt.tools.get("gatewright")) != gatewright.__version__:
        return f"was written by Gatewright {version}"
    return None


def lacked_optional_fork(receipt: Receipt, step: Step) -> bool:
    """Coverage and the facts say so, and judge the rest. The facts fail without an endpoint that is required."""
    if needs.checks_facts(step):
        return bool(receipt.not_run)
    return bool(receipt.details.get("no_fork")) and needs.has_optional_fork(step)


def _filtered(receipt: Receipt, step: Step) -> str | None:
    planned = {**selection.recorded(step.run), **selection.base_used(step.run)}
    given = {flag: value for flag, value in receipt.selection.items() if flag != "shard"}
    if step.run.options.changed and not given and receipt.complete:
        return None  # everything ran, and so did what changed
    if flags := sorted(flag for flag in given.keys() - {"base"} if given[flag] != planned.get(flag)):
        return f"is of a run filtered by {', '.join('runner arguments' if f == 'extra' else f'--{f}' for f in flags)}"
    if (given.get("base") or {}).get("commit") != (planned.get("base") or {}).get("commit"):
        return "is of the changes since another base"
    # A shard or a leg is never `complete`, so the gate's own word counts there.
    whole = receipt.gate_complete if receipt.selection else receipt.complete
    if receipt.outcome == "passed" and not (whole or lacked_optional_fork(receipt, step)):
        return "is of an incomplete run"
    return None


def _other_forge_profile(receipt: Receipt, step: Step) -> str | None:
    """Or a quick run could stand in for the nightly's deep one."""
    runners = receipt.details.get("runners", {})
    for package in step.run.workspace.of_kind("forge"):
        wanted = forge.profile_of(step.run, package)
        if (used := runners.get(f"{package.name}:forge", {}).get("profile", wanted)) != wanted:
            return f"is of the forge profile `{used}`, and the plan has `{wanted}`"
    return None
