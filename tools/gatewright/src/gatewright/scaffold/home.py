"""Which Python environment runs Gatewright: the root project's or, where it cannot join that, one apart."""

import os
import re
import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from gatewright.core import files
from gatewright.core.workspace import LIBRARY, OWN_LOCKFILE
from gatewright.scaffold import lockfile
from gatewright.scaffold.detect import Findings
from gatewright.scaffold.draft import Draft
from gatewright.scaffold.gather import File
from gatewright.scaffold.summary import Summary
from gatewright.scaffold.template import Template
from gatewright.scaffold.toml_merge import Extend, lookup, merge

MANIFEST = "pyproject.toml"
PYTHONS = ">=3.11"

_PROJECT = f"""\
[project]
name = "{{name}}-tooling"
version = "0"
requires-python = "{PYTHONS}"
classifiers = ["Private :: Do Not Upload"]

[tool.uv]
package = false
"""
_OTHER_MANAGERS = {"poetry": "Poetry", "pdm": "PDM"}


@dataclass
class Placement:
    """`unjoined` is the root's pyproject.toml with the settings alone. `tested` is the template's uv.lock.

    A repository without a lockfile is `seeded` with that one, since uv prefers the versions that it finds there.
    """

    apart: bool
    unjoined: str
    tested: str
    seeded: bool = False


def place(draft: Draft, template: Template, findings: Findings, summary: Summary) -> Placement:
    original = draft.text(MANIFEST)
    placement = Placement(False, findings.merged_into(_outside_workspace(original)), template.text("uv.lock"))
    if obstacle := _obstacle(draft.root, tomllib.loads(original)):
        _set_apart(placement, obstacle, summary)
    draft.write(MANIFEST, placement.unjoined if placement.apart else findings.merged_into(_joined(draft, original)))
    if not draft.exists(lock := OWN_LOCKFILE if placement.apart else "uv.lock"):
        draft.write(lock, placement.tested)
        placement.seeded = True
    elif not placement.apart:
        summary.changes.append("change uv.lock")
    return placement


def is_placed(draft: Draft) -> bool:
    source = lookup(tomllib.loads(draft.text(MANIFEST)), "tool", "uv", "sources", "gatewright")
    return bool(source) or draft.exists(OWN_LOCKFILE)


def settle(root: Path, placement: Placement, summary: Summary) -> None:
    """Lock. Only uv can tell whether Gatewright's dependencies fit the user's."""
    if placement.apart:
        lockfile.lock_or_tell(root, summary, LIBRARY)
        return
    theirs = None if placement.seeded or not (root / "uv.lock").is_file() else (root / "uv.lock").read_bytes()
    try:
        if obstacle := _try_together(root, placement.seeded):
            _fall_apart(root, placement, theirs, obstacle, summary)
    except BaseException:  # such as Ctrl-C: the next run decides anew
        _leave(root, placement, theirs)
        (root / OWN_LOCKFILE).unlink(missing_ok=True)
        raise


def _try_together(root: Path, seeded: bool) -> str | None:
    locked = {} if seeded else lockfile.versions(root / "uv.lock")
    if complaint := lockfile.lock(root):
        return f"uv cannot lock it together with your project ({complaint})"
    now = lockfile.versions(root / "uv.lock")
    moved = [
        f"{name} from {'/'.join(sorted(old))} to {'/'.join(sorted(now[name]))}"
        for name, old in locked.items()
        if not old <= now.get(name, old)
    ]
    return f"joining your project would move {', '.join(moved)} in uv.lock" if moved else None


def _fall_apart(root: Path, placement: Placement, theirs: bytes | None, obstacle: str, summary: Summary) -> None:
    files.write(root / OWN_LOCKFILE, placement.tested)
    if complaint := lockfile.lock(root, LIBRARY):  # so the user's pins are not at fault
        (root / OWN_LOCKFILE).unlink()
        files.write(root / "uv.lock", theirs or placement.tested)
        summary.attention.append(f"uv.lock is not current. Run `uv lock` and commit it. uv said: {complaint}")
        return
    _leave(root, placement, theirs)
    summary.changes = [*(line for line in summary.changes if not line.endswith(" uv.lock")), f"add {OWN_LOCKFILE}"]
    _set_apart(placement, obstacle, summary)


