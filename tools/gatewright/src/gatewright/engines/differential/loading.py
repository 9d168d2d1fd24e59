"""Reads the project's Python files: its operations, and its adapters."""

from __future__ import annotations

import math
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any, SupportsFloat

import gatewright
from gatewright.core.errors import UsageError, suggest
from gatewright.engines.differential.operation import Operation
from gatewright.engines.differential.records import Outline, Registered


class NodeError(Exception):
    """What an adapter threw in Node: its own name and message, then its stack."""


def names_in(path: str) -> dict[str, Any]:
    """Run a file, which can import its neighbours."""
    if (folder := str(Path(path).parent)) not in sys.path:
        sys.path.append(folder)
    try:
        return runpy.run_path(path, run_name=Path(path).stem)
    except Exception as error:
        raise UsageError(f"Cannot load {path}: {summary(error)}", output=trace(error)) from None


def operations(path: str) -> dict[str, Operation]:
    """Every subclass is one, so that none can be left off a list. A shared base starts with an underscore."""
    kinds = {name: each for name, each in names_in(path).items() if _is_operation(name, each)}
    found = {name.lower(): _made(path, each) for name, each in kinds.items()}
    if len(found) < len(kinds):
        raise UsageError(f"{path} has operations whose names differ only in case: {', '.join(kinds)}.", "Rename one.")
    if not found:
        raise UsageError(f"{path} has no operation.", "Write a subclass of `gatewright.differential.Operation`.")
    return found


def outline(name: str, operation: Operation) -> Outline:
    modes = {mode.name: mode.weight for mode in operation.modes}
    if not modes or len(modes) < len(operation.modes):
        raise UsageError(f"`{name}` needs at least one mode, and another name for each.")
    if wrong := [key for key, most in operation.tolerance.items() if not _is_bound(most)]:
        raise UsageError(f"The `tolerance` of `{name}` for `{wrong[0]}` is no bound.", "Give a number from 0.")
    plainest = operation.modes[0].name
    known = [Registered(k.kind, k.reason, k.mode or plainest, dict(k.example), k.sdk) for k in operation.known]
    for each in known:
        if each.mode not in modes:
            raise UsageError(f"A known mismatch of `{name}` names the mode `{each.mode}`.", suggest(each.mode, modes))
    return Outline(name, modes, [mode.name for mode in operation.modes if mode.required], known, list(operation.sdks))


def summary(error: BaseException) -> str:
    first = str(error).partition("\n")[0][:300]
    named = first if isinstance(error, NodeError) else f"{type(error).__name__}: {first}"
    return named.removesuffix(": ").rstrip(".") + "."


def trace(error: BaseException) -> str:
    """The frames of the project's code, without the harness's."""
    library = str(Path(gatewright.__file__).parent)
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith((library, "<frozen"))]
    return "".join([*traceback.format_list(theirs), *traceback.format_exception_only(error)])


def _is_bound(value: object) -> bool:
    return isinstance(value, SupportsFloat) and 0 <= float(value) < math.inf


def _is_operation(name: str, value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Operation) and value is not Operation and name[0] != "_"


def _made(path: str, kind: type[Operation]) -> Operation:
    try:
        return kind()
    except TypeError as error:
        remedy = "If it is only a base for others, start its name with an underscore."
        raise UsageError(f"{path}: {error}.", remedy) from None
