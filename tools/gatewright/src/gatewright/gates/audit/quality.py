"""`audit.quality`: unfinished, unsafe and secret code."""

from gatewright.core.run import Run
from gatewright.gates import selection
from gatewright.gates.audit import reach
from gatewright.gates.verdict import Skip, Verdict


def foresee(run: Run) -> Skip | None:
    files = run.workspace.files
    return None if reach.to_read(run, files) else selection.of(run).nothing("file to audit", exists=bool(files))


def check(run: Run, *, strict: bool = False) -> Verdict:
    from gatewright.gates.audit import allowances, findings, roles, rules

    settings, chosen = run.config.audit, reach.to_read(run, run.workspace.files)
    findings.require_known(settings.severity, rules.NAMES, "audit.severity")
    findings.require_known((e.rule for e in settings.exemptions), [*rules.NAMES, *settings.scope], "audit.exemptions")
    survey = findings.Survey.of(rules.RULES, run.workspace.files, chosen)
    for path in chosen:
        if source := survey.open(run, path, roles.role_of(run, path)):
            rules.apply(survey, source)
            allowances.collect(survey, source, rules.NAMES, settings.scope)
    exemptions = [each for each in settings.exemptions if each.rule in rules.NAMES]
    return findings.conclude(run, survey, findings.Policy(exemptions, settings.severity, strict))
