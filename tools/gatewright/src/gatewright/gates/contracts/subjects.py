"""The Foundry packages that the contracts gate looks at, and what it is asked about each."""

from collections import defaultdict
from typing import NamedTuple

from gatewright.core.files import matcher
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.gates import selection
from gatewright.gates.contracts import links
from gatewright.gates.contracts.links import Link
from gatewright.gates.contracts.names import SOURCES, Name

LAYOUTS = "baselines/storage.json"


class Subject(NamedTuple):
    """A package that is not selected `itself` is built only for the bindings of one that is."""

    package: Package
    itself: bool
    links: list[Link]


def everywhere(run: Run) -> list[Package]:
    if not run.workspace.of_kind("forge"):
        return []
    config = run.config.contracts
    excluded = matcher(config.exclude)
    named = {Name(text, "").find_package(run) for text in (*config.upgradeable, *config.upgrades_from, *config.limits)}
    named |= {source for package in run.workspace.packages for source in links.sources(run, package)}
    return [
        package
        for package in run.workspace.of_kind("forge")
        if package in named or any(f == LAYOUTS or (f.endswith(SOURCES) and not excluded(f)) for f in package.files)
    ]


def selected(run: Run) -> list[Subject]:
    """A binding is checked when either of its ends is selected."""
    chosen, projects = selection.of(run), everywhere(run)
    packages = {*chosen.packages}
    bound = defaultdict(list)
    for link in (link for each in run.workspace.packages if projects for link in links.of(run, each)):
        if {source := link.name.package(run), link.holder} & packages:
            bound[source].append(link)
    found = [Subject(each, each in packages, bound[each]) for each in projects if chosen.in_shard(each.name)]
    return [subject for subject in found if subject.itself or subject.links]
