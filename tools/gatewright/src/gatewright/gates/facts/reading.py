"""What a fact is, and what reading one gives."""

from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple

import msgspec

from gatewright.gates.facts import values
from gatewright.gates.facts.access import Access

Decimals = Annotated[int, msgspec.Meta(ge=0, le=77)]


class Log(NamedTuple):
    block: int
    transaction: str
    cells: list[str]


class Reading(NamedTuple):
    """`value`, `source` and the cells are Markdown. `digest` stands for all that was read, shown or not."""

    value: str
    source: str
    columns: Sequence[str] = ()
    logs: Sequence[Log] = ()
    digest: str = ""


# Raises `ValueError` or `RpcError` where the chain does not hold what was declared.
Read = Callable[[Access], Reading]


def cell(kind: str, value: object, decimals: int | None = None) -> str:
    exact = f"`{values.shown(kind, value)}`"
    return f"{values.scaled(value, decimals)} ({exact})" if decimals and type(value) is int else exact


def require_code(chain: Access, address: str) -> None:
    """For a reading of nothing, which is also what a mistyped address gives."""
    if not chain.code(address):
        raise ValueError(f"there is no contract at {values.shown('address', address)}")
