"""A plan, for a person or for a script."""

from typing import Any

from gatewright.core import files
from gatewright.faces.render import terminal
from gatewright.gates.verdict import Table, listing, plural


def as_json(plan: dict[str, Any]) -> None:
    print(files.pretty_json(plan), end="")


def as_text(plan: dict[str, Any], *, explain: bool) -> None:
    selection = plan["selection"]
    terminal.say(
        f"Profile {plan['profile']}, seed {plan['seed']}, {plural(len(plan['packages']), 'package')} selected."
    )
    if selection.get("changed"):
        base = selection["base"]
        terminal.say(f"Changes since {base['ref']} ({base['commit'][:12]})." if base else "No base: everything runs.")
    columns = ("stage", "action", "side effects", "needs", "what")
    terminal.table(Table("", columns, [_row(stage) for stage in plan["stages"]]), most=None)
    if explain:
        terminal.say("\n".join(_explanation(plan)))


def _row(stage: dict[str, Any]) -> list[str]:
    action = stage["action"] + (" or skip" if stage["may_skip"] else "") + ("" if stage["blocking"] else " (advisory)")
    if stage["reason"]:
        return [stage["name"], action, "", "", stage["reason"]]
    packages = listing(list(dict.fromkeys(job["package"] for job in stage["jobs"])))
    what = ": ".join(filter(None, [stage["purpose"], packages]))
    return [stage["name"], action, stage["effects"], stage["needs"], what]


def _explanation(plan: dict[str, Any]) -> list[str]:
    lines = [f"{package['name']}: {package['why']}" for package in plan["packages"]]
    lines += terminal.not_run_lines(plan["not_selected"])
    lines += [f"{stage['name']}: {stage['may_skip']}" for stage in plan["stages"] if stage["may_skip"]]
    for stage in plan["stages"]:
        for job in stage["jobs"]:
            lines += [f"{stage['name']}, {job['package']} ({job['runner']}):", *(f"  {file}" for file in job["files"])]
    return lines
