from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gatewright.faces.tasks.define import command

if TYPE_CHECKING:
    from gatewright.core.run import Run


@command(
    "evidence.check",
    ("base", "receipt", "quiet"),
    profile="The plan to hold the receipts against. Default: pr. `release` implies --clean.",
    ci="Also demand what the workflows add to the profile, such as the runtime matrix.",
    clean="Accept only receipts from a tree with nothing uncommitted.",
    commit="The commit or tag being released, which has to be checked out. Implies --clean.",
    receipts="Look here and below, in place of .gatewright/receipts. Repeatable.",
    job="NAME=RESULT of a CI job, which has to be `success`. Repeatable.",
)
def check(
    run: Run,
    profile: str = "pr",
    ci: bool = False,
    clean: bool = False,
    commit: str | None = None,
    receipts: Sequence[str] = (),
    job: Sequence[str] = (),
) -> int:
    """Fail unless every planned stage and shard has a good receipt for this tree. Runs no test."""
    from gatewright.faces import main
    from gatewright.gates import evidence

    request = evidence.Request(profile, ci, clean, commit, receipts, job)
    return main.one_stage(run, "evidence.check", lambda staged: evidence.check(staged, request))
