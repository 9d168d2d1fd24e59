"""Decorators that turn a function of a `Run` into an Invoke task.

The function's other parameters become flags: `bool` a switch, `int` a checked number, `Sequence[str]` a
repeatable flag, anything else text. For the tasks in `_PASS_ON`, words after `--` arrive unsplit in
`run.options.extra`; the others refuse them.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection
from copy import copy
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Any

from invoke.context import Context
from invoke.exceptions import Exit
from invoke.tasks import Task

from gatewright.core.errors import UsageError
from gatewright.core.options import FLAGS, Options, whole_number

if TYPE_CHECKING:
    from gatewright.core.run import Run
    from gatewright.gates.verdict import Verdict

    Perform = Callable[[Run, dict[str, Any]], int | None]


PROFILE = "pr (the default), nightly, weekly, release, or one of your own."
STRICT = "Fail on warnings too."
_PASS_ON = {
    *("verify", "plan", "watch", "suites.run", "suites.check", "ci.run", "tool", "anvil.up", "fork.exec", "fork.warm"),
    *("forge.build", "forge.fmt", "forge.test", "gas.check", "gas.update", "gas.diff", "coverage.check"),
}


class OwnTask(Task[Any]):
    def __deepcopy__(self, _: object) -> OwnTask:
        """Invoke copies each task as it loads a namespace. Nothing changes ours, so its flags need no copies."""
        return copy(self)


def stage(name: str, **help: str) -> Callable[[Callable[..., Verdict]], Task[Any]]:
    """A task that returns a verdict. It gets every shared flag, a receipt, reports and its exit code."""

    def define(gate: Callable[..., Verdict]) -> Task[Any]:
        def perform(run: Run, own: dict[str, Any]) -> int:
            from gatewright.faces import main

            return main.one_stage(run, name, lambda staged: gate(staged, **own))

        return _task(name, gate, perform, FLAGS, help)

    return define


def command(name: str, shared: Collection[str] = (), **help: str) -> Callable[[Callable[..., int | None]], Task[Any]]:
    """A task that prints for itself and returns an exit code or None. It gets the `shared` flags."""
    return lambda body: _task(name, body, lambda run, own: body(run, **own), shared, help)


def _task(
    name: str, body: Callable[..., Any], perform: Perform, shared: Collection[str], help: dict[str, str]
) -> Task[Any]:
    own = list(signature(body).parameters.values())[1:]
    shared = [flag for flag in shared if all(flag != each.name for each in own)]
    defaults = {**{each.name: each.default for each in own}, **{flag: Options._field_defaults[flag] for flag in shared}}
    # Invoke would convert a number itself, and show a traceback for a word.
    numbers = {each.name for each in own if str(each.annotation).startswith(("int", "<class 'int'"))}

    def call(_: Context, **given: Any) -> None:
        from gatewright.faces import main

        def work(run: Run) -> int | None:
            if extra and name not in _PASS_ON:  # a dropped `--check` or `--strict` would do harm
                remedy = f"Its own flags, which `invoke --help {name}` lists, take no `--` before them."
                raise UsageError(f"`{name}` passes nothing on, and got `{extra[0]}` after `--`.", remedy)
            values = {each.name: given[each.name] for each in own if given.get(each.name) is not None}
            return perform(run, {k: whole_number(k, v) if k in numbers else v for k, v in values.items()})

        # `Context.remainder` is one string, in which an argument with a space is lost.
        extra = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
        flags = {flag: given[flag] for flag in shared if flag in given}
        if code := main.in_repository({**flags, "extra": extra}, work):
            raise Exit(code=code)

    parameters = [
        Parameter(flag, Parameter.KEYWORD_ONLY, default=None if flag in numbers or default == () else default)
        for flag, default in defaults.items()
    ]
    call.__signature__ = Signature([Parameter("context", Parameter.POSITIONAL_ONLY), *parameters])  # type: ignore[attr-defined]
    call.__doc__ = body.__doc__
    return OwnTask(
        call,
        name=name,
        auto_shortflags=False,
        iterable=[flag for flag, default in defaults.items() if default == ()],
        help={**{flag: FLAGS[flag] for flag in shared}, **help},
    )
