"""forge, anvil and cast at the pinned version. Always the binary: npm's wrapper exits 0 when it fails."""

from pathlib import Path
from typing import Literal

from gatewright.core import files
from gatewright.core.run import Run
from gatewright.core.toolchain import machine, npm
from gatewright.core.toolchain.tool import Tool, host, recorded

Name = Literal["forge", "anvil", "cast"]

# Releases call themselves 1.7.1, 1.3.5-stable or 1.4.0-v1.4.0. A nightly keeps its suffix, and never matches.
_VERSION = r"Version: (\S+?)(?:-stable|-v[0-9.]+)?(?:\s|$)"


def tool(run: Run, name: Name) -> Tool:
    return recorded(run, run.once(("foundry", name), lambda: _find(run, name) or _fetch(run, name)))


def neutral_folder(run: Run) -> Path:
    """Where forge finds no .env: it loads the one here, beside the nearest foundry.toml, or at git's root."""
    folder = run.state / "forge-cwd"
    if not (folder / "foundry.toml").exists():
        files.write(folder / "foundry.toml", "")
    return folder


def _find(run: Run, name: Name) -> Tool | None:
    pin = run.config.toolchain.foundry
    foundryup = machine.folder("FOUNDRY_DIR", "~/.foundry")
    kept = [foundryup / folder / name for folder in ("bin", f"versions/v{pin}", "versions/stable")]
    for path in (*machine.on_path(name), *machine.programs(kept)):
        if machine.is_direct(path, name) and version_of(run, path, name) == pin:
            return Tool(name, pin, path, "machine")
    return None


def _fetch(run: Run, name: Name) -> Tool:
    pin = run.config.toolchain.foundry
    system, processor = host()
    package = f"@foundry-rs/{name}-{system}-{processor.replace('x64', 'amd64')}"
    folder = npm.install(run, package, pin, f"{name} {pin}")
    path = npm.executable(folder / "node_modules" / package / "bin" / name)
    if (found := version_of(run, path, name)) != pin:
        raise machine.wrong_download(f"{name} {pin}", found, folder)
    return Tool(name, pin, path, "npm")


def version_of(run: Run, path: Path, name: Name) -> str | None:
    return machine.version_of(run, path, name, _VERSION)
