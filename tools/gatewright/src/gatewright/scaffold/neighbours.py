"""Keeping the repository's own tools out of Gatewright's files, and git out of what runs leave behind.

Ruff and Biome 2 need nothing here: the library's folder holds settings that turn them away.
"""

import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

from gatewright.core import git
from gatewright.core.run import Run
from gatewright.core.toolchain.node_workspace import NodeWorkspace
from gatewright.core.workspace import LIBRARY
from gatewright.scaffold.draft import Draft
from gatewright.scaffold.summary import Summary
from gatewright.scaffold.toml_merge import Extend, lookup, merge

_HELPER = f"{LIBRARY}/src/gatewright/faces/vitest"
_ESLINT_LIST = re.compile(
    r"^(?:export default|module\.exports =) (?:\[|(?:defineConfig|tseslint\.config)\(\[?)\n(?=([ \t]+)\S)", re.MULTILINE
)
_UNMERGED = {".flake8": "flake8", "mypy.ini": "mypy", ".mypy.ini": "mypy", "pyrightconfig.json": "Pyright"}


def keep_out(run: Run, draft: Draft, summary: Summary) -> None:
    manifest = run.workspace.owner_of("").package_json
    _ignore(draft, ".gitignore", _not_ignored(run.root, _leftovers(run)))
    if "prettier" in json.dumps(manifest) or _has(run, ".prettier*", "prettier.config.*"):
        _ignore(
            draft, ".prettierignore", [f"/{LIBRARY}/", *(f"/{f}" for f in draft.pending if f.startswith(".github/"))]
        )
    if "eslintConfig" in manifest or _has(run, ".eslintrc*"):
        _ignore(draft, ".eslintignore", [f"/{LIBRARY}/"])
    summary.attention += [*_eslint(run, draft), *_old_biome(run, draft), *_node_workspace(run, draft), *_sdist(draft)]
    if tools := sorted({*_mypy(draft), *_others(run, draft)}):
        summary.attention.append(f"If you run {' or '.join(tools)} on the whole tree, exclude {LIBRARY} there.")


def tell_if_ignored(root: Path, names: list[str], summary: Summary) -> None:
    """A file that git ignores is missing in CI."""
    present = [name for name in names if (root / name).exists()]
    if ignored := git.call(root, "check-ignore", "--", *present).stdout.splitlines():
        tops = sorted({LIBRARY if name.startswith(f"{LIBRARY}/") else name for name in ignored})
        summary.attention.append(f"git ignores {', '.join(tops)}, which CI needs. Take that rule out of .gitignore.")


def _has(run: Run, *patterns: str) -> bool:
    return any(any(run.root.glob(pattern)) for pattern in patterns)


def _ignore(draft: Draft, name: str, patterns: Iterable[str]) -> None:
    present = draft.text(name).splitlines()
    if missing := [pattern for pattern in patterns if pattern not in present]:
        draft.append(name, "\n".join(["# Gatewright", *missing, ""]))


def _leftovers(run: Run) -> Iterator[str]:
    yield from (".gatewright/", ".venv/", ".nox/", "__pycache__/", ".pytest_cache/", ".ruff_cache/", ".env")
    if run.workspace.of_kind("node"):
        yield "node_modules/"
    for package in run.workspace.of_kind("forge"):
        for key, default in (("out", "out"), ("cache_path", "cache")):
            folder = os.path.normpath(package.from_root(package.default_profile.get(key) or default))
            committed = git.call(run.root, "ls-files", "--", folder).stdout
            if not (committed or folder.startswith(("..", "/"))):
                yield f"/{folder}/"


def _not_ignored(root: Path, patterns: Iterable[str]) -> list[str]:
    """The user's global rules do not count, since nobody else has them."""
    samples = {pattern: pattern.lstrip("/") + "x" * pattern.endswith("/") for pattern in patterns}
    settings = ("-c", f"core.excludesFile={os.devnull}", "-c", "core.quotePath=false")
    ignored = git.call(root, *settings, "check-ignore", "--no-index", "--", *samples.values()).stdout.splitlines()
    return [pattern for pattern, sample in samples.items() if sample not in ignored]


