"""Turns solc's storage layouts into ours, with what only the syntax tree knows: enum values, wrapped types."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import Any

from gatewright.gates.contracts.storage.layout import Type, Variable
from gatewright.gates.contracts.storage.syntax import Node, Syntax

_DECLARED = re.compile(r"t_(enum|userDefinedValueType)\([\w$]+\)([0-9]+)")
_HAS_ID = re.compile(r"t_(?:struct|enum|userDefinedValueType)\(")


class Reader:
    """Gathers in `types` those of every layout that it reads."""

    def __init__(self, syntax: Syntax) -> None:
        self.types: dict[str, Type] = {}
        self._syntax = syntax
        self._theirs: dict[str, Node] = {}
        self._keys: dict[str, str] = {}
        self._taken: set[str] = set()

    def state(self, layout: Node) -> tuple[Variable, ...]:
        self._theirs |= layout["types"] or {}
        return self._variables(layout["storage"])

    def members(self, layout: Node) -> tuple[Variable, ...]:
        """Of the struct that is the layout's one variable."""
        self._theirs |= layout["types"]
        return self._variables(self._theirs[layout["storage"][0]["type"]]["members"])

    def _variables(self, items: Sequence[Node]) -> tuple[Variable, ...]:
        uses = Counter(item["label"] for item in items)
        return tuple(
            Variable(
                item["label"],
                item["slot"],
                item["offset"],
                self._key(item["type"]),
                self._syntax.top_of[item["astId"]]["name"] if uses[item["label"]] > 1 else "",
            )
            for item in items
        )

    def _key(self, id: str) -> str:
        """A type's label, with a number if two files declare types of that name."""
        if id not in self._keys:
            label = self._theirs[id]["label"]
            keys = (f"{label} #{number}" if number > 1 else label for number in count(1))
            self._keys[id] = key = next(key for key in keys if key not in self._taken or not _HAS_ID.search(id))
            self._taken.add(key)
            self.types[key] = self._type(id, self._theirs[id])
        return self._keys[id]

    def _type(self, id: str, theirs: Node) -> Type:
        size, label = theirs["numberOfBytes"], theirs["label"]
        if "members" in theirs:
            return Type("struct", size, members=self._variables(theirs["members"]))
        if theirs["encoding"] == "mapping":
            return Type("mapping", size, key=self._key(theirs["key"]), element=self._key(theirs["value"]))
        if theirs["encoding"] == "dynamic_array":
            return Type("list", size, element=self._key(theirs["base"]))
        if "base" in theirs:
            return Type("array", size, element=self._key(theirs["base"]), length=label.rpartition("[")[2][:-1])
        if declared := _DECLARED.fullmatch(id):
            node: Any = self._syntax.nodes[int(declared[2])]
            if declared[1] == "enum":
                return Type("enum", size, values=tuple(member["name"] for member in node["members"]))
            label = node["underlyingType"]["typeDescriptions"]["typeString"]
        return Type("value", size, "address" if label.startswith(("contract ", "address")) else label)
