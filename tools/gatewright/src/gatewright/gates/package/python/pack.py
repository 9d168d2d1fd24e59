"""Getting a wheel and an sdist: built as for a release, or fetched from the index."""

import hashlib
import shutil
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from gatewright.core import environment, files
from gatewright.core.errors import CouldNotRun, GateFailed
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.toolchain import uv
from gatewright.core.toolchain.tool import may_download
from gatewright.core.workspace import Package
from gatewright.engines import build
from gatewright.gates.package import outage
from gatewright.gates.package.children import child
from gatewright.gates.package.python import consumer


def from_source(run: Run, package: Package) -> list[Path]:
    """The sdist, and the wheel that is built from it: so neither can hold what only the checkout has."""
    log.info("building %s", package.name)
    with build.lock(run, package), build.tracked_files_kept(run, package, "The build"), _no_egg_info(package):
        return _build(run, package.path, package.name)


def wheel_of(run: Run, sdist: Path) -> Path:
    folder = run.scratch("wheel", outside=True)
    built = consumer.call_uv(run, ["build", "--wheel", "--no-sources", "--out-dir", folder, sdist], folder)
    outage.require(built, f"Building a wheel from {sdist.name}", "The sdist lacks a file that its build needs.")
    return next(folder.glob("*.whl"))


def from_registry(run: Run, name: str, version: str) -> list[Path]:
    """uv knows the user's index and has no command to download, so it is asked for the addresses."""
    folder = run.scratch("published", outside=True)
    (folder / "wanted.in").write_text(f"{name}=={version}\n")
    arguments = ["pip", "compile", "wanted.in", "--no-deps", "--refresh", "--format", "pylock.toml"]
    newest = ["--python", sys.executable, "--python-version", run.config.package.newest_python]
    locked = outage.require(
        consumer.call_uv(run, [*arguments, *newest], folder),
        f"Fetching {name}=={version} from the index",
        "The index does not serve that version: check the name, and that the release finished.",
    )
    [release] = tomllib.loads(locked.stdout)["packages"]
    wheels = sorted(release.get("wheels", []), key=lambda each: "-none-any" not in str(each))
    return [_download(file, folder) for file in (*wheels[:1], release.get("sdist")) if file]


def _build(run: Run, project: Path, name: str) -> list[Path]:
    from importlib.metadata import version

    folder = run.scratch("wheel", outside=True)
    run.used("build", version("build"))
    env = {**environment.for_installers(run), "UV": str(uv.tool(run).path), "NO_COLOR": "1"}
    env |= {} if may_download(run) else {"UV_OFFLINE": "1"}
    argv = [sys.executable, "-m", "build", "--installer", "uv", "--outdir", str(folder), str(project)]
    outage.require(
        child(run, argv, folder, env),
        f"Building {name}",
        "The wheel is built from the sdist: check that the sdist includes every file that the build reads.",
    )
    return [*folder.glob("*.whl"), *folder.glob("*.tar.gz")]


@contextmanager
def _no_egg_info(package: Package) -> Iterator[None]:
    """setuptools leaves a list of files in the checkout, and ships whatever an earlier list named."""

    def folders() -> set[Path]:
        return {*package.path.glob("*.egg-info"), *package.path.glob("*/*.egg-info")}

    before = folders()
    lists = {path: path.read_bytes() for folder in before for path in folder.glob("SOURCES.txt")}
    for path in lists:
        path.unlink()
    try:
        yield
    finally:
        files.write_all(lists)
        for folder in folders() - before:
            shutil.rmtree(folder)


def _download(file: dict[str, Any], folder: Path) -> Path:
    from http.client import HTTPException
    from urllib.request import urlopen

    url = file.get("url") or (folder / file["path"]).as_uri()
    path = folder / Path(unquote(urlsplit(url).path)).name
    try:
        with urlopen(url, timeout=60) as response, path.open("wb") as copy:
            shutil.copyfileobj(response, copy)
    except (OSError, HTTPException) as error:
        raise CouldNotRun(
            f"Cannot download {path.name}: {error}.",
            "Run again later. If the index needs a login, download the file and use --artifact.",
        ) from None
    if (promised := file.get("hashes", {}).get("sha256")) and hashlib.sha256(path.read_bytes()).hexdigest() != promised:
        raise GateFailed(f"{path.name} does not have the digest that the index lists.", "Do not use this release.")
    return path
