"""Nox and Invoke gates for EVM monorepos: a green result says what ran.

The public names load on first use. `invoke --list` stays quick that way, and the pytest plugin can be
imported in an environment that has none of the library's dependencies.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gatewright.core.errors import CouldNotRun, GateFailed, UsageError
    from gatewright.core.run import Run
    from gatewright.engines.fork.shims import Reader, Shim
    from gatewright.engines.report import Check
    from gatewright.faces.nox import run_stage
    from gatewright.faces.tasks import namespace
    from gatewright.gates.verdict import Table, Verdict

__version__ = "0.2.0"
__all__ = [
    "Check",
    "CouldNotRun",
    "GateFailed",
    "Reader",
    "Run",
    "Shim",
    "Table",
    "UsageError",
    "Verdict",
    "namespace",
    "run_stage",
]

_HOMES = {
    "Check": "engines.report",
    "CouldNotRun": "core.errors",
    "GateFailed": "core.errors",
    "Reader": "engines.fork.shims",
    "Run": "core.run",
    "Shim": "engines.fork.shims",
    "Table": "gates.verdict",
    "UsageError": "core.errors",
    "Verdict": "gates.verdict",
    "namespace": "faces.tasks",
    "run_stage": "faces.nox",
}

if not TYPE_CHECKING:  # hidden from type checkers, so that they still catch a mistyped name

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'gatewright' has no attribute {name!r}")
        return getattr(import_module(f"gatewright.{_HOMES[name]}"), name)
