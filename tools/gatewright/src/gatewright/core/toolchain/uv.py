"""The uv that is installed with Gatewright."""

from pathlib import Path

from gatewright.core import environment, process
from gatewright.core.run import Run
from gatewright.core.toolchain import machine
from gatewright.core.toolchain.tool import Tool, may_download, recorded

# These would point uv at the environment that runs Gatewright, or switch off the check of the lockfile.
_REDIRECTING = (
    *("VIRTUAL_ENV", "UV_PROJECT", "UV_PROJECT_ENVIRONMENT", "UV_PYTHON", "UV_SYSTEM_PYTHON"),
    *("UV_FROZEN", "UV_LOCKED", "UV_NO_DEV", "UV_WORKING_DIR", "PYTHONPATH", "PYTHONHOME"),
)


def tool(run: Run) -> Tool:
    def find() -> Tool:
        from uv import find_uv_bin

        path = Path(find_uv_bin())
        return Tool("uv", machine.version_of(run, path, "uv", r"uv (\S+)") or "unknown", path, "machine")

    return recorded(run, run.once("uv", find))


def call(run: Run, arguments: process.Argv, cwd: Path, **variables: str) -> process.Result:
    """Run uv as an installer. It fetches no interpreter by itself, and nothing while downloads are off."""
    env = {name: value for name, value in environment.for_installers(run).items() if name not in _REDIRECTING}
    offline = [] if may_download(run) else ["--offline"]
    env |= {"UV_PYTHON_DOWNLOADS": "manual", **variables}
    return process.run([tool(run).path, *offline, *arguments], env=env, cwd=cwd)
