"""`gatewright new`: a repository, with the example or without."""

import os
import re
import shlex
import shutil
from collections.abc import MutableMapping, MutableSequence
from pathlib import Path
from typing import Any

import tomlkit

from gatewright.core import files, git
from gatewright.core.errors import UsageError
from gatewright.core.workspace import LIBRARY
from gatewright.scaffold import lockfile, managed
from gatewright.scaffold.draft import Draft
from gatewright.scaffold.summary import Summary
from gatewright.scaffold.template import MANUAL, Template

_ONLY_OURS = (("dependency-groups", "selftest"), ("tool", "importlinter"), ("tool", "mypy", "overrides"))
_HARMLESS = {".git", ".DS_Store"}


def create(root: Path, *, empty: bool = False) -> Summary:
    _require_empty(root)
    draft, summary = _draft(root, Template.load(), empty), Summary(f"Wrote a repository in {root}.")
    kept = set(root.iterdir()) if root.exists() else None
    try:
        draft.save()
        lockfile.lock_or_tell(root, summary)
        _commit(root, summary)
    except BaseException:
        _undo(root, kept)
        raise
    lockfile.tell_if_uv_is_missing(summary)
    summary.commands += [(f"cd {shlex.quote(str(root))}", ""), _next_step(empty)]
    return summary


def _next_step(empty: bool) -> tuple[str, str]:
    if empty:
        return "mkdir packages", f"for your code; see {MANUAL}/tutorial.md"
    return "uv run invoke verify", "every gate, on the example"


def _require_empty(root: Path) -> None:
    if os.path.lexists(root) and not root.is_dir():
        raise UsageError(f"{root} is not a folder.", "Choose another name.")
    if root.is_dir() and {path.name for path in root.iterdir()} - _HARMLESS:
        remedy = f"Choose a new folder, or adopt this one with `gatewright init {shlex.quote(str(root))}`."
        raise UsageError(f"{root} is not empty.", remedy)


def _draft(root: Path, template: Template, empty: bool) -> Draft:
    draft, ours = Draft(root), managed.compare(root, template)
    draft.add({**template.top, **({} if empty else template.example), **ours.write, **ours.record_file})
    draft.write("noxfile.py", template.noxfile)
    draft.write("pyproject.toml", _manifest(template.text("pyproject.toml"), empty))
    draft.write("README.md", _readme(root, empty))
    draft.write("biome.json", re.sub(rf'\n *"{LIBRARY}/[^"]*",', "", draft.text("biome.json")))
    return draft


def _readme(root: Path, empty: bool) -> str:
    parts = ["new_readme.md"] if empty else ["new_readme.md", "example_readme.md"]
    text = "\n".join(files.read_text(Path(__file__).with_name(part)) for part in parts)
    title = re.sub(r"[^\w .-]", "", root.name).strip() or "monorepo"
    return text.format(title=title)


def _manifest(text: str, empty: bool) -> str:
    """The root pyproject.toml without what serves only the library's own development."""
    document: Any = tomlkit.parse(text)
    for *parents, key in _ONLY_OURS:
        table = document
        for parent in parents:
            table = table[parent]
        table.pop(key, None)
    _drop_manual(document["tool"]["gatewright"].get("docs", {}))
    _drop_mentions(document)
    if empty:
        _drop_example(document)
    tidied = document.as_string().replace("[tool.gatewright.docs]\n\n", "").replace(" docs/", f" {MANUAL}/")
    return re.sub(r"\n{3,}", "\n\n", tidied).rstrip() + "\n"


def _drop_example(document: MutableMapping[str, Any]) -> None:
    """All policy but the toolchain's describes the example, and so does every dependency but the library."""
    tools = document["tool"]
    document["dependency-groups"]["dev"] = ["gatewright"]
    del tools["uv"]["workspace"]
    for table, kept in ((tools["uv"]["sources"], "gatewright"), (tools["gatewright"], "toolchain")):
        for key in table.keys() - {kept}:
            del table[key]


def _drop_manual(settings: MutableMapping[str, Any]) -> None:
    """The manual moves into the library, where `docs.check` does not look."""
    settings.pop("navigation", None)
    for name, catalogue in list(settings.get("catalogues", {}).items()):
        if any(path.lstrip("/").startswith("docs") for path in catalogue["docs"]):
            del settings["catalogues"][name]


def _drop_mentions(value: object) -> None:
    """Remove the entries of arrays that are about files in the library."""
    if isinstance(value, MutableMapping):
        for each in value.values():
            _drop_mentions(each)
    elif isinstance(value, MutableSequence):
        for index in reversed(range(len(value))):
            if f"{LIBRARY}/" in str(value[index]):
                del value[index]


def _commit(root: Path, summary: Summary) -> None:
    if not (root / ".git").exists():
        git.call(root, "init", "--quiet", "--initial-branch=main").require("git init")
    # Forced, since the user's global ignore rules may cover a file such as .node-version.
    git.call(root, "add", "--all", "--force", "--", ":!.DS_Store").require("git add")
    has_author = git.call(root, "var", "GIT_AUTHOR_IDENT").ok and git.call(root, "var", "GIT_COMMITTER_IDENT").ok
    stand_in = [] if has_author else ["-c", "user.name=Gatewright", "-c", "user.email=gatewright@localhost"]
    if not (result := git.call(root, *stand_in, "commit", "--quiet", "--message=Start from Gatewright")).ok:
        summary.attention.append(f"The files are staged; commit them yourself. git said: {result.output}")


def _undo(root: Path, kept: set[Path] | None) -> None:
    """Leave the folder as it was, so that the command can simply be run again."""
    for path in [root] if kept is None else set(root.iterdir()) - kept:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif path.exists():
            path.unlink()
