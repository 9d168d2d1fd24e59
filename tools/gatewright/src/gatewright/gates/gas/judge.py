"""Decides each change of a package against the policy. Pure."""

from collections.abc import Iterator, Sequence

from gatewright.engines.report import Check
from gatewright.gates.gas.compare import Change
from gatewright.gates.gas.policy import Policy, exceeds

ACCEPT = "If that is meant, run `invoke gas.update`."
_GONE = {"vanished": "It is in the baseline, but no test measures it any more.", "now skipped": "Its test is skipped."}
_NEW = "It has no baseline and no budget, so it was compared with nothing. `invoke gas.update` records it."
_UNJUDGED = ("kept", "not gated", "skipped")


def checks(package: str, changes: Sequence[Change], policy: Policy | None) -> Iterator[Check]:
    """A check for each gated entry. With no policy they all pass, and only carry their figures."""
    for change in changes:
        if change.status not in _UNJUDGED:
            yield _check(package, change, policy)


def _check(package: str, change: Change, policy: Policy | None) -> Check:
    data: dict[str, object] = {"status": change.status, "before": change.before, "after": change.after}
    problems = []
    if policy and change.status in _GONE:
        problems.append(f"{_GONE[change.status]} {ACCEPT}")
    if policy and change.status == "higher" and (problem := _over_limit(change, policy.limit(package, change.entry))):
        data["status"] = "over limit"
        problems.append(problem)
    if policy and change.after is not None and (budget := policy.budgets.value(package, change.entry)) is not None:
        data["budget"] = budget
        if change.after > budget:
            data["status"] = "over budget"
            problems.append(f"{change.after:,} gas is {change.after - budget:,} over its budget of {budget:,}.")
    if policy and change.status == "new" and "budget" not in data:
        return Check(package, change.entry.id, "skipped", _NEW, data=data)
    return Check(package, change.entry.id, "failed" if problems else "passed", " ".join(problems), data=data)


def _over_limit(change: Change, limit: float) -> str | None:
    before, after = change.before or 0, change.after or 0
    if not exceeds(before, after, limit):
        return None
    return f"Gas rose from {before:,} to {after:,} ({percent(before, after)}); the limit is {limit:g}%. {ACCEPT}"


def rise(before: int | None, after: int | None) -> float:
    """In percent, for sorting and showing. Deciding takes exact numbers."""
    if before is None or after is None or before == after:
        return 0
    return (after - before) * 100 / before if before else float("inf")


def percent(before: int, after: int) -> str:
    return f"{rise(before, after):+.2f}%" if before or not after else "from 0"
