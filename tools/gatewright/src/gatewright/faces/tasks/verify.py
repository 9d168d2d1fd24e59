from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gatewright.core.options import FLAGS
from gatewright.faces.tasks.define import command

if TYPE_CHECKING:
    from gatewright.core.run import Run

_PROFILE = "pr (the default), nightly, weekly, release, or one of your own."
_ONLY = "Only these stages, separated by commas. Repeatable."


@command("verify", FLAGS, profile=_PROFILE, only=_ONLY, bail="Stop at the first stage that blocks.")
def verify(run: Run, profile: str = "pr", only: Sequence[str] = (), bail: bool = False) -> int:
    """Run every stage of a profile, cheap ones first."""
    from gatewright.faces import main
    from gatewright.gates import execute, plan

    steps = plan.for_profile(run, profile, _names(only))
    complete = not (only or run.options.suite or run.options.tier or run.options.lane)
    done = execute.verify(run, steps, main.publish, bail=bail, complete=complete)
    main.publish(done)
    return done.verdict.exit_code


def _names(lists: Sequence[str]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",")]
