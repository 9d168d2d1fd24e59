"""Holds one step of the plan against the receipts: it ran whole or as a full set of shards, and ended as foreseen."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence

from gatewright.core import options
from gatewright.core.errors import GateFailed, UsageError
from gatewright.core.options import Shard
from gatewright.core.workspace import launcher
from gatewright.engines.report import Check, CheckOutcome
from gatewright.gates import selection
from gatewright.gates.ci import needs, parts
from gatewright.gates.evidence import admission, shards
from gatewright.gates.plan import SKIP_WHEN_NARROWED, Step
from gatewright.gates.receipts import Receipt
from gatewright.gates.verdict import listing

Receipts = Mapping[Shard | None, Receipt]


def of_step(step: Step, found: Sequence[Receipt], tree: admission.Checkout) -> Check:
    used: Receipts = {}
    try:
        admitted, refused = _sorted_out(step, found, tree)
        used = _full_set(admitted, refused)
        outcome, reason = _ruling(step, used, admitted)
    except (GateFailed, UsageError) as objection:
        outcome, reason = "failed", str(objection)
    counts = {key: sum(each.counts.get(key, 0) for each in used.values()) for key in ("passed", "failed", "skipped")}
    data = {"receipts": len(used), "counts": counts, "blocking": step.blocking}
    return Check("", parts.name(step), outcome, reason, data=data, rerun=_rerun(step) if outcome == "failed" else "")


def _sorted_out(
    step: Step, found: Sequence[Receipt], tree: admission.Checkout
) -> tuple[Receipts, dict[Shard | None, str]]:
    """The receipts that count, and why the others do not."""
    admitted: dict[Shard | None, Receipt] = {}
    refused = {}
    for receipt in (each for each in found if admission.is_about(each, step)):
        shard = options.parse({"shard": receipt.selection.get("shard")}).shard
        if objection := admission.objection(receipt, step, tree):
            refused[shard] = objection
        elif shard and step.stage.name == parts.MERGED:
            refused.setdefault(None, "covers only a shard, and the parts were not merged")
        elif (first := admitted.setdefault(shard, receipt)) is not receipt and _result(first) != _result(receipt):
            raise GateFailed(f"{_label(shard)} has two receipts that disagree.", "Delete the one that is out of date.")
    return admitted, refused


def _result(receipt: Receipt) -> object:
    return receipt.outcome, Counter((check.package, check.id, check.outcome) for check in receipt.checks)


def _full_set(admitted: Receipts, refused: Mapping[Shard | None, str]) -> Receipts:
    """The unsharded receipt, else one for each of N shards, for any N."""
    if None in admitted:
        return {None: admitted[None]}
    sets = [[Shard(number, of) for number in range(1, of + 1)] for of in sorted({s.of for s in admitted if s})]
    if not sets:
        shard = min(refused, key=bool, default=None)
        raise GateFailed(f"{_label(shard)} has a receipt that {refused[shard]}." if refused else "It has no receipt.")
    nearest = min(sets, key=lambda members: len({*members} - admitted.keys()))
    if lost := [shard for shard in nearest if shard not in admitted]:
        why = [f"That of {shard} {refused[shard]}." for shard in lost if shard in refused][:1]
        raise GateFailed(f"There is no receipt for shard {listing([*map(str, lost)])}.", *why)
    return {shard: admitted[shard] for shard in nearest}


def _ruling(step: Step, used: Receipts, admitted: Receipts) -> tuple[CheckOutcome, str]:
    """A failure on this tree counts even if another run of the same tests passed."""
    for shard, receipt in admitted.items():
        if receipt.outcome == "interrupted":
            raise GateFailed(f"{_label(shard)} was interrupted.")
    for shard, receipt in admitted.items():
        if receipt.outcome in ("failed", "error"):
            problem = (
                f"{_label(shard)} {'failed' if receipt.outcome == 'failed' else 'could not run'}: {receipt.reason}"
            )
            return ("failed", problem) if step.blocking else ("skipped", f"Advisory. {problem}")
    return _without_failure(step, used)


def _without_failure(step: Step, used: Receipts) -> tuple[CheckOutcome, str]:
    views = {shard: parts.narrowed(step, shard=shard) if shard else step for shard in used}
    skipped = {shard: receipt for shard, receipt in used.items() if receipt.outcome == "skipped"}
    for shard, receipt in skipped.items():
        if not _foresees(views[shard], receipt):
            raise GateFailed(f"{_label(shard)} was skipped, which the plan did not foresee: {receipt.reason}")
    lacking = next((shard for shard in skipped if needs.is_optional(views[shard])), None)
    if len(skipped) == len(used):
        receipt = skipped.get(lacking) or next(iter(skipped.values()))
        if not _foresees(step, receipt):
            raise GateFailed("Every shard was skipped, so nothing was checked.")
        return "skipped", step.skip.reason if step.skip and needs.is_idle(step) else receipt.reason or ""
    if lacking:
        raise GateFailed(f"{_label(lacking)} was skipped though others ran: {skipped[lacking].reason}")
    if None not in used:
        shards.require_cover(step, [(views[shard], receipt) for shard, receipt in used.items()])
    without_fork = [
        each for receipt in used.values() for each in receipt.not_run if each.id in ("fork", "the fork tier")
    ]
    return "passed", f"Without the fork tier. {without_fork[0].reason}" if without_fork else ""


def _foresees(step: Step, skipped: Receipt) -> bool:
    if needs.is_optional(step):
        return True
    if step.skip:
        return not (step.skip.absent and step.demanded)
    if step.stage.name == parts.MERGED:
        return admission.lacked_optional_fork(skipped, step)
    return step.stage.name in SKIP_WHEN_NARROWED and selection.of(step.run).narrowed


def _label(shard: Shard | None) -> str:
    return f"Shard {shard}" if shard else "It"


def _rerun(step: Step) -> str:
    given = step.run.options
    flags = {"--forge-profile": given.forge_profile, "--node": given.node, "--python": given.python}
    words = [word for flag, value in flags.items() if value for word in (flag, value)]
    command = [*launcher(step.run.root), "invoke", "verify", "--only", step.stage.name]
    return shlex.join([*command, *words, *(["--changed"] if given.changed else [])])
