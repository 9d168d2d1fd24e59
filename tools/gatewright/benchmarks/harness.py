"""Times whole commands side by side."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    """`goal` is the least ratio of their time to ours; `most_extra` is a goal in seconds instead."""

    work: str
    against: str
    ours: float
    theirs: float
    goal: float | None = None
    most_extra: float | None = None

    HEADER = "| work | against | ours | theirs | ratio | goal |\n|---|---|--:|--:|--:|---|"

    @property
    def line(self) -> str:
        if self.most_extra is None:
            figure, goal = f"{self.theirs / self.ours:.2f}x", f"{self.goal:.3g}x" if self.goal else ""
        else:
            figure, goal = f"{self.ours - self.theirs:+.2f} s", f"+{self.most_extra:g} s"
        times, missed = f"{self.ours:.2f} s | {self.theirs:.2f} s", "" if self.met else ", missed"
        return f"| {self.work} | {self.against} | {times} | {figure} | {goal}{missed} |"

    @property
    def met(self) -> bool:
        if self.most_extra is not None:
            return self.ours - self.theirs <= self.most_extra
        return self.goal is None or self.theirs / self.ours >= self.goal


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def side_by_side(*contenders: Callable[[], object], rounds: int = 3) -> list[float]:
    """The median time of each. They take turns, so that a busy moment hits all alike."""
    times = [[timed(work) for work in contenders] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]
