"""From a request to a verdict: get each release, try it in its consumers, and tabulate."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from gatewright.core import environment
from gatewright.core.config.package import Shipping
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.engines.report import NotRun
from gatewright.gates import selection
from gatewright.gates.package import publishable, releases, summary
from gatewright.gates.package.archive import Archive
from gatewright.gates.package.children import together
from gatewright.gates.package.publishable import Registry, Source
from gatewright.gates.package.releases import Release
from gatewright.gates.package.rows import IDS, Promise, Row, attempt
from gatewright.gates.verdict import Verdict

T = TypeVar("T")
Neighbour = Callable[[str], Release | None]

_PROBE_SUFFIX = {"npm": ".ts", "pypi": ".py"}


class Request(NamedTuple):
    artifacts: Sequence[str]
    published: Sequence[str]
    probes: Sequence[str]
    entries: Sequence[str]
    strict: bool
    esm_only: bool


def check(run: Run, request: Request) -> Verdict:
    given = [
        *releases.of_files(run, request.artifacts),
        *(releases.of_published(run, spec) for spec in dict.fromkeys(request.published)),
    ]
    chosen, not_run = (given, []) if given else _from_workspace(run)
    _verify_probes(request.probes, chosen)
    promises = [_promise(run, release, request) for release in chosen]
    files = {(each.registry, each.name): each for each in given if each.origin == "file"}
    results = together(*(partial(_gate, run, *each, files) for each in zip(chosen, promises, strict=True)))
    return summary.verdict(results, not_run, complete=not (given or request.entries or request.esm_only))


def _from_workspace(run: Run) -> tuple[list[Release], list[NotRun]]:
    sources = publishable.sources(run)
    public = dict.fromkeys(source.package for source in sources if not source.private)
    private = {source.package.name: source.private for source in sources if source.package not in public}
    not_run = [*selection.of(run).left_out(public), *(NotRun(*each) for each in private.items())]
    return [releases.of_source(run, source) for source in publishable.selected(run)], not_run


def _verify_probes(probes: Sequence[str], chosen: Sequence[Release]) -> None:
    for probe in map(Path, probes):
        users = [each.label for each in chosen if _PROBE_SUFFIX[each.registry] == probe.suffix]
        if len(users) != 1:
            raise UsageError(
                f"--probe {probe} fits {', '.join(users) or 'no package'}.",
                "A .ts probe is for one npm package and a .py probe for one Python package: choose with --package.",
            )


def _promise(run: Run, release: Release, request: Request) -> Promise:
    source = _source(run, release)
    shipping = source.shipping if source else Shipping()
    named = [shipping.probe] if isinstance(shipping.probe, str) else shipping.probe
    configured = [source.package.path / probe for probe in named if source]
    flagged = [Path(probe).absolute() for probe in request.probes]
    for probe in (*configured, *flagged):
        if not probe.is_file() or probe.suffix not in _PROBE_SUFFIX.values():
            raise UsageError(f"The probe {probe} is not a .ts or .py file that exists.", "Correct its path.")
    fitting = [
        [each for each in group if each.suffix == _PROBE_SUFFIX[release.registry]] for group in (flagged, configured)
    ]
    shipping = msgspec.structs.replace(shipping, esm_only=shipping.esm_only or request.esm_only)
    return Promise(shipping, fitting[0] or fitting[1], request.entries, request.strict)


def _source(run: Run, release: Release) -> Source | None:
    return publishable.by_name(run, release.registry).get(release.name)


def _gate(
    run: Run, release: Release, promise: Promise, files: Mapping[tuple[Registry, str], Release]
) -> summary.Result:
    archives: list[Archive] = []
    source = _source(run, release)
    environment.ambient(run, source.package.path if source else None)  # `contents` looks for its secrets

    def rows() -> list[Row]:
        archives.extend(release.archives())
        try_out = _npm if release.registry == "npm" else _python
        return try_out(run, release, archives, promise, partial(releases.neighbour, run, release, files))

    return summary.Result(
        release, promise.shipping, attempt(IDS[release.registry], rows), archives, source and source.package.name
    )


def _npm(run: Run, release: Release, archives: list[Archive], promise: Promise, neighbour: Neighbour) -> list[Row]:
    from gatewright.gates.package.npm.rows import NpmGate
    from gatewright.gates.package.npm.tarball import Tarball

    tarball, source = Tarball.of(archives[0]), _source(run, release)
    siblings = _siblings(
        release, tarball, neighbour, lambda found: Tarball.of(found[0]), lambda each: each.manifest.needs
    )
    package = source.package if source else None
    return NpmGate(run, tarball, siblings, _private(run, release), promise, package).rows()


def _python(run: Run, release: Release, archives: list[Archive], promise: Promise, neighbour: Neighbour) -> list[Row]:
    from gatewright.gates.package.python.distribution import Distribution
    from gatewright.gates.package.python.rows import PythonGate

    distribution, source = Distribution(*archives), _source(run, release)
    siblings = _siblings(
        release, distribution, neighbour, lambda found: Distribution(*found), lambda each: each.needed_names
    )
    checkout = source.package.path if source and release.origin == "workspace" else None
    return PythonGate(run, distribution, siblings, _private(run, release), promise, checkout).rows()


def _private(run: Run, release: Release) -> Collection[str]:
    """A stranger's package may well depend on a public namesake of one of ours."""
    names = releases.private_names(run, release.registry)
    return names - {release.name} if _source(run, release) else names & {"gatewright"}


def _siblings(
    release: Release,
    first: T,
    neighbour: Neighbour,
    read: Callable[[list[Archive]], T],
    needs: Callable[[T], Iterable[str]],
) -> list[T]:
    """The neighbours that `first`, which is `release` as read, needs directly or through one another."""
    found, seen = [first], {release.name}
    for each in found:
        fresh = sorted(set(needs(each)) - seen)
        seen.update(fresh)
        found += [read(sibling.archives()) for sibling in map(neighbour, fresh) if sibling]
    return found[1:]
