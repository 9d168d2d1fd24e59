"""Runs the three parts of `docs.check` on the chosen files."""

from collections.abc import Collection, Sequence

from gatewright.core.run import Run
from gatewright.gates.audit import findings
from gatewright.gates.audit.findings import Survey
from gatewright.gates.docs import catalogues, inputs, navigation
from gatewright.gates.docs.links import Links
from gatewright.gates.docs.site import Site
from gatewright.gates.verdict import Verdict, plural

RULES = ("broken-link", "broken-anchor", "missing-page", "unlisted-page", "undocumented", "untested")


def check(run: Run, *, strict: bool) -> Verdict:
    settings, pages, chosen = run.config.docs, inputs.pages(run), set(inputs.chosen(run))
    findings.require_known(settings.severity, RULES, "docs.severity")
    findings.require_known((e.rule for e in settings.exemptions), [*RULES, findings.UNREADABLE], "docs.exemptions")
    survey = Survey.of(RULES, inputs.everything(run), chosen)
    site = Site(run, survey)
    site.read(ours := [page for page in pages if page in chosen])
    navigations = navigation.find(site)
    for each in navigations:
        _check_navigation(site, survey, each, pages, chosen)
    _check_links(site, survey, Links(site, navigations), ours)
    for name, catalogue in settings.catalogues.items():
        catalogues.check(site, survey, name, catalogue, chosen)
    return findings.conclude(run, survey, findings.Policy(settings.exemptions, settings.severity, strict))


def _check_navigation(
    site: Site, survey: Survey, listing: navigation.Navigation, pages: Sequence[str], chosen: Collection[str]
) -> None:
    """A navigation is checked whole if it, or any of its pages, is chosen."""
    own = listing.pages(pages)
    if listing.entries is not None and any(file in chosen for file in (listing.source.path, *own)):
        survey.findings += navigation.check(site, listing, pages)
        survey.applied.update({"missing-page": 1, "unlisted-page": len(own)})
        survey.notes.append(
            f"Compared {listing.source.path} with {plural(len(own), 'page')} in {listing.folder or '.'}/."
        )


def _check_links(site: Site, survey: Survey, links: Links, pages: Sequence[str]) -> None:
    reported = {each[:2] for each in survey.findings if each.rule == "missing-page"}
    for page in filter(None, map(site.page, pages)):
        survey.findings += [each for each in links.check(page) if each[:2] not in reported]
        survey.applied.update(["broken-link", "broken-anchor"])
    followed, outside = links.counts["followed"], links.counts["outside"]
    survey.notes.append(f"Followed {plural(followed, 'link')}; left {outside:,} to other sites unfetched.")
