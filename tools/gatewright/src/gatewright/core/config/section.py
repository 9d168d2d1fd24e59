"""What the tables under `[tool.gatewright]` have in common."""

from typing import Annotated, Any, Literal

import msgspec

# Names and paths put a test in one of these; the rest are unit tests.
NamedTier = Literal["invariant", "integration", "fork", "e2e", "live"]
Tier = Literal["unit", NamedTier]
Lane = Literal["hermetic", "external-readonly", "live"]
Seconds = Annotated[float, msgspec.Meta(gt=0, le=604_800)]
Percent = Annotated[float, msgspec.Meta(ge=0, le=100)]
# Names end up in file names and workflow matrices.
Name = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]
Command = Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]

# Subclasses inherit these. Spelled out in the class line, mypy would make each one repeat `frozen=True`.
_STRICT: dict[str, Any] = {"frozen": True, "forbid_unknown_fields": True, "rename": "kebab"}


class Section(msgspec.Struct, **_STRICT):
    """A table with kebab-case keys. A `ValueError` from `__post_init__` is shown with the table's name."""
