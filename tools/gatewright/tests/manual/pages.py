"""Reads the manual's tables and examples, and describes the configuration in the manual's words."""

import json
import re

import msgspec
from gatewright.core.config import Config
from markdown_it import MarkdownIt
from msgspec import inspect
from support import CHECKOUT

DOCS = CHECKOUT / "docs"


def sections(page):
    """The text under each second-level heading."""
    parts = re.split(r"(?m)^## (.+)\n", (DOCS / page).read_text())
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def rows(text):
    """The cells of each table row that starts with code, headers aside."""
    lines = re.findall(r"(?m)^\| `.*$(?!\n\|-)", text)
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def code(text):
    return re.findall(r"`([^`]+)`", text)


def blocks(path, language):
    tokens = MarkdownIt().parse(path.read_text())
    return [token for token in tokens if token.type == "fence" and token.info == language]


def keys():
    """Each key's dotted path, with its type and default."""
    return dict(_keys(inspect.type_info(Config), ""))


def _keys(struct, prefix):
    for field in struct.fields:
        table, path = _table(field.type, prefix + field.encode_name)
        if table:
            yield from _keys(table, f"{path}.")
        else:
            yield path, (_type(field.type), _default(field))


def _table(shape, path):
    """The struct that a key holds, if any, and the path to it."""
    match shape:
        case inspect.StructType():
            return shape, path
        case inspect.DictType(value_type=inspect.StructType() as struct):
            return struct, f"{path}.NAME"
        case inspect.VarTupleType(item_type=inspect.StructType() as struct):
            return struct, f"{path}[]"
        case inspect.UnionType(types=(inspect.StructType() as struct, _)):
            return struct, path
    return None, path


def _type(shape):
    match shape:
        case inspect.UnionType():
            return " or ".join(_type(each) for each in shape.types if not isinstance(each, inspect.NoneType))
        case inspect.LiteralType():
            return ", ".join(f'`"{value}"`' for value in shape.values)
        case inspect.VarTupleType():
            return f"array of {_type(shape.item_type)}"
        case inspect.DictType():
            return f"table of {_type(shape.value_type)}"
        case inspect.IntType():
            return f"integer{_range(shape)}"
        case inspect.FloatType():
            return f"number{_range(shape)}"
    return {inspect.StrType: "string", inspect.BoolType: "boolean"}[type(shape)]


def _range(shape):
    bounds = {"above": shape.gt, "from": shape.ge, "up to": None if shape.le == 2**63 - 1 else shape.le}
    return "".join(f" {word} {bound:,}" for word, bound in bounds.items() if bound is not None)


def _default(field):
    if field.required:
        return "required"
    value = field.default_factory() if field.default is msgspec.NODEFAULT else field.default
    return "" if value in (None, "", (), {}) else f"`{json.dumps(value)}`"
