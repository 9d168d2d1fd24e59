"""Spreads work in Python over the cores, which threads cannot use. Run as a module, it is one worker."""

import os
import pickle
import sys
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from typing import TypeVar

from gatewright.core import process

T = TypeVar("T")
R = TypeVar("R")

# Files that it takes to repay a worker's start.
LEAST_SHARE = 200


def spread(work: Callable[[T], R], items: Sequence[T], jobs: int) -> list[R]:
    """`work` on each item, in their order. It must change nothing, and it, the items and its results must pickle."""
    count = min(jobs, len(items) // LEAST_SHARE)
    if count < 2:
        return [*map(work, items)]
    # Dealt like cards, since neighbouring files tend to be equally long.
    shares = process.side_by_side(lambda first: _by_worker(work, items[first::count]), range(count), count)
    return [shares[index % count][index // count] for index in range(len(items))]


def _by_worker(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    argv = [sys.executable, "-P", "-m", __name__]
    result = process.run(argv, env=os.environ, stdin=_packed((work, items)), timeout=None)
    # Whatever stopped the worker is met again here, where it gets its usual message.
    return [*pickle.loads(b64decode(result.stdout))] if result.ok else [*map(work, items)]


def _packed(value: object) -> str:
    return b64encode(pickle.dumps(value)).decode()


if __name__ == "__main__":
    asked, share = pickle.loads(b64decode(sys.stdin.read()))
    sys.stdout.write(_packed([*map(asked, share)]))
