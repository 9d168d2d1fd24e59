"""`audit.scope`: the names, shapes and imports that the project forbids, by path."""

from functools import partial

from gatewright.core.config.audit import ScopeRule
from gatewright.core.files import matcher
from gatewright.core.run import Run
from gatewright.gates import selection
from gatewright.gates.audit import reach
from gatewright.gates.verdict import Skip, Verdict


def foresee(run: Run) -> Skip | None:
    rules = run.config.audit.scope
    if not rules:
        return Skip("No rule is set under [tool.gatewright.audit.scope].", absent=True)
    covered = _covered(run)
    if any(rules[name].required and not files for name, files in covered.items()):
        return None
    files = sorted(set().union(*covered.values()))
    if reach.to_read(run, files):
        return None
    return selection.of(run).nothing("code under a scope rule", exists=bool(files))


def check(run: Run, *, strict: bool = False) -> Verdict:
    from gatewright.core import workers
    from gatewright.gates.audit import findings, forbidden
    from gatewright.gates.audit.source import is_code

    settings, covered = run.config.audit, _covered(run)
    rules = [forbidden.Forbidden(run.root, name, rule) for name, rule in settings.scope.items()]
    code = list(filter(is_code, run.workspace.files))
    survey = findings.Survey.of(settings.scope, code, chosen := reach.to_read(run, code))
    files = [
        forbidden.File(
            path, run.workspace.owner_of(path).folder, [rule for rule in rules if path in covered[rule.name]]
        )
        for path in chosen
    ]
    survey.absorb(*workers.spread(partial(forbidden.examine, run.root, [*settings.scope]), files, run.jobs))
    survey.findings += [rule.matches_nothing() for rule in rules if rule.required and not covered[rule.name]]
    exemptions = [each for each in settings.exemptions if each.rule in settings.scope]
    return findings.conclude(run, survey, findings.Policy(exemptions, strict=strict))


def _covered(run: Run) -> dict[str, set[str]]:
    """The code that each rule has something to say about."""
    from gatewright.gates.audit.source import is_code, language_of

    def files_of(rule: ScopeRule) -> set[str]:
        code = filter(matcher(rule.paths), filter(is_code, run.workspace.files))
        return {file for file in code if rule.names or rule.imports or getattr(rule.shapes, language_of(file))}

    return run.once("scope files", lambda: {name: files_of(rule) for name, rule in run.config.audit.scope.items()})
