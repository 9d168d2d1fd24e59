"""Bringing a uv.lock up to date."""

import re
import shutil
from collections import defaultdict
from pathlib import Path

from gatewright.core import files
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.toolchain import uv
from gatewright.scaffold.summary import Summary


def lock(root: Path, folder: str = "") -> str | None:
    """What uv says against it, if it cannot."""
    log.info("locking the Python dependencies")
    with Run(root) as run:
        result = uv.call(run, ["lock", "--color=never"], root / folder)
    said = re.sub(r"(?m)^(Using CPython|warning:).*", "", result.output)
    return None if result.ok else " ".join(re.sub(r"[^\x00-\x7f]", "", said).split())[:1200] or f"uv {result.ending}."


def lock_or_tell(root: Path, summary: Summary, folder: str = "") -> None:
    if complaint := lock(root, folder):
        command = f"uv lock --project {folder}" if folder else "uv lock"
        summary.attention.append(f"uv.lock is not current. Run `{command}` and commit it. uv said: {complaint}")


def versions(lockfile: Path) -> dict[str, set[str]]:
    found = defaultdict(set)
    for package in files.read_toml(lockfile).get("package", []) if lockfile.is_file() else ():
        if "registry" in package.get("source", {}):
            found[package["name"]].add(package["version"])
    return dict(found)


def tell_if_uv_is_missing(summary: Summary) -> None:
    if not shutil.which("uv"):
        summary.attention.append("uv is not on PATH, and the commands below need it. `pipx install uv` installs it.")