def _leave(root: Path, placement: Placement, theirs: bytes | None) -> None:
    """Take the dependency out of the root project again, and give it its own lockfile back."""
    draft = Draft(root)
    draft.write(MANIFEST, placement.unjoined)
    if theirs is None:
        (root / "uv.lock").unlink(missing_ok=True)
    else:
        draft.add({"uv.lock": File(theirs)})
    draft.save()


def _set_apart(placement: Placement, obstacle: str, summary: Summary) -> None:
    placement.apart = True
    summary.attention.append(
        f"Gatewright has a Python environment of its own, because {obstacle}. Your tests still run on your own "
        f"dependencies. With `export UV_PROJECT={LIBRARY}`, a plain `uv run` finds it too."
    )


def _obstacle(root: Path, manifest: dict[str, Any]) -> str | None:
    """Why the root's pyproject.toml cannot take the dependency, as far as reading tells."""
    for key, manager in _OTHER_MANAGERS.items():
        if (root / f"{key}.lock").exists() or _uses(manifest, key):
            return f"{manager} manages the root project, and would look the library up on PyPI"
    if "project" not in manifest and ("build-system" in manifest or (root / "setup.py").exists()):
        return "the root project is built without a [project] table, which uv needs"
    if lookup(manifest, "tool", "uv", "managed") is False:
        return "the root project sets `managed = false` for uv"
    if (pin := _pinned_python(root)) and not SpecifierSet(PYTHONS).contains(pin):
        return f".python-version pins {pin}, and it needs Python {PYTHONS}"
    return None


def _uses(manifest: dict[str, Any], manager: str) -> bool:
    """pdm-backend is also used alone, as a build backend."""
    return bool(set(lookup(manifest, "tool", manager) or ()) - {"build", "version"})


def _pinned_python(root: Path) -> str | None:
    pin = root / ".python-version"
    found = re.search(r"^[^#\n]*?(3\.[0-9]+)", files.read_text(pin), re.MULTILINE) if pin.is_file() else None
    return found[1] if found else None


def _joined(draft: Draft, original: str) -> str:
    """A group of its own keeps `pip install --group dev` from looking the library up by name."""
    name = re.sub(r"[^a-z0-9]+", "-", draft.root.name.lower()).strip("-") or "monorepo"
    text = _outside_workspace(original or _PROJECT.format(name=name))
    manifest = tomllib.loads(text)
    text = merge(text, ["dependency-groups"], {"gatewright": Extend(["gatewright"])})
    if (groups := lookup(manifest, "tool", "uv", "default-groups")) != "all":
        has_dev = "dev" in manifest.get("dependency-groups", ()) or lookup(manifest, "tool", "uv", "dev-dependencies")
        implied = ["dev"] if groups is None and has_dev else []
        text = merge(text, ["tool", "uv"], {"default-groups": Extend([*implied, "gatewright"])})
    if _allows_older_python(manifest):
        text = merge(text, ["tool", "uv", "dependency-groups"], {"gatewright": {"requires-python": PYTHONS}})
    return merge(text, ["tool", "uv", "sources"], {"gatewright": {"path": LIBRARY, "editable": True}})


def _allows_older_python(manifest: dict[str, Any]) -> bool:
    try:
        allowed = SpecifierSet(str(lookup(manifest, "project", "requires-python") or ""))
    except InvalidSpecifier:  # uv will say so
        return False
    return any(f"3.{minor}.99" in allowed for minor in range(11))


def _outside_workspace(text: str) -> str:
    """A pattern such as `tools/*` would make the library a member."""
    members = lookup(tomllib.loads(text), "tool", "uv", "workspace", "members") or []
    caught = any(fnmatchcase(LIBRARY, os.path.normpath(str(pattern))) for pattern in members if pattern != "*")
    return merge(text, ["tool", "uv", "workspace"], {"exclude": Extend([LIBRARY])}) if caught else text
