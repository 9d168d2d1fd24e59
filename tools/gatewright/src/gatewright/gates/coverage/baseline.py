"""A package's `baselines/coverage.json`: its floors, and the terms on which they were measured."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec

from gatewright.core.config.section import Percent
from gatewright.gates.coverage.model import Language, Metric
from gatewright.gates.tree import Tree
from gatewright.gates.verdict import plural

SCHEMA = 1

Floors = dict[Language, dict[Metric, Percent]]


class Terms(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Figures under another `mode` are not compared. Only the patterns that touch the package are listed."""

    mode: dict[str, bool | int]
    tiers: list[str]
    tools: dict[str, str] = {}
    include: list[str] = []
    exclude: list[str] = []
    ignore_comments: int = 0
    fixed_floors: dict[str, float] = {}
    files: list[str]


class Reason(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Why the scope was narrowed or a floor lowered, with what changed and the floors that it led to."""

    reason: str
    changes: list[str]
    floors: Floors


class Baseline(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    schema: int
    floors: Floors
    reasons: list[Reason] = []
    scope: Terms


class Drift(NamedTuple):
    """How the scope differs from an earlier one. What `narrowed` it hides code, and so needs a reason."""

    narrowed: Sequence[str] = ()
    other: Sequence[str] = ()

    @property
    def changes(self) -> list[str]:
        return [*self.narrowed, *self.other]


def read(tree: Tree, path: str) -> Baseline | None:
    return tree.stored(tree.root / path, Baseline, SCHEMA)


def drift(before: Terms | None, now: Terms, escaped: Sequence[str]) -> Drift:
    """`escaped` are files that counted before, still exist, and no longer count. A new file is no change of scope."""
    left = [f"{path} left the scope" for path in escaped]
    return Drift([*left, *_narrowings(before, now)], list(_others(before, now))) if before else Drift(left)


def differences(before: Mapping[str, object], now: Mapping[str, object]) -> list[str]:
    def shown(value: object) -> str:
        return "unset" if value is None else str(value).lower()

    changed = (name for name in {**before, **now} if before.get(name) != now.get(name))
    return [f"{name} was {shown(before.get(name))} and is {shown(now.get(name))}" for name in changed]


def _narrowings(before: Terms, now: Terms) -> Iterator[str]:
    """No sentence depends on `before`, so a recorded one still matches after the merge base has moved."""
    yield from (f"`{pattern}` is excluded" for pattern in now.exclude if pattern not in before.exclude)
    if now.ignore_comments > before.ignore_comments:
        yield f"code is hidden by {plural(now.ignore_comments, 'ignore comment')}"
    for name, floor in before.fixed_floors.items():
        if name not in now.fixed_floors:
            yield f"the fixed floor of {name} is gone"
        elif now.fixed_floors[name] < floor:
            yield f"the fixed floor of {name} fell to {now.fixed_floors[name]:g}%"


def _others(before: Terms, now: Terms) -> Iterator[str]:
    yield from differences({**before.mode, **before.tools}, {**now.mode, **now.tools})
    yield from differences({"tiers": "+".join(before.tiers)}, {"tiers": "+".join(now.tiers)})
    yield from (f"`{pattern}` is no longer excluded" for pattern in before.exclude if pattern not in now.exclude)
    yield from (f"`{pattern}` is included" for pattern in now.include if pattern not in before.include)
    if now.ignore_comments < before.ignore_comments:
        yield "there are fewer ignore comments"
    if gone := set(before.files) - set(now.files):
        yield f"{plural(len(gone), 'file')} gone from the scope"
