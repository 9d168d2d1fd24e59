from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gatewright.core.options import FLAGS
from gatewright.faces.tasks.define import PROFILE, command

if TYPE_CHECKING:
    from gatewright.core.run import Run

_ONLY = "Only these stages, separated by commas. Repeatable."


@command("verify", FLAGS, profile=PROFILE, only=_ONLY, bail="Stop at the first stage that blocks.")
def verify(run: Run, profile: str = "pr", only: Sequence[str] = (), bail: bool = False) -> int:
    """Run every stage of a profile, cheap ones first."""
    from gatewright.faces import main
    from gatewright.gates import plan

    steps = plan.for_profile(run, profile, _names(only))
    complete = not (only or run.options.suite or run.options.tier or run.options.lane)
    return main.several_stages(run, "verify", steps, bail=bail, complete=complete)


@command("plan", FLAGS, profile=PROFILE, only=_ONLY, json="Print JSON.", explain="Say why each package is selected.")
def plan(run: Run, profile: str = "pr", only: Sequence[str] = (), json: bool = False, explain: bool = False) -> None:
    """Show what `verify` would run, and why. Loads no test."""
    from gatewright.faces.render import plan as render
    from gatewright.gates import plan

    described = plan.describe(run, profile, plan.for_profile(run, profile, _names(only)))
    render.as_json(described) if json else render.as_text(described, explain=explain)


@command("watch", ("package", "path", "owner", "area", "seed", "jobs", "forge_profile", "quiet"))
def watch(run: Run) -> None:
    """Rerun the unit tests that each save affects."""
    from gatewright.faces.watch import watch

    watch(run)


def _names(lists: Sequence[str]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",")]
