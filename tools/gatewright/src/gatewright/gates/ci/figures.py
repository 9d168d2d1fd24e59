"""What a change did to gas, code size and coverage, from the gates' receipts."""

from collections.abc import Iterator, Sequence
from typing import Any

from gatewright.gates.receipts import Receipt
from gatewright.gates.verdict import Table

# What the receipt keeps. Each gate's own receipt has every row.
_MOST_ROWS = 200


def tables(found: Sequence[Receipt]) -> list[Table]:
    """A table without rows has its whole message in its title."""
    # `gas.check` sees no change that `gas.update` has accepted; `gas.diff` compares with the merge base.
    since_base = [each for each in found if each.stage == "gas.diff"]
    comparable = since_base and all(each.outcome == "passed" for each in since_base)
    gas, title = ("gas.diff", "Gas since the merge base") if comparable else ("gas.check", "Gas against the baseline")
    kinds = (
        (title, gas, "changes", ("package", "entry", "before", "after", "change", "status"), _gas),
        (
            "Code size in bytes",
            "contracts.check",
            "sizes",
            ("package", "contract", "before", "after", "change", "headroom"),
            _size,
        ),
        (
            "Coverage",
            "coverage.check",
            "figures",
            ("package", "code", "metric", "floor at base", "floor", "measured"),
            _coverage,
        ),
    )
    made = []
    for title, stage, key, columns, cells in kinds:
        ours = [each for each in found if each.stage == stage]
        if measured := [each.details[key] for each in ours if key in each.details]:
            rows = [row for details in measured for entry in details for row in cells(entry)]
            whole = all(each.outcome == "passed" for each in ours)
            quiet = "no change" if whole else "no change in what could be measured"
            made.append(Table(title if rows else f"{title}: {quiet}.", columns, rows[:_MOST_ROWS]))
    return made


def _gas(row: dict[str, Any]) -> Iterator[list[str]]:
    yield [row["package"], row["id"], *_moved(row["before"], row["after"]), row["status"]]


def _size(row: dict[str, Any]) -> Iterator[list[str]]:
    if row["before"] != row["after"]:
        part = "initcode" if row["before"] and row["before"]["runtime"] == row["after"]["runtime"] else "runtime"
        label = row["id"] + (" (init code)" if part == "initcode" else "")
        moved = _moved(row["before"] and row["before"][part], row["after"][part])
        yield [row["package"], label, *moved, f"{row['limit'][part] - row['after'][part]:,}"]


def _coverage(row: dict[str, Any]) -> Iterator[list[str]]:
    before = row["floor"] if row["base_floor"] is None else row["base_floor"]
    # A floor is the measured figure rounded down, by default to a tenth.
    if before is None or before != row["floor"] or not before <= row["percent"] < round(before + 0.1, 2):
        shown = ("-" if value is None else f"{value:g}%" for value in (row["base_floor"], row["floor"], row["percent"]))
        yield [row["package"], row["code"], row["metric"], *shown]


def _moved(before: int | None, after: int | None) -> list[str]:
    sides = ["" if value is None else f"{value:,}" for value in (before, after)]
    if before is None or after is None:
        return [*sides, ""]
    return [*sides, f"{after - before:+,}" + (f" ({(after - before) / before:+.2%})" if before else "")]
