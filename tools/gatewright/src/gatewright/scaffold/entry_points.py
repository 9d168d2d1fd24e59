"""noxfile.py and tasks.py: the template's where there is none, else a few lines at the end of the user's."""

import ast
import os
import re
import sys
from pathlib import Path

from gatewright.core import process
from gatewright.scaffold.draft import Draft
from gatewright.scaffold.summary import Summary
from gatewright.scaffold.template import Template

FILES = ("noxfile.py", "tasks.py")

_GRAFT = '''\
def _add_gatewright() -> None:
    """Gatewright's {things}. One whose name is taken is `{fallback}`."""
    from importlib.util import find_spec

    if find_spec("gatewright"):  # yours also run where it is not installed
        from gatewright.faces import graft

{call}


_add_gatewright()
'''
_SESSIONS = _GRAFT.format(
    things="sessions",
    fallback="gatewright-NAME",
    call="        nodes = {NODES}\n        pythons = {PYTHONS}\n        graft.sessions(nodes, pythons)",
)
_TASKS = _GRAFT.format(things="tasks", fallback="gatewright.NAME", call="        graft.tasks(globals())")


def add(draft: Draft, template: Template, summary: Summary) -> None:
    _noxfile(draft, template, summary)
    _tasks(draft, template, summary)


def restyle(root: Path, names: list[str]) -> None:
    """`nox -s lint` holds new files to the repository's ruff settings, whatever they are."""
    for args in (["check", "--select=I", "--fix"], ["format"]) if names else ():
        process.run([sys.executable, "-m", "ruff", *args, "--no-cache", *names], cwd=root, env=os.environ)


def _noxfile(draft: Draft, template: Template, summary: Summary) -> None:
    if not draft.exists("noxfile.py"):
        draft.write("noxfile.py", template.noxfile)
    elif not _imports(theirs := draft.text("noxfile.py"), "gatewright"):
        versions = dict(re.findall(r"^(NODES|PYTHONS) = (.*)$", template.noxfile, re.MULTILINE))
        draft.append("noxfile.py", _SESSIONS.format(**versions), gap=2)
        summary.attention += [
            f"noxfile.py has its own `{name}`, so Gatewright's session is `gatewright-{name}`."
            for name in sorted(_functions(theirs) & _functions(template.noxfile))
        ]


def _tasks(draft: Draft, template: Template, summary: Summary) -> None:
    name = next((each for each in ("tasks.py", "tasks/__init__.py") if draft.exists(each)), None)
    if name is None:
        draft.write("tasks.py", template.text("tasks.py"))
    elif _imports(theirs := draft.text(name), "gatewright"):
        return
    elif _imports(theirs, "invoke"):
        draft.append(name, _TASKS, gap=2)
        if "verify" in _functions(theirs):
            summary.attention.append(
                f"{name} has its own `verify`, so Gatewright's is `gatewright.verify`. The workflows and the "
                "commands below call `invoke verify`: rename yours."
            )
    else:
        if not draft.exists("gatewright_tasks.py"):
            draft.write("gatewright_tasks.py", template.text("tasks.py"))
        summary.attention.append(
            f"{name} is not an Invoke file, so the tasks are in gatewright_tasks.py. Write `invoke -c "
            f"gatewright_tasks` for `invoke`, in the workflows too; or move {name}, and give the new file its place."
        )


def _imports(source: str, package: str) -> bool:
    return bool(re.search(rf"^\s*(from|import) {package}\b", source, re.MULTILINE))


def _functions(source: str) -> set[str]:
    try:
        return {node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)}
    except SyntaxError:  # Nox or Invoke will report it
        return set()
