"""The package gate: what is shipped works in every consumer."""

from collections.abc import Sequence

from gatewright.core.run import Run
from gatewright.gates import selection
from gatewright.gates.package import publishable
from gatewright.gates.verdict import Skip, Verdict


def foresee(run: Run) -> Skip | None:
    if publishable.selected(run):
        return None
    exists = any(not source.private for source in publishable.sources(run))
    return selection.of(run).nothing("publishable package", exists=exists)


def check(
    run: Run,
    *,
    artifacts: Sequence[str] = (),
    published: Sequence[str] = (),
    probes: Sequence[str] = (),
    entries: Sequence[str] = (),
    strict: bool = False,
    esm_only: bool = False,
) -> Verdict:
    """Gate the selected packages; or, if any are given, only `artifacts` and `published` releases."""
    from gatewright.gates.package import gate

    return gate.check(run, gate.Request(artifacts, published, probes, entries, strict, esm_only))
