"""A storage layout as it is stored: solc's, without the ids that change with every edit."""

from hashlib import sha256
from typing import Literal

import msgspec


class Variable(msgspec.Struct, frozen=True, omit_defaults=True):
    """`type` is a key of the layout's types. `contract` is given only where two variables share a name."""

    name: str
    slot: str  # as text, since a slot has 256 bits
    offset: int
    type: str
    contract: str = ""


class Type(msgspec.Struct, frozen=True, omit_defaults=True):
    """`encoding` is what a value is underneath: `address` for a contract, `uint96` for a type that wraps one."""

    kind: Literal["value", "enum", "struct", "array", "list", "mapping"]
    size: str
    encoding: str = ""
    values: tuple[str, ...] = ()
    members: tuple[Variable, ...] = ()
    key: str = ""
    element: str = ""
    length: str = ""


class Namespace(msgspec.Struct, frozen=True):
    """A struct at a slot of its own, which is None if the code computes it in a way that we cannot follow."""

    slot: str | None
    variables: tuple[Variable, ...]


class Layout(msgspec.Struct, frozen=True):
    variables: tuple[Variable, ...]
    namespaces: dict[str, Namespace]
    types: dict[str, Type]

    def __post_init__(self) -> None:
        """A stored layout may have been edited or merged by hand."""
        groups = [self.variables, *(each.variables for each in self.namespaces.values())]
        variables = [each for group in (*groups, *(t.members for t in self.types.values())) for each in group]
        numbers = [*(each.slot for each in variables), *(t.length for t in self.types.values() if t.kind == "array")]
        if wrong := [number for number in numbers if not (number.isascii() and number.isdigit())]:
            raise ValueError(f"`{wrong[0]}` is not a number")
        used = [
            *(each.type for each in variables),
            *(each.element for each in self.types.values() if each.kind in ("array", "list", "mapping")),
            *(each.key for each in self.types.values() if each.kind == "mapping"),
        ]
        if unknown := [name for name in used if name not in self.types]:
            raise ValueError(f"the type `{unknown[0]}` is not described")

    @property
    def digest(self) -> str:
        return sha256(msgspec.json.encode(self, order="deterministic")).hexdigest()[:16]
