"""Turns a rejected configuration into an error that names the key at fault.

msgspec's own message has no suggestion, and shows `[...]` in place of a dictionary's key.
"""

from collections.abc import Iterator
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from gatewright.core.errors import UsageError, suggest


def explain(value: Any, shape: Any, where: str) -> UsageError:
    """The error for the innermost part of `value` that does not fit `shape`."""
    for part, part_shape, part_where in _parts(value, _bare(shape), where):
        if _complaint(part, part_shape):
            return explain(part, part_shape, part_where)
    if get_origin(_bare(shape)) is Literal:
        return UsageError(f"pyproject.toml: {where} cannot be `{value}`.", _choices(value, shape))
    return UsageError(
        f"pyproject.toml: {where} is wrong: {_complaint(value, shape)}.",
        "Correct it; configuration.md in the manual lists every key.",
    )


def _parts(value: Any, shape: Any, where: str) -> Iterator[tuple[Any, Any, str]]:
    if isinstance(value, dict) and (fields := _fields(shape)):
        for key, item in value.items():
            if key not in fields:
                homes = " or ".join(f"[{home}]" for home in _tables_with(key, shape, where))
                remedy = f"It belongs in {homes}." if homes else suggest(key, fields)
                raise UsageError(f"pyproject.toml: unknown key `{key}` in [{where}].", remedy)
            yield item, fields[key], f"{where}.{key}"
    elif isinstance(value, dict) and get_origin(shape) is dict:
        key_shape, item_shape = get_args(shape)
        for key, item in value.items():
            yield key, key_shape, f"a name in [{where}]"
            yield item, item_shape, f"{where}.{key}"
    elif isinstance(value, list) and get_origin(shape) in (tuple, list):
        yield from ((item, get_args(shape)[0], f"{where}[{index}]") for index, item in enumerate(value))


def _fields(shape: Any) -> dict[str, Any]:
    """The keys of a table, with their shapes."""
    is_table = isinstance(shape, type) and issubclass(shape, msgspec.Struct)
    return {field.encode_name: field.type for field in msgspec.structs.fields(shape)} if is_table else {}


def _tables_with(key: str, shape: Any, where: str) -> Iterator[str]:
    """The tables within `shape` that have `key`."""
    if get_origin(shape := _bare(shape)) is dict:
        yield from _tables_with(key, get_args(shape)[1], f"{where}.NAME")
    for name, inner in _fields(shape).items():
        yield from [where] if name == key else _tables_with(key, inner, f"{where}.{name}")


def _bare(shape: Any) -> Any:
    """`shape` without constraints and without `| None`, which TOML cannot spell."""
    if get_origin(shape) is Annotated:
        return _bare(get_args(shape)[0])
    members = [member for member in get_args(shape) if member is not type(None)]
    return _bare(members[0]) if get_origin(shape) in (Union, UnionType) and len(members) == 1 else shape


def _choices(value: object, shape: Any) -> str:
    return suggest(str(value), map(str, get_args(_bare(shape))))


def _complaint(value: Any, shape: Any) -> str | None:
    try:
        msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        return str(error).replace(" | null", "").rstrip(".")
    return None
