"""Pairs the entries of a run with those of a baseline. Pure."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Literal

import msgspec

from gatewright.gates.gas.entry import Entry

Status = Literal["higher", "vanished", "now skipped", "new", "lower", "same", "not gated", "skipped", "kept"]
Pair = tuple[Entry | None, Entry | None]


class Change(msgspec.Struct, frozen=True, gc=False):
    """`entry` is the measured one, else the baseline's. `reason` says why an entry is `kept`."""

    status: Status
    entry: Entry
    old: Entry | None = None
    after: int | None = None
    reason: str = ""

    @property
    def before(self) -> int | None:
        return self.old.gas if self.old else None

    @property
    def compared(self) -> bool:
        return self.status in ("higher", "lower", "same")


# From the most to the least that a row can say about its test.
_KEYS: tuple[tuple[Callable[[Entry], bool], Callable[[Entry], Hashable]], ...] = (
    (lambda old: old.qualified, lambda each: (each.file, each.owner, each.name)),
    (lambda old: bool(old.owner) and not old.qualified, lambda each: (each.kind == "named", each.owner, each.name)),
    (lambda old: not old.owner, lambda each: (each.kind == "named", each.name)),
)


def compare(
    baseline: Sequence[Entry], measured: Sequence[Entry], why_not_run: Callable[[Entry], str | None]
) -> list[Change]:
    pairs: list[Pair] = [(None, new) for new in measured]
    for applies, key in _KEYS:
        if olds := [*filter(applies, baseline)]:
            waiting = [new for old, new in pairs if new and not old]
            pairs = [*(pair for pair in pairs if pair[0]), *_paired(olds, waiting, key)]
    skipped = {(file, each.owner) for each in measured if each.name == "setUp()" for file in ("", each.file)}
    return [_change(old, new, skipped, why_not_run) for old, new in pairs]


def guessed(changes: Sequence[Change]) -> list[str]:
    """The rows that stand for one of several tests, with nothing but their figures to tell which."""
    rows = (each.old for each in changes if each.compared and each.entry.qualified)
    return sorted({row.id for row in rows if row and not row.qualified})


def _paired(olds: Sequence[Entry], news: Sequence[Entry], key: Callable[[Entry], Hashable]) -> Iterator[Pair]:
    measured = _grouped(news, key)
    for name, rows in _grouped(olds, key).items():
        rivals = measured.pop(name, [])
        if len(rows) == 1 == len(rivals):
            yield rows[0], rivals[0]
        else:
            yield from _by_figure(rows, rivals)
    yield from ((None, new) for rivals in measured.values() for new in rivals)


def _grouped(entries: Sequence[Entry], key: Callable[[Entry], Hashable]) -> dict[Hashable, list[Entry]]:
    groups = defaultdict(list)
    for each in entries:
        groups[key(each)].append(each)
    return groups


def _by_figure(olds: list[Entry], news: list[Entry]) -> Iterator[Pair]:
    """Equal numbers pair by rank. Otherwise equal figures pair first, and the rest in the stricter way."""
    spare = _grouped(olds, lambda each: each.gas)
    if len(olds) != len(news):
        unmatched = []
        for new in news:
            if spare.get(new.gas):
                yield spare[new.gas].pop(), new
            else:
                unmatched.append(new)
        olds, news = [old for rows in spare.values() for old in rows], unmatched
    olds, news = (sorted(side, key=lambda each: each.gas or 0) for side in (olds, news))
    both = min(len(olds), len(news))
    yield from zip(olds[:both], news[len(news) - both :], strict=True)
    yield from ((old, None) for old in olds[both:])
    yield from ((None, new) for new in news[: len(news) - both])


def _change(
    old: Entry | None, new: Entry | None, skipped: set[tuple[str, str]], why_not_run: Callable[[Entry], str | None]
) -> Change:
    if new:
        return Change(_status(old, new), new, old, new.gas)
    assert old
    # A `setUp` that skips stands in for every test of its contract.
    if old.kind == "test" and (old.file, old.owner) in skipped:
        return Change("now skipped" if old.gas else "skipped", old, old)
    if reason := why_not_run(old):
        return Change("kept", old, old, reason=reason)
    return Change("not gated" if old.kind == "varying" else "vanished", old, old)


def _status(old: Entry | None, new: Entry) -> Status:
    if new.kind == "varying":
        return "vanished" if old and old.kind == "test" and old.gas else "not gated"
    if new.gas is None:
        return "now skipped" if old and old.gas else "skipped"  # forge writes a skipped test as `(gas: 0)`
    if not old or old.gas is None:
        return "new"
    return "same" if new.gas == old.gas else "higher" if new.gas > old.gas else "lower"
