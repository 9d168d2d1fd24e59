"""Building a Node package from its sources alone, without changing a tracked file."""

from __future__ import annotations

import os
import posixpath
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import accumulate
from pathlib import Path
from urllib.parse import quote

from gatewright.core import environment, files, git, manifests, process
from gatewright.core.config.package import Shipping
from gatewright.core.errors import GateFailed
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.toolchain import node
from gatewright.core.workspace import Package

_OUTPUT_FIELDS = ("main", "module", "types", "typings", "bin", "exports", "directory")
_NEVER_OUTPUT = ("", ".", "..", ".git", "node_modules")
# What a compiler leaves beside its output to skip work. With the output gone, it would emit nothing.
_BUILD_MEMORY = ("*.tsbuildinfo", "node_modules/.cache/*.tsbuildinfo", "node_modules/.tmp/*.tsbuildinfo")


def node_package(run: Run, package: Package) -> None:
    """Run the `build` scripts of the package's siblings and then its own, each once in a run."""
    for each in build_order(run, package):
        _build_once(run, each)


def node_siblings(run: Run, package: Package) -> None:
    """Build only what the package depends on: enough to type-check or test its sources."""
    for each in build_order(run, package)[:-1]:
        _build_once(run, each)


def build_order(run: Run, package: Package) -> list[Package]:
    """The package after the siblings that it depends on. A cycle is cut where it closes."""
    packages = run.workspace.of_kind("node")
    by_name = run.once("npm names", lambda: {each.package_json.get("name"): each for each in packages})
    seen: set[Package] = set()

    def visit(each: Package) -> Iterator[Package]:
        seen.add(each)
        for name in each.node_dependencies:
            if name in by_name and by_name[name] not in seen:
                yield from visit(by_name[name])
        yield each

    return list(visit(package))


def lock(run: Run, package: Package) -> AbstractContextManager[None]:
    """Held while a package's output is written. Hold it to read that output whole."""
    return files.locked(run.state / "locks" / f"build-{_label(package)}", f"another build of {package.name}")


@contextmanager
def tracked_files_kept(run: Run, package: Package, what: str) -> Iterator[None]:
    """Fail if the block changes one of the package's tracked files, and put that file back."""
    paths = (package.path / file for file in _tracked(run, package))
    before = {path: path.read_bytes() for path in paths if path.is_file() and not path.is_symlink()}
    try:
        yield
    finally:
        changed = {
            path: content for path, content in before.items() if not path.is_file() or path.read_bytes() != content
        }
        files.write_all(changed)
    if changed:
        names = ", ".join(sorted(str(path.relative_to(run.root)) for path in changed)[:5])
        raise GateFailed(
            f"{what} of {package.name} changes tracked files ({names}); they were put back.",
            "Run it yourself and commit the result, or have git ignore its output.",
        )


def _build_once(run: Run, package: Package) -> None:
    if "build" in (package.package_json.get("scripts") or ()):
        tools = node.environment(run, package)  # outside `once`, so that every stage's receipt names them
        run.once(("build", package.name), lambda: _build(run, package, tools))


def _build(run: Run, package: Package, tools: node.NodeEnv) -> None:
    log.info("building %s", package.name)
    env = script_env(run, package, tools)
    with lock(run, package), tracked_files_kept(run, package, "The `build` script"):
        set_output_aside(run, package)
        built = process.run(tools.script("build"), cwd=package.path, env=env, timeout=run.settings.timeout)
        built.require(f"The `build` script of {package.name}", "Run it in that folder.", GateFailed)


def script_env(run: Run, package: Package, tools: node.NodeEnv) -> dict[str, str]:
    """Output is shared between stages, so a script never gets the keys or endpoints of the one that asked."""
    return tools.env(environment.for_tests(run.within("build"), package.path))


def set_output_aside(run: Run, package: Package) -> None:
    """Move earlier output away, once in a run. What no script makes anew comes back when the run ends."""

    def move() -> None:
        for path in _earlier_output(run, package):
            kept = run.state / "previous" / _label(package) / _label_of(path, package)
            kept.parent.mkdir(parents=True, exist_ok=True)
            _remove(kept)
            shutil.move(path, kept)
            run.cleanup.callback(_bring_back, kept, path)

    run.once(("output aside", package.name), move)


def _earlier_output(run: Run, package: Package) -> list[Path]:
    """For each path that the manifest points at, the outermost part of it that holds no source."""
    tracked = _tracked(run, package)
    # An unignored `dist` is output too. Any other file that git can see may be a source not yet added.
    sources = [*tracked, *(file for file in package.files if not file.startswith("dist/"))]
    sources += [posixpath.relpath(each.path, package.path) for each in run.workspace.below(package)]
    holders = {part for source in sources for part in _steps(source)}
    outermost = (next((part for part in _steps(path) if part not in holders), None) for path in _named(run, package))
    memory = (str(path.relative_to(package.path)) for each in _BUILD_MEMORY for path in package.path.glob(each))
    found = {*filter(None, outermost), *memory} - {*tracked, _forge_output(package)}
    return [package.path / path for path in sorted(found) if (package.path / path).exists()]


def _named(run: Run, package: Package) -> list[str]:
    """The paths inside the package that consumers are sent to."""
    tables = (package.package_json, package.package_json.get("publishConfig") or {})
    configured = run.config.package.packages.get(package.name, Shipping()).directory
    paths = manifests.leaves(["dist", configured, *(table.get(field) for table in tables for field in _OUTPUT_FIELDS)])
    return [path for path in map(posixpath.normpath, paths) if path.split("/")[0] not in _NEVER_OUTPUT]


def _forge_output(package: Package) -> str | None:
    """forge keeps this folder fresh by itself."""
    return posixpath.normpath(package.default_profile.get("out", "out")) if "forge" in package.kinds else None


def _steps(path: str) -> Iterator[str]:
    """`a`, `a/b`, `a/b/c`."""
    return accumulate(path.split("/"), posixpath.join)


def _tracked(run: Run, package: Package) -> list[str]:
    def listing() -> set[str]:
        return set(git.call(run.root, "ls-files", "-z").require("git ls-files").stdout.split("\0"))

    tracked = run.once("tracked files", listing)
    return [file for file in package.files if package.from_root(file) in tracked]


def _bring_back(kept: Path, path: Path) -> None:
    if os.path.lexists(kept) and not os.path.lexists(path) and path.suffix != ".tsbuildinfo":
        shutil.move(kept, path)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _label(package: Package) -> str:
    return quote(package.name, safe="")


def _label_of(path: Path, package: Package) -> str:
    return quote(str(path.relative_to(package.path)), safe="")
