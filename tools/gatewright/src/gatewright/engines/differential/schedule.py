"""Which cases a run holds. Indices go round the lanes, and no filter changes the case behind an index."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from gatewright.engines.differential.generate import deal
from gatewright.engines.differential.records import Lane, Order, Outline


class Schedule:
    """Every SDK gets the same cases of an operation."""

    def __init__(self, outlines: Sequence[Outline], sdks: Sequence[str], seed: int) -> None:
        self.outlines = {each.name: each for each in outlines}
        self.lanes = [(each.name, sdk) for each in outlines for sdk in sdks if not each.sdks or sdk in each.sdks]
        self._seed = seed

    def at(self, index: int) -> Order:
        turn, lane = divmod(index, len(self.lanes))
        operation, sdk = self.lanes[lane]
        mode, number = deal(self.outlines[operation].modes, turn, self._seed, operation, each_first=True)
        return Order(operation, sdk, mode, self._seed, number, index)

    def first(self, count: int, lanes: Collection[Lane]) -> list[Order]:
        """The first `count` cases of these lanes."""
        places = [place for place, lane in enumerate(self.lanes) if lane in lanes]
        turns = (divmod(number, len(places)) for number in range(count))
        return [self.at(turn * len(self.lanes) + places[place]) for turn, place in turns]

    def share(self, orders: Sequence[Order], number: int, of: int) -> list[Order]:
        """One shard's part. It gets every lane, if there are cases enough."""
        return [each for each in orders if (each.serial or 0) // len(self.lanes) % of == number - 1]

    def examples(self, lanes: Collection[Lane]) -> Iterator[Order]:
        """The cases that must show the known mismatches."""
        for operation, sdk in lanes:
            for known in self.outlines[operation].known:
                if known.sdk in (None, sdk):
                    yield Order(operation, sdk, known.mode, inputs=known.example)


def by_scene(orders: Sequence[Order]) -> list[Order]:
    """In this order a worker builds each scene once."""
    return sorted(orders, key=lambda order: (order.operation, order.mode, order.sdk))
