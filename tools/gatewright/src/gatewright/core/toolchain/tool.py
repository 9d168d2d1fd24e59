"""What every kind of tool has in common."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from gatewright.core.errors import CouldNotRun
from gatewright.core.run import Run


class Tool(NamedTuple):
    """`source` is `machine`, or where the copy in the cache came from."""

    name: str
    version: str
    path: Path
    source: str


class Missing(CouldNotRun):
    """Something has to be downloaded, and downloads are off."""

    def __init__(self, what: str, run: Run) -> None:
        self.what = what
        setting = "`downloads = false` in [tool.gatewright.toolchain]"
        cause = "--offline" if run.config.toolchain.downloads else setting
        super().__init__(
            f"{what} is not installed, and {cause} forbids a download.",
            "Install it, or run `invoke doctor --install` while online.",
        )


def may_download(run: Run) -> bool:
    return run.config.toolchain.downloads and not run.options.offline


def install_remedy(run: Run) -> str:
    return "Correct what it reports." if may_download(run) else "Downloads are off: run once while online."


def registries_only() -> bool:
    return os.environ.get("GATEWRIGHT_REGISTRIES_ONLY", "") not in ("", "0")


def recorded(run: Run, tool: Tool) -> Tool:
    run.used(tool.name, tool.version)
    return tool


def satisfies(version: str, wanted: str) -> bool:
    """`22.1.0` satisfies `22`, `22.1` and itself. A pre-release satisfies only its own full name."""
    return version == wanted or (version.startswith(f"{wanted}.") and version.replace(".", "").isdigit())


def host() -> tuple[str, str]:
    """The system and the processor, as Node names them."""
    processors = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}
    machine = os.uname().machine
    if sys.platform not in ("linux", "darwin") or machine not in processors:
        raise CouldNotRun(
            f"No tools are published for {sys.platform} on {machine}.", "Put the pinned versions on PATH."
        )
    return sys.platform, processors[machine]
