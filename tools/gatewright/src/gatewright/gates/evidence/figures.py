"""What a change did to gas, code size and coverage, from the gates' receipts."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from msgspec.structs import replace

from gatewright.gates.receipts import Receipt
from gatewright.gates.verdict import Table

# What the receipt keeps. Each gate's own receipt has every row.
_MOST_ROWS = 200
_GAS = ("package", "entry", "before", "after", "change", "status")
_SIZE_TITLE = "Code size in bytes, against what `contracts.update` recorded"
_SIZE = ("package", "contract", "before", "after", "change", "headroom")
_COVERAGE = ("package", "code", "metric", "floor at base", "floor", "measured")

Cells = Callable[[dict[str, Any]], Iterator[list[str]]]


def tables(found: Sequence[Receipt], round_to: float) -> list[Table]:
    """A table without rows has its whole message in its title. `round_to` is the step of the coverage floors."""
    # `gas.check` sees no change that `gas.update` has accepted; `gas.diff` compares with the merge base.
    has_base = {each.outcome for each in found if each.stage == "gas.diff"} == {"passed"}
    gas, title = ("gas.diff", "Gas since the merge base") if has_base else ("gas.check", "Gas against the baseline")
    return [
        *_table(found, gas, "changes", Table(title, _GAS, ()), _gas),
        *_table(found, "contracts.check", "sizes", Table(_SIZE_TITLE, _SIZE, ()), _size),
        *_table(found, "coverage.check", "figures", Table("Coverage", _COVERAGE, ()), partial(_coverage, round_to)),
    ]


def _table(found: Sequence[Receipt], stage: str, key: str, empty: Table, cells: Cells) -> Iterator[Table]:
    ours = [each for each in found if each.stage == stage]
    measured = [each.details[key] for each in ours if key in each.details]
    if rows := [*islice((row for entries in measured for entry in entries for row in cells(entry)), _MOST_ROWS)]:
        yield replace(empty, rows=rows)
    elif measured:
        caveat = " in what could be measured" if any(each.outcome not in ("passed", "skipped") for each in ours) else ""
        yield replace(empty, title=f"{empty.title}: no change{caveat}.")


def _gas(row: dict[str, Any]) -> Iterator[list[str]]:
    yield [row["package"], row["id"], *_moved(row["before"], row["after"]), row["status"]]


def _size(row: dict[str, Any]) -> Iterator[list[str]]:
    if row["before"] != row["after"]:
        part = "initcode" if row["before"] and row["before"]["runtime"] == row["after"]["runtime"] else "runtime"
        label = row["id"] + (" (init code)" if part == "initcode" else "")
        moved = _moved(row["before"] and row["before"][part], row["after"][part])
        yield [row["package"], label, *moved, f"{row['limit'][part] - row['after'][part]:,}"]


def _coverage(round_to: float, row: dict[str, Any]) -> Iterator[list[str]]:
    before = row["floor"] if row["base_floor"] is None else row["base_floor"]
    # A floor is the measured figure rounded down.
    if before is None or before != row["floor"] or not before <= row["percent"] < round(before + round_to, 2):
        shown = ("-" if value is None else f"{value:g}%" for value in (row["base_floor"], row["floor"], row["percent"]))
        yield [row["package"], row["code"], row["metric"], *shown]


def _moved(before: int | None, after: int | None) -> list[str]:
    sides = ["" if value is None else f"{value:,}" for value in (before, after)]
    if before is None or after is None:
        return [*sides, ""]
    return [*sides, f"{after - before:+,}" + (f" ({(after - before) / before:+.2%})" if before else "")]
