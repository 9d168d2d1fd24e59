"""Coverage as static HTML: a page of packages, a page of files for each, and a page for each file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from html import escape
from pathlib import Path

from gatewright.core import secrets
from gatewright.gates.coverage.model import METRICS, Coverage, Figure, Figures, File, figures, line_of
from gatewright.gates.coverage.scope import Scope, source_text
from gatewright.gates.verdict import Table, Verdict

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'self' file:">
<link rel="stylesheet" href="style.css">"""


def render(root: Path, scope: Scope, coverage: Coverage, verdict: Verdict) -> Iterator[tuple[str, str]]:
    """Names and texts, one page at a time, so that a large repository is never in memory whole."""
    packages, left_out = defaultdict(list), defaultdict(list)
    for path in coverage:
        packages[scope.sources[path].package.name].append(path)
    for path, why in scope.left_out.items():
        left_out[f"Out of scope, {why}"].append(path)
    for each in verdict.not_run:
        left_out[f"Not run ({each.reason})"].append(each.id)
    totals = {name: figures(coverage[path] for path in paths) for name, paths in packages.items()}
    notes = [f"<p>{escape(secrets.mask(note))}</p>" for note in verdict.notes]
    lead = [f"<h2>{escape(secrets.mask(verdict.reason))}</h2>"] if verdict.reason else []
    lists = [_folded(secrets.mask(why), paths) for why, paths in sorted(left_out.items())]
    yield "style.css", Path(__file__).with_name("pages.css").read_text()
    body = [*lead, _table("package", totals), _floors(verdict.tables[0]), *notes, *lists]
    yield "index.html", _page("Coverage", [], body)
    home = _link("index.html", "Coverage")
    for name, paths in packages.items():
        by_file = {path: figures([coverage[path]]) for path in paths}
        yield _name("package", name), _page(name, [home], [_table("file", by_file)])
        for path in paths:
            body = [_table("file", {path: by_file[path]}), *_source(source_text(root / path), coverage[path])]
            yield _name("file", path), _page(path, [home, _link(_name("package", name), name)], body)


def _name(kind: str, subject: str) -> str:
    """A digest, since a path may be too long for a file name, or differ from another only in case."""
    return f"{kind}-{sha256(subject.encode()).hexdigest()[:16]}.html"


def _link(target: str, text: str) -> str:
    return f'<a href="{target}">{escape(text)}</a>'


def _page(title: str, trail: Sequence[str], body: Iterable[str]) -> str:
    heading = f"<title>{escape(title)}</title>\n<nav>{' / '.join(trail)}</nav><h1>{escape(title)}</h1>"
    return "\n".join([_HEAD, heading, *body, "</html>\n"])


def _folded(title: str, paths: Sequence[str]) -> str:
    items = "".join(f"<li>{escape(path)}</li>" for path in paths)
    return f"<details><summary>{escape(title)}: {len(paths):,}</summary><ul>{items}</ul></details>"


def _table(kind: str, entries: dict[str, Figures]) -> str:
    """Whatever has the most left to cover comes first."""
    order = sorted(entries, key=lambda name: (sum(each.covered - each.total for each in entries[name].values()), name))
    rows = (
        f"<tr><td>{_link(_name(kind, name), name)}{''.join(_cell(entries[name].get(metric)) for metric in METRICS)}"
        for name in order
    )
    return "\n".join([f'<table class="figures"><tr><th>{"<th>".join([kind, *METRICS])}', *rows, "</table>"])


def _floors(table: Table) -> str:
    """The verdict's first table, whose rows end with their outcome."""
    rows = (f'<tr class="{escape(row[-1])}"><td>{"<td>".join(map(escape, row))}' for row in table.rows)
    return "\n".join([f'<h2>Floors</h2><table class="figures"><tr><th>{"<th>".join(table.columns)}', *rows, "</table>"])


def _cell(figure: Figure | None) -> str:
    if not figure or not figure.total:
        return "<td>-"
    meter = f'<meter max="{figure.total}" value="{figure.covered}" aria-hidden="true"></meter>'
    return f"<td>{meter} {figure} <small>{figure.covered:,}/{figure.total:,}</small>"


def _source(text: str, file: File) -> Iterator[str]:
    gaps, lines = _gaps(file), file.get("lines", {})
    yield '<table class="source"><tr><th>line<th>hits<th>not covered<th>'
    for number, code in enumerate(text.removesuffix("\n").split("\n"), 1):
        hits = lines.get(str(number))
        state = "missed" if hits == 0 else "partial" if number in gaps else "covered" if hits else "plain"
        gap = "line" if hits == 0 else ", ".join(gaps.get(number, ()))
        yield (
            f'<tr id="L{number}" class="{state}"><td><a href="#L{number}">{number}</a>'
            f"<td>{'' if hits is None else f'{hits:,}'}<td>{gap}<td>{escape(code)}"
        )
    yield "</table>"


def _gaps(file: File) -> dict[int, list[str]]:
    """What is uncovered on each line, such as `1/2 branches`."""
    gaps = defaultdict(list)
    for metric in METRICS[1:]:
        on_line = defaultdict(list)
        for point, hits in file.get(metric, {}).items():
            on_line[line_of(point)].append(hits)
        for line, counts in on_line.items():
            if 0 in counts:
                gaps[line].append(f"{counts.count(0)}/{len(counts)} {metric}")
    return gaps
