"""`docs.check`: links and anchors, the navigation, and catalogues that must be documented and tested."""

from gatewright.core.run import Run
from gatewright.gates import selection
from gatewright.gates.docs import inputs
from gatewright.gates.verdict import Skip, Verdict


def foresee(run: Run) -> Skip | None:
    settings = run.config.docs
    if not inputs.pages(run) and not settings.navigation and not any(c.required for c in settings.catalogues.values()):
        return Skip("The repository has no Markdown.", absent=True)
    if inputs.chosen(run) or not selection.of(run).narrowed:
        return None
    return selection.of(run).nothing("documentation", exists=True)


def check(run: Run, *, strict: bool = False) -> Verdict:
    from gatewright.gates.docs import gate

    return gate.check(run, strict=strict)
