"""Node and Python from conda-forge, with no conda on the machine."""

import sys
from pathlib import Path

from gatewright.core import environment, process
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, uv

SOURCE = "conda-forge"
_RATTLER = "0.30.0"


def install(run: Run, package: str, version: str, what: str, program: str) -> Path:
    """The path of `program` in the newest release of `package` that starts with `version`."""

    def fill(folder: Path) -> None:
        script = Path(__file__).with_name("conda_install.py")
        channel, downloads = run.config.toolchain.conda_channel, cache.root() / "conda-downloads"
        argv: process.Argv = [sys.executable, "-I", "-S", script, _rattler(run), channel, downloads, folder]
        process.run([*argv, f"{package} {version}.*"], env=environment.for_installers(run)).require(
            f"Fetching {what} from conda-forge", f"Check the version and the network, or put {what} on PATH."
        )

    return cache.fetched(run, _key(package, version), what, SOURCE, fill, program) / program


def has(package: str, version: str, program: str) -> bool:
    return cache.has(_key(package, version), program)


def _key(package: str, version: str) -> str:
    return f"conda/{package}-{version}"


def _rattler(run: Run) -> Path:
    """Fetched on demand, because it is larger than all of Gatewright's dependencies."""

    def fill(folder: Path) -> None:
        target = ["--python", sys.executable, "--target", str(folder), "--only-binary", ":all:"]
        uv.call(run, ["pip", "install", *target, f"py-rattler=={_RATTLER}"], run.root).require(
            "Fetching py-rattler: uv", "Check the network and uv's index settings."
        )

    key = f"pypi/py-rattler-{_RATTLER}-{sys.implementation.cache_tag}"
    return cache.fetched(run, key, f"py-rattler {_RATTLER}", "PyPI", fill, "rattler")
