"""A table as lines of text, in which no figure is cut and the last column's prose stays readable."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

Row = Sequence[str]

_GAP, _LONGEST_LABEL, _NARROWEST_TEXT, _NARROWEST_PROSE = 2, 20, 12, 32
_STYLES = {"passed": "green", "failed": "red", "error": "red", "skipped": "yellow"}


class _Column(NamedTuple):
    title: str
    cells: Sequence[str]
    width: int


def lines(titles: Row, rows: Sequence[Row], room: int | None) -> Iterator[str]:
    """`room` is the width to fit; by default, the terminal's."""
    console = Console(width=room)
    room, columns = console.width, _fitted(titles, rows, console.width)
    if len(columns) == 1 or not _is_cramped(columns[-1]):
        yield from _drawn(console, columns, rows)
        return
    columns = _fitted(titles[:-1], rows, room)
    yield from _drawn(console, columns, [])
    for *cells, prose in rows:
        yield from _drawn(console, columns, [cells], heading=False)
        wrapped = textwrap.wrap(prose, max(room - 4, 1), break_long_words=False, break_on_hyphens=False)
        yield from (f"    {line}" for line in wrapped)


def _fitted(titles: Row, rows: Sequence[Row], room: int) -> list[_Column]:
    """Columns of short cells never wrap, though their titles may. The others share what is left, shortest first."""
    cells = [[row[index] for row in rows] for index in range(len(titles))]
    longest = [_longest(column) for column in cells]
    widths = [max(length, len(title)) for length, title in zip(longest, titles, strict=True)]
    if sum(min(width, _LONGEST_LABEL) + _GAP for width in widths) > room:
        widths = [max(length, _longest(title.split())) for length, title in zip(longest, titles, strict=True)]
    prose = sorted((at for at, length in enumerate(longest) if length > _LONGEST_LABEL), key=widths.__getitem__)
    left = room - _GAP * (len(widths) - 1) - sum(width for at, width in enumerate(widths) if at not in prose)
    for done, at in enumerate(prose):
        widths[at] = min(widths[at], max(left // (len(prose) - done), _NARROWEST_TEXT))
        left -= widths[at]
    return [*map(_Column, titles, cells, widths)]


def _is_cramped(column: _Column) -> bool:
    """Whether a word, such as a path, would be cut, or a sentence would run down a narrow strip."""
    words = [word for cell in column.cells for word in cell.split()]
    return _longest(words) > column.width or column.width < min(_longest(column.cells), _NARROWEST_PROSE)


def _longest(texts: Sequence[str]) -> int:
    return max(map(len, texts), default=0)


def _drawn(console: Console, columns: Sequence[_Column], rows: Sequence[Row], *, heading: bool = True) -> list[str]:
    table = Table(box=box.SIMPLE_HEAD, show_header=heading, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        figures = all(re.fullmatch(r"[-+\d.,%]*( s)?", cell) for cell in column.cells)
        table.add_column(
            Text(column.title), justify="right" if figures else "left", overflow="fold", width=column.width
        )
    for row in rows:
        table.add_row(*(Text(cell, _STYLES.get(cell, "")) for cell in row))
    # rich would cut figures to fit. A line that the terminal wraps loses nothing.
    console.width = sum(column.width + _GAP for column in columns) + _GAP
    with console.capture() as capture:
        console.print(table)
    return [line.rstrip() for line in capture.get().splitlines()]
