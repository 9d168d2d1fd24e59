"""Looks for a simpler case with the same mismatch: small, round, or at a boundary."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from gatewright.engines.differential.generate import around_boundaries
from gatewright.engines.differential.operation import Amount


def simplest(
    inputs: dict[str, int], amounts: Mapping[str, Amount], still_shows: Callable[[dict[str, int]], bool]
) -> dict[str, int]:
    """At most two tries for each digit of an input, and three for each boundary."""
    for name, amount in amounts.items():
        tries = ({**inputs, name: value} for value in dict.fromkeys(_simpler(inputs[name], amount)))
        inputs = next(filter(still_shows, tries), inputs)
    return inputs


def _simpler(value: int, amount: Amount) -> Iterator[int]:
    sign, size = -1 if value < 0 else 1, abs(value)
    powers = [10**digits for digits in range(len(str(size)))]
    marks = sorted({0, amount.least, *(sign * power for power in powers), *around_boundaries(amount)}, key=abs)
    rounded = [] if value in marks else [sign * (size - size % power) for power in reversed(powers)]
    return (each for each in (*marks, *rounded) if abs(each) < size and amount.least <= each <= amount.most)
