"""Finds the limit and the budget of an entry. Pure."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import translate
from fractions import Fraction
from functools import cache
from typing import Generic, TypeVar

from gatewright.core.config.gas import Gas
from gatewright.gates.gas.entry import Entry

T = TypeVar("T")


class Keys(Generic[T]):
    """A table keyed by ids and patterns. An id beats a pattern, and a longer key a shorter one."""

    def __init__(self, table: Mapping[str, T]) -> None:
        self.table = table
        # Only `*` is special: signatures are full of brackets.
        globs = {key: key.replace("[", "[[]").replace("?", "[?]") for key in table if "*" in key}
        self._patterns = {key: re.compile(translate(glob)) for key, glob in globs.items()}
        # Most entries match none, which one expression tells sooner than each in turn.
        self._any = re.compile("|".join(each.pattern for each in self._patterns.values()) or "(?!)")

    def matching(self, package: str, entry: Entry) -> list[str]:
        if not self.table:
            return []
        ids = _spellings(package, entry)
        hits = [*filter(self._any.match, ids)]
        patterns = (key for key, pattern in self._patterns.items() if any(map(pattern.match, hits))) if hits else ()
        return [*(id for id in ids if id in self.table), *patterns]

    def value(self, package: str, entry: Entry) -> T | None:
        keys = self.matching(package, entry)
        return self.table[max(keys, key=lambda key: ("*" not in key, len(key)))] if keys else None

    def unmatched(self, entries: Iterable[tuple[str, Entry]]) -> list[str]:
        used = {key for package, entry in entries for key in self.matching(package, entry)} if self.table else ()
        return [key for key in self.table if key not in used]


class Policy:
    def __init__(self, config: Gas) -> None:
        self.default = config.max_increase_percent
        self.limits, self.budgets = Keys(config.limits), Keys(config.budgets)

    def limit(self, package: str, entry: Entry) -> float:
        own = self.limits.value(package, entry)
        return self.default if own is None else own


def exceeds(before: int, after: int, percent: float) -> bool:
    """Exact, with the percentage as it was typed: 0.3 is three tenths, which no float is."""
    numerator, denominator = _as_typed(percent)
    return (after - before) * 100 * denominator > before * numerator


@cache
def _as_typed(percent: float) -> tuple[int, int]:
    return Fraction(str(percent)).as_integer_ratio()


def _spellings(package: str, entry: Entry) -> list[str]:
    """`[package:][path:]Contract:test[()]`, or `[package:]group:name`."""
    ids = [entry.short_id]
    if entry.kind != "named":
        ids += [entry.short_id.partition("(")[0]]
        ids += [f"{entry.file}:{id}" for id in ids if entry.file]
    return [*ids, *(f"{package}:{id}" for id in ids)]
