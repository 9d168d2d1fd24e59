"""Packages from the npm registry, through the machine's npm: it knows the user's mirror, login and proxy."""

import re
from pathlib import Path

from gatewright.core import environment, files, process
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, machine

_NAME = re.compile(r"(@[\w.-]+/)?\w[\w.-]*")
_VERSION = re.compile(r"[\w^~][\w.+-]*")
# Spelled out, because a user's .npmrc may say otherwise. npm checks each tarball against its digest.
_INSTALL = (
    *("install", "--ignore-scripts", "--include=optional", "--package-lock=true", "--global=false"),
    *("--dry-run=false", "--engine-strict=false", "--no-audit", "--no-fund", "--loglevel=error"),
)


def install(run: Run, name: str, version: str, what: str = "") -> Path:
    """A folder in the cache whose node_modules holds the package. No install script runs."""
    if not (_NAME.fullmatch(name) and _VERSION.fullmatch(version)):
        raise UsageError(f"`{name}@{version}` is not an npm package and version.", "Give one such as 5.9.3.")
    what = what or f"{name} {version}"

    def fill(folder: Path) -> None:
        _install(run, folder, f"{name}@{version}", what)

    return cache.fetched(run, _key(name, version), what, "npm", fill, _manifest(name))


def executable(path: Path) -> Path:
    """Some packages leave the mode of their program to an install script."""
    if path.is_file() and not machine.programs([path]):
        path.chmod(0o755)
    return path


def _key(name: str, version: str) -> str:
    return f"npm/{name.replace('/', '+')}@{version}"


def _manifest(name: str) -> str:
    return f"node_modules/{name}/package.json"


def _install(run: Run, folder: Path, spec: str, what: str) -> None:
    if not (found := machine.on_path("npm")):
        raise CouldNotRun(f"Fetching {what} needs npm, which is not on PATH.", "Install Node 20 or newer.")
    files.write(folder / "package.json", '{"private": true}\n')
    settings = folder / ".npmrc"
    if (run.root / ".npmrc").is_file():
        settings.symlink_to(run.root / ".npmrc")  # not a copy, which would leave a token in the cache
    # From the repository, where a version manager's shim knows which npm to start.
    argv: process.Argv = [found[0], *_INSTALL, f"--prefix={folder}", spec]
    process.run(argv, env=environment.for_installers(run), cwd=run.root).require(
        f"Fetching {what}: npm", f"Check the version and your registry settings with `npm view {spec}`."
    )
    settings.unlink(missing_ok=True)
