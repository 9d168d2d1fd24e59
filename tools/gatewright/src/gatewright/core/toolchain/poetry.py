"""Poetry's own way to write requirements and locks, in the standard terms that uv reads."""

import re
from pathlib import Path
from typing import Any

from gatewright.core import files


def pins(folder: Path) -> list[str]:
    """poetry.lock as constraints. A name that is locked at several versions is left to the resolver."""
    lockfile = folder / "poetry.lock"
    locked = files.read_toml(lockfile).get("package", []) if lockfile.is_file() else []
    versions: dict[str, set[str]] = {}
    for each in locked:
        if each.get("source", {}).get("type", "legacy") == "legacy":
            versions.setdefault(each["name"], set()).add(each["version"])
    return [f"{name}=={min(found)}" for name, found in versions.items() if len(found) == 1]


def requirement(folder: Path, name: str, spec: Any) -> str:
    if isinstance(spec, str):
        return name + specifier(spec)
    if not isinstance(spec, dict):  # one constraint for each Python: poetry.lock, or the resolver, picks
        return name
    name += f"[{','.join(spec['extras'])}]" if spec.get("extras") else ""
    marker = f" ; {spec['markers']}" if "markers" in spec else ""
    if "path" in spec:
        return f"{name} @ {(folder / spec['path']).resolve().as_uri()}{marker}"
    if "git" in spec:
        revision = spec.get("rev") or spec.get("tag") or spec.get("branch")
        return f"{name} @ git+{spec['git']}{f'@{revision}' if revision else ''}{marker}"
    return name + (f" @ {spec['url']}" if "url" in spec else specifier(spec.get("version", "*"))) + marker


def specifier(constraint: str) -> str:
    """Poetry's `^1.2` and `~1.2` in the standard syntax, which has no way to say `||`."""
    if "|" in constraint:
        return ""
    clauses = re.findall(r"([\^~<>=!]*)\s*([0-9][\w.*+!-]*)", constraint)
    return ",".join(_clause(operator, version) for operator, version in clauses)


def _clause(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return f"{'==' if operator in ('', '=') else operator}{version}"
    parts = [int(part) for part in re.findall(r"(?:^|\.)([0-9]+)", version)]
    first_nonzero = next((index for index, part in enumerate(parts) if part), len(parts) - 1)
    held = first_nonzero if operator == "^" else min(1, len(parts) - 1)
    return f">={version},<{'.'.join(map(str, [*parts[:held], parts[held] + 1]))}"
