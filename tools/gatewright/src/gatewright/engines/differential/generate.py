"""Cases from a seed. They are dealt like cards, not drawn, so a short run leaves no boundary to luck.

All chance comes from hashes: a case is the same on every machine and Python, whichever others run.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from hashlib import shake_256
from math import gcd
from typing import TYPE_CHECKING, TypeVar

from gatewright.engines.differential.records import Band, Draw

if TYPE_CHECKING:
    from gatewright.engines.differential.operation import Amount

Card = TypeVar("Card")

# Where JavaScript's numbers and Solidity's narrower types end.
_WIDTHS = (2**53 + 1, 2**64, 2**96, 2**128 - 1, 2**128, 2**255)


def deal(weights: Mapping[Card, int], number: int, *key: object, each_first: bool = False) -> tuple[Card, int]:
    """The `number`th card of an endless run of shuffled decks, and how many like it came before.

    With `each_first`, a deck begins with one of every card.
    """
    cards, unit = list(weights), gcd(*weights.values())
    copies = tuple(weight // unit for weight in weights.values())
    decks, place = divmod(number, sum(copies))
    deck = _shuffled(copies, (*key, decks), each_first)
    return cards[deck[place]], decks * copies[deck[place]] + deck[:place].count(deck[place])


def draw(amounts: Mapping[str, Amount], weights: Mapping[Band, int], number: int, *key: object) -> Draw:
    """One input is in the case's band. The others are ordinary, so that they do not hide it."""
    inputs = {name: _ordinary(amount, *key, number, name) for name, amount in amounts.items()}
    band, earlier = deal(weights, number, *key)
    values = {"boundary": around_boundaries, "extreme": _extremes}.get(band)
    points = {(name, value): 1 for name, amount in amounts.items() for value in (values(amount) if values else ())}
    if not points:
        return Draw(inputs, "middle")
    (name, value), _ = deal(points, earlier, *key, band)
    return Draw({**inputs, name: value}, band, place({name: value}, amounts))


def around_boundaries(amount: Amount) -> list[int]:
    values = (boundary + step for boundary in amount.boundaries.values() for step in (-1, 0, 1))
    return [value for value in values if amount.least <= value <= amount.most]


def place(inputs: Mapping[str, int], amounts: Mapping[str, Amount]) -> str:
    """Such as `assets at minimum - 1`; empty if no input is near a boundary."""
    steps = {-1: " - 1", 0: "", 1: " + 1"}
    return ", ".join(
        f"{name} at {label}{steps[value - boundary]}"
        for name, value in inputs.items()
        for label, boundary in amounts[name].boundaries.items()
        if value - boundary in steps
    )


def _extremes(amount: Amount) -> list[int]:
    values = (amount.least, amount.least + 1, *_WIDTHS, amount.most - 1, amount.most)
    return [value for value in values if amount.least <= value <= amount.most]


def _ordinary(amount: Amount, *key: object) -> int:
    """Each order of magnitude is as likely as the next."""
    low, high = amount.middle
    if low >= 0:
        bits = _between(low.bit_length(), high.bit_length(), *key, "bits")
        low, high = max(low, 2**bits // 2), min(high, 2**bits - 1)
    return _between(low, high, *key)


@lru_cache(maxsize=256)
def _shuffled(copies: tuple[int, ...], key: tuple[object, ...], each_first: bool) -> list[int]:
    """A card's copies are spread evenly, so part of a deck is in proportion too."""
    spots = (
        (each_first and copy > 0, (copy * 2**32 + _between(0, 2**32 - 1, *key, card, copy)) // count, card)
        for card, count in enumerate(copies)
        for copy in range(count)
    )
    return [card for *_, card in sorted(spots)]


def _between(low: int, high: int, *key: object) -> int:
    size = (high - low).bit_length() // 8 + 16
    return low + int.from_bytes(shake_256("\0".join(map(str, key)).encode()).digest(size)) % (high - low + 1)
