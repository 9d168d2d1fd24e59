"""Adds settings to a TOML text. A value that is there stays, and so does every comment and blank line."""

import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable, Item, Table

from gatewright.core.errors import UsageError
from gatewright.scaffold.draft import joined

_WIDEST = 90


class Extend(tuple[Any, ...]):
    """Entries to add to an array, where a plain list is set only if the key is absent."""


def merge(text: str, table: Sequence[str], values: Mapping[str, Any]) -> str:
    """Each way of editing is checked by parsing what it gives, so none can change another setting."""
    before, expected = tomllib.loads(text), tomllib.loads(text)
    try:
        _apply(expected, table, values)
    except (AttributeError, TypeError):
        raise _refusal(table, values) from None
    if expected == before:
        return text
    for edit in (_appended, _edited):
        try:
            if tomllib.loads(merged := edit(text, table, values)) == expected:
                return merged
        except (tomllib.TOMLDecodeError, TOMLKitError, ValueError):
            continue
    raise _refusal(table, values)


def lookup(document: Mapping[str, Any], *keys: str) -> Any:
    """None where a key is absent, or where what should be a table is not."""
    found: Any = document
    for key in keys:
        found = found.get(key) if isinstance(found, Mapping) else None
    return found


def _apply(document: Any, table: Sequence[str], values: Mapping[str, Any]) -> None:
    for key in table:
        document = document.setdefault(key, {})
    for key, value in values.items():
        if key not in document:
            document[key] = list(value) if isinstance(value, Extend) else value
        elif isinstance(value, Extend):
            document[key].extend(entry for entry in value if entry not in document[key])


def _appended(text: str, table: Sequence[str], values: Mapping[str, Any]) -> str:
    """A new table goes at the end, where it moves nothing."""
    return joined(text, _block(table, values))


def _edited(text: str, table: Sequence[str], values: Mapping[str, Any]) -> str:
    document = tomlkit.parse(text)
    parent: Any = document
    for key in table:
        if key not in parent:
            parent[key] = tomlkit.inline_table()
        parent = parent[key]
    for key, value in values.items():
        if key not in parent:
            parent[key] = _item(value, wrap=isinstance(parent, Table))
        elif isinstance(value, Extend):
            parent[key].extend([entry for entry in value if entry not in parent[key]])
    return document.as_string()


def _block(table: Sequence[str], values: Mapping[str, Any]) -> str:
    lines = [f"{tomlkit.key(key).as_string()} = {_item(value).as_string()}\n" for key, value in values.items()]
    return f"[{'.'.join(tomlkit.key(key).as_string() for key in table)}]\n" + "".join(lines)


def _item(value: Any, wrap: bool = True) -> Item:
    if isinstance(value, dict):
        pairs = ", ".join(f"{key} = {_item(each).as_string()}" for key, each in value.items())
        inline: InlineTable = tomlkit.value(f"{{ {pairs} }}")  # type: ignore[assignment]
        return inline
    if isinstance(value, Extend | list):
        array = tomlkit.array()
        array.extend(value)
        return array.multiline(wrap and len(array.as_string()) > _WIDEST)
    return tomlkit.value(f"{value:_}") if type(value) is int and value >= 10**6 else tomlkit.item(value)


def _refusal(table: Sequence[str], values: Mapping[str, Any]) -> UsageError:
    return UsageError(
        f"The settings above cannot be merged into [{'.'.join(table)}] as pyproject.toml has it.",
        "Add them by hand, and run the command again.",
        output=_block(table, values),
    )
