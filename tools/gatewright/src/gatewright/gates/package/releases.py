"""The releases to gate, from the workspace, from files or from a registry; and their siblings."""

import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

from gatewright.core import files
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain.python_project import canonical
from gatewright.gates.package import archive, publishable
from gatewright.gates.package.archive import Archive
from gatewright.gates.package.publishable import Registry, Source

_PUBLISHED = re.compile(r"(?:(npm|pypi):)?((?:@[\w.~-]+/)?\w[\w.~-]*)(@|==)(\w[\w.+!-]*)")


class Release(NamedTuple):
    """`archives` gets the files, when called: a tarball; or a wheel, and perhaps its sdist."""

    label: str
    registry: Registry
    name: str
    origin: Literal["workspace", "file", "registry"]
    archives: Callable[[], list[Archive]]


def of_source(run: Run, source: Source) -> Release:
    def pack() -> list[Archive]:
        if source.registry == "npm":
            from gatewright.gates.package.npm import pack as npm_pack

            return _kept(run, source, [archive.read(npm_pack.from_source(run, source))])
        from gatewright.gates.package.python import pack as python_pack

        return _kept(run, source, list(map(archive.read, python_pack.from_source(run, source.package))))

    label = publishable.label(run, source)
    return Release(label, source.registry, source.name, "workspace", lambda: run.once(("pack", label), pack))


def of_files(run: Run, paths: Sequence[str]) -> Iterator[Release]:
    """A wheel goes with the sdist of its version. An sdist alone has its wheel built from it."""
    archives = [archive.read(path) for path in dict.fromkeys(Path(path).resolve() for path in paths)]
    keys = {each: _python_key(each) for each in archives if each.path.suffix == ".whl" or "PKG-INFO" in each.files}
    sdists = {key: each for each, key in keys.items() if "PKG-INFO" in each.files}
    with_wheel = {key for each, key in keys.items() if each.path.suffix == ".whl"}
    for each in archives:
        if each not in keys:
            yield _npm_file(each)
        elif each.path.suffix == ".whl":
            yield _python_file(run, keys[each], each, sdists.get(keys[each]))
        elif keys[each] not in with_wheel:
            yield _python_file(run, keys[each], None, each)


def of_published(run: Run, spec: str) -> Release:
    if not (match := _PUBLISHED.fullmatch(spec)):
        raise UsageError(f"--published got `{spec}`.", "Give NAME@VERSION, or pypi:NAME@VERSION.")
    prefix, name, separator, version = match.groups()
    registry = _registry_of(run, prefix or ("pypi" if separator == "==" else ""), name)
    name = name if registry == "npm" else canonical(name)
    if name in private_names(run, registry):
        raise UsageError(f"`{name}` is never published.", "A package of that name there is somebody else's.")

    def fetch() -> list[Archive]:
        if registry == "npm":
            from gatewright.gates.package.npm import pack as npm_pack

            return [archive.read(npm_pack.from_registry(run, name, version))]
        from gatewright.gates.package.python import pack as python_pack

        return _with_wheel(run, list(map(archive.read, python_pack.from_registry(run, name, version))))

    return Release(f"{name}@{version}", registry, name, "registry", fetch)


def private_names(run: Run, registry: Registry) -> set[str]:
    """Names that no registry may be asked for: whatever it served would be a stranger's."""

    def find() -> set[str]:
        names = {name for name, source in publishable.by_name(run, registry).items() if source.private}
        return names | ({"gatewright"} if registry == "pypi" else set())

    return run.once(("private names", registry), find)


def neighbour(run: Run, release: Release, given: Mapping[tuple[Registry, str], Release], name: str) -> Release | None:
    """What is installed from its own artifact if `release` needs `name`. Nothing, for a published release."""
    if release.origin == "registry":
        return None
    known = publishable.by_name(run, release.registry)
    is_local = release.name in known and name in known and not known[name].private
    return given.get((release.registry, name)) or (of_source(run, known[name]) if is_local else None)


def _registry_of(run: Run, stated: str, name: str) -> Registry:
    if stated:
        return "pypi" if stated == "pypi" else "npm"
    on_pypi = canonical(name) in publishable.by_name(run, "pypi")
    if on_pypi and name in publishable.by_name(run, "npm"):
        raise UsageError(f"`{name}` is both an npm and a Python package.", f"Write npm:{name} or pypi:{name}.")
    return "pypi" if on_pypi else "npm"


def _npm_file(packed: Archive) -> Release:
    from gatewright.gates.package.npm.tarball import Tarball

    manifest = Tarball.of(packed).manifest
    return Release(f"{manifest.name}@{manifest.version}", "npm", manifest.name, "file", lambda: [packed])


def _python_file(run: Run, key: tuple[str, str], wheel: Archive | None, sdist: Archive | None) -> Release:
    def archives() -> list[Archive]:
        given = [each for each in (wheel, sdist) if each]
        return run.once(("with wheel", *given), lambda: _with_wheel(run, given))

    return Release("@".join(key), "pypi", key[0], "file", archives)


def _python_key(packed: Archive) -> tuple[str, str]:
    """Name and version, from the metadata of a wheel or an sdist."""
    found = [name for name in packed.files if re.fullmatch(r"PKG-INFO|[^/]+\.dist-info/METADATA", name)]
    fields = [re.search(rf"^{field}: *(\S+)", packed.text(found[0]), re.M) for field in ("Name", "Version") if found]
    if not (fields and fields[0] and fields[1]):
        raise UsageError(f"{packed.path} has no metadata.", "Give it as the build backend wrote it.")
    return canonical(fields[0][1]), fields[1][1]


def _with_wheel(run: Run, archives: list[Archive]) -> list[Archive]:
    if archives[0].path.suffix == ".whl":
        return archives
    from gatewright.gates.package.python import pack

    return [archive.read(pack.wheel_of(run, archives[0].path)), *archives]


def _kept(run: Run, source: Source, archives: list[Archive]) -> list[Archive]:
    """Leave a copy, so that the very bytes that were gated can be published."""
    folder = run.state / "artifacts" / quote(source.package.name, safe="") / source.registry
    with files.locked(run.state / "locks" / "artifacts", "another package gate"):
        shutil.rmtree(folder, ignore_errors=True)
        files.write_all({folder / each.path.name: each.path.read_bytes() for each in archives})
    return archives
