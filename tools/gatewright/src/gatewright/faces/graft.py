"""Gatewright's sessions and tasks, added to a noxfile.py or tasks.py that has its own. `init` writes the calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import nox


def sessions(nodes: Sequence[str], pythons: Sequence[str]) -> None:
    """A bare `nox` still runs only the user's sessions."""
    import nox

    from gatewright.core.config import Config
    from gatewright.gates import stages

    runtimes = [*(f"node{version}" for version in nodes), *(f"python{version}" for version in pythons)]
    for stage in stages.known(Config()).values():
        if stage.command.startswith("nox "):
            name = f"gatewright-{stage.name}" if stage.name in nox.registry.get() else stage.name
            function = _session(stage.name, stage.purpose)
            if stage.name == "matrix":
                function = nox.parametrize("runtime", runtimes, ids=runtimes)(function)
            nox.session(name=name, python=False, default=False)(function)


def _session(stage: str, purpose: str) -> Any:
    from gatewright.faces.nox import run_stage

    def session(session: nox.Session, runtime: str = "") -> None:
        run_stage(session, stage, runtime=runtime)

    session.__doc__ = purpose
    return session


def tasks(module: dict[str, Any]) -> None:
    """`module` is the globals of tasks.py, which Invoke searches for a namespace, and else for loose tasks."""
    from invoke.collection import Collection
    from invoke.tasks import Task

    from gatewright.faces.tasks import namespace

    declared = (module.get(name) for name in ("ns", "namespace"))
    theirs = next((each for each in declared if isinstance(each, Collection)), None)
    if theirs is None:
        theirs = module["ns"] = Collection(*dict.fromkeys(each for each in module.values() if isinstance(each, Task)))
    ours, displaced = namespace(), Collection("gatewright")
    for name, task in ours.tasks.items():
        (displaced if name in theirs.tasks or name in theirs.collections else theirs).add_task(task, name)
    for name, group in ours.collections.items():
        (displaced if name in theirs.tasks or name in theirs.collections else theirs).add_collection(group, name)
    if displaced.task_names:
        theirs.add_collection(displaced)