def _eslint(run: Run, draft: Draft) -> Iterator[str]:
    for name in (path.name for path in run.root.glob("eslint.config.*")):
        text = draft.text(name)
        quote = "'" if text.count("'") > text.count('"') else '"'
        entry = f"{{ ignores: [{quote}{LIBRARY}/{quote}] }},"
        if LIBRARY in text:
            continue
        if found := _ESLINT_LIST.search(text):
            draft.write(name, f"{text[: found.end()]}{found[1]}{entry}\n{text[found.end() :]}")
        else:
            yield f"Add `{entry}` to the list in {name}, or `eslint .` reads the library."


def _old_biome(run: Run, draft: Draft) -> Iterator[str]:
    for name in (path.name for path in run.root.glob("biome.json*")):
        if "biomejs.dev/schemas/1." in (text := draft.text(name)) and LIBRARY not in text:
            yield f'Add "{LIBRARY}" to `files.ignore` in {name}, or Biome 1 reads the library.'


def _node_workspace(run: Run, draft: Draft) -> Iterator[str]:
    """A pattern such as `tools/**` would make the vitest helper a member, and the lockfile stale."""
    if not NodeWorkspace(run, run.root).lists(run.root / _HELPER):
        return
    exclusion = f'"!{LIBRARY}/**"'
    if draft.exists(name := "pnpm-workspace.yaml"):
        block = r"(?m)^packages:.*\n(?:\s*#.*\n)*(?:([ \t]*)-.*(?:\n|\Z)(?:[ \t]*#.*\n)*)+"
        text, done = re.subn(block, lambda m: f"{m[0].rstrip()}\n{m[1]}- {exclusion}\n", draft.text(name), count=1)
    else:
        name = "package.json"
        last = r'("workspaces"\s*:\s*\[[^\]]*?)(\s*)("[^"\]]*")(?=\s*\])'
        text, done = re.subn(last, lambda m: f"{m[0]},{m[2] or ' '}{exclusion}", draft.text(name), count=1)
    draft.write(name, text)
    if not done:
        yield f"The workspace patterns in {name} take in {_HELPER}. Add {exclusion} to them."


def _sdist(draft: Draft) -> Iterator[str]:
    """Hatchling and setuptools-scm ship whatever git tracks."""
    text = draft.text("pyproject.toml")
    manifest = tomllib.loads(text)
    requires = str(lookup(manifest, "build-system", "requires"))
    if re.search("setuptools[-_]scm", requires):
        _ignore(draft, "MANIFEST.in", [f"prune {LIBRARY}"])
    if "hatchling" in requires and draft.exists("hatch.toml"):
        yield f"Add /{LIBRARY} to the sdist's `exclude` in hatch.toml, or your package ships the library."
    elif "hatchling" in requires:
        general, own = ("tool", "hatch", "build"), ("tool", "hatch", "build", "targets", "sdist")
        # A target's list replaces the general one.
        inherits = lookup(manifest, *general, "exclude") and lookup(manifest, *own, "exclude") is None
        draft.write("pyproject.toml", merge(text, general if inherits else own, {"exclude": Extend([f"/{LIBRARY}"])}))


def _mypy(draft: Draft) -> Iterator[str]:
    text = draft.text("pyproject.toml")
    settings = lookup(tomllib.loads(text), "tool", "mypy")
    if not isinstance(settings, dict) or settings.keys() & {"files", "packages", "modules"}:
        return
    if isinstance(settings.get("exclude"), str):
        yield "mypy"
    else:
        draft.write("pyproject.toml", merge(text, ["tool", "mypy"], {"exclude": Extend([f"^{LIBRARY}/"])}))


def _others(run: Run, draft: Draft) -> Iterator[str]:
    yield from (tool for name, tool in _UNMERGED.items() if draft.exists(name))
    yield from (
        tool for tool in ("black", "isort", "pyright", "pylint") if f"[tool.{tool}" in draft.text("pyproject.toml")
    )
    if _has(run, ".oxlintrc.json"):
        yield "oxlint"
