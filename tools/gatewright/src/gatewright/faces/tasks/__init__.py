"""The Invoke tasks. These modules import the code that does the work only when a task runs."""

from copy import copy
from importlib import import_module
from pkgutil import iter_modules

from invoke.collection import Collection
from invoke.exceptions import Exit, ParseError
from invoke.program import Program

from gatewright.faces.tasks.define import OwnTask

_parse_tasks = Program.parse_tasks


def namespace() -> Collection:
    """Every Gatewright task. Add your own with `add_task`."""
    Program.parse_tasks = _parse_tasks_or_exit_with_2  # type: ignore[method-assign]
    root = Collection()
    for module in iter_modules(__path__):
        for value in vars(import_module(f"{__name__}.{module.name}")).values():
            if isinstance(value, OwnTask):
                group, _, name = value.name.rpartition(".")
                if group and group not in root.collections:
                    root.add_collection(Collection(group))
                (root.collections[group] if group else root).add_task(value, name)
    return root


def _parse_tasks_or_exit_with_2(self: Program) -> None:
    # Invoke exits with 1 on an unknown flag, which a script could not tell from a failed gate.
    whole, self.collection = self.collection, _mentioned(self.collection, " ".join(self.argv))
    try:
        _parse_tasks(self)
    except ParseError as error:
        raise Exit(f"error: {error} `invoke --list` and `invoke --help TASK` show what there is.", 2) from None
    finally:
        self.collection = whole


def _mentioned(whole: Collection, line: str) -> Collection:
    """Without what the command line cannot mean, since Invoke's parser builds and copies every flag that it gets."""
    fewer, lexicon = copy(whole), type(whole.tasks)
    fewer.collections = lexicon({name: group for name, group in whole.collections.items() if name in line})
    # A user's task may be called by an alias.
    fewer.tasks = lexicon({n: task for n, task in whole.tasks.items() if n in line or not isinstance(task, OwnTask)})
    return fewer
