"""A verdict as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterator

from gatewright.engines.report import Check
from gatewright.faces.render.terminal import MOST_FAILURES, fork_line, headline, not_run_lines, plain
from gatewright.gates.execute import Done
from gatewright.gates.verdict import Table, plural

_SPECIAL = re.compile(r"[\\`*\[\]<>|~&#!@$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def escape(text: str) -> str:
    """One line that renders as itself: no markup, link or mention."""
    # GitHub finds mentions and links after it has resolved escapes, so those also get a zero-width space.
    return _SPECIAL.sub(
        lambda found: f"\\{found[0]}" + ("&#8203;" if found[0] in "@:." else ""), " ".join(plain(text).split())
    )


def render(done: Done, most_rows: int | None = None) -> str:
    verdict = done.verdict
    remarks = [*map(fork_line, verdict.fork), *verdict.notes, *not_run_lines(verdict.not_run)]
    blocks = [
        f"### {verdict.outcome.upper()} {escape(headline(done))}",
        *(table(each, most_rows) for each in verdict.tables),
        "\n".join(f"- {escape(line)}" for line in remarks),
        *(block for check in [c for c in verdict.checks if c.bad][:MOST_FAILURES] for block in _failure(check)),
        _code(verdict.output),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def table(content: Table, most_rows: int | None = None) -> str:
    rows = content.rows[:most_rows]
    cells = [[*map(escape, content.columns)], ["---"] * len(content.columns), *([*map(escape, row)] for row in rows)]
    title = f"**{escape(content.title)}**\n\n" if content.title else ""
    rest = f"\n\nAnd {plural(hidden, 'more row')}." if (hidden := len(content.rows) - len(rows)) else ""
    return title + "\n".join(f"| {' | '.join(row)} |" for row in cells) + rest


def _failure(check: Check) -> Iterator[str]:
    yield f"**{check.outcome}** {escape(f'{check.package} {check.id} {check.reason}')}"
    yield _code("\n".join(filter(None, [plain(check.output)[-4000:], check.rerun])))


def _code(text: str) -> str:
    # An indented block has no fence that the text could close.
    return "\n".join(f"    {line}" for line in plain(text).splitlines())
