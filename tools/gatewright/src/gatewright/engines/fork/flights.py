"""Work that many may ask for at once, and that is done once."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Flights:
    """Running work by key. With `keep`, a result is remembered too; an error never is."""

    def __init__(self, *, keep: bool = False) -> None:
        self._keep = keep
        self._running: dict[Hashable, asyncio.Future[Any]] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._running

    def start(self, key: Hashable, work: Callable[[], Awaitable[T]]) -> "asyncio.Future[T]":
        if key not in self._running:
            self._running[key] = asyncio.ensure_future(work())
            self._running[key].add_done_callback(lambda done: self._land(key, done))
        return self._running[key]

    async def join(self, key: Hashable, work: Callable[[], Awaitable[T]]) -> T:
        """The work goes on when one asker gives up, as Foundry does with the loser of a race."""
        return await asyncio.shield(self.start(key, work))

    def _land(self, key: Hashable, done: "asyncio.Future[Any]") -> None:
        if done.cancelled() or done.exception() or not self._keep:
            del self._running[key]
