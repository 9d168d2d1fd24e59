"""A project's own gate: a function in its repository that takes a `Run` and returns a `Verdict`."""

import sys
from pkgutil import resolve_name

from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.gates.verdict import Verdict


def foresee(run: Run) -> None:
    """An own gate always runs."""


def check(run: Run) -> Verdict:
    name = run.config.gates[run.stage].function
    if str(run.root) not in sys.path:
        sys.path.append(str(run.root))
    try:
        gate = resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise UsageError(f"Cannot load the gate `{name}`: {error}.", "Give `module:function`, from the root.") from None
    verdict = gate(run)
    if not isinstance(verdict, Verdict):
        raise UsageError(f"The gate `{name}` returned {type(verdict).__name__}.", "Return `Verdict.of(checks)`.")
    return verdict
