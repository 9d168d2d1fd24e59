"""`audit.quality`: unfinished, unsafe and secret code."""

from functools import partial

from msgspec.structs import replace

from gatewright.core.run import Run
from gatewright.gates import selection
from gatewright.gates.audit import reach
from gatewright.gates.verdict import Skip, Verdict

_HOW_TO_ACCEPT = "To accept a finding, put the comment `gatewright-allow RULE: reason` above it."


def foresee(run: Run) -> Skip | None:
    files = run.workspace.files
    return None if reach.to_read(run, files) else selection.of(run).nothing("file to audit", exists=bool(files))


def check(run: Run, *, strict: bool = False) -> Verdict:
    from gatewright.core import workers
    from gatewright.gates.audit import findings, roles, rules

    settings, chosen = run.config.audit, reach.to_read(run, run.workspace.files)
    findings.require_known(settings.severity, rules.NAMES, "audit.severity")
    findings.require_known((e.rule for e in settings.exemptions), [*rules.NAMES, *settings.scope], "audit.exemptions")
    survey = findings.Survey.of(rules.RULES, run.workspace.files, chosen)
    with_roles = [(path, roles.role_of(run, path)) for path in chosen]
    survey.absorb(*workers.spread(partial(rules.examine, run.root, [*settings.scope]), with_roles, run.jobs))
    exemptions = [each for each in settings.exemptions if each.rule in rules.NAMES]
    verdict = findings.conclude(run, survey, findings.Policy(exemptions, settings.severity, strict))
    return replace(verdict, notes=[*verdict.notes, _HOW_TO_ACCEPT]) if any(c.bad for c in verdict.checks) else verdict
