"""A verdict for GitHub Actions: the step's summary and outputs, annotations, and the pull request's comment."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from gatewright.faces.render import markdown
from gatewright.faces.render.terminal import headline, plain
from gatewright.gates import receipts
from gatewright.gates.ci import places
from gatewright.gates.execute import Done
from gatewright.gates.verdict import Table

MARKER = "<!-- gatewright -->"
# GitHub's limits. It drops a larger summary whole, and refuses a longer comment.
SUMMARY_BYTES, COMMENT_CHARACTERS, MOST_ANNOTATIONS = 2**20, 65_536, 10
_SUMMARY_ROWS, _COMMENT_ROWS = 200, 30
_CUT = "\n\nCut short here. The job's artifact has the whole report.\n"


def is_running() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def publish(done: Done) -> None:
    if not is_running():
        return
    for line in annotations(done):
        print(line, flush=True)
    summarise(markdown.render(done, _SUMMARY_ROWS))


def summarise(text: str) -> None:
    """Add to the step's summary as many whole lines as fit."""
    if not (path := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    with Path(path).open("ab") as summary:
        content, room = f"{text}\n".encode(errors="replace"), SUMMARY_BYTES - len(_CUT) - summary.tell()
        if room >= 0:
            summary.write(content if len(content) <= room else _cut(content, room))


def _cut(content: bytes, room: int) -> bytes:
    # Padded to the limit, so that the next stage of the step finds no room and adds no second notice.
    return content[:room].rpartition(b"\n")[0].ljust(room, b"\n") + _CUT.encode()


def set_outputs(values: Mapping[str, object]) -> None:
    if not (path := os.environ.get("GITHUB_OUTPUT")):
        return
    end = os.urandom(16).hex()
    with Path(path).open("a", encoding="utf-8") as outputs:
        outputs.writelines(f"{name}<<{end}\n{value}\n{end}\n" for name, value in values.items())


def mask(values: Iterable[str]) -> None:
    """The runner masks a secret's lines, and not the values within them."""
    for value in values if is_running() else ():
        print(f"::add-mask::{_data(value)}", flush=True)


def annotations(done: Done) -> Iterator[str]:
    """One for each failure, those with a line first; or one for the stage, if no check says what went wrong."""
    verdict, stage = done.verdict, receipts.name(done.run)
    if done.sums_up or not verdict.exit_code:
        return
    level = "error" if done.blocking else "warning"
    failures = sorted((check for check in verdict.checks if check.bad), key=lambda check: not check.line)
    located = ((check, place) for check in failures for place in places.of(done.run, check))
    for check, place in islice(located, MOST_ANNOTATIONS):
        title = " ".join(filter(None, [f"{stage}:", check.package, check.id]))
        text = "\n".join(filter(None, [check.reason, plain(place.text)[:2000], check.rerun])) or check.outcome
        file = place.file and _in_workspace(done.run.root / place.file)
        yield _command(level, text, title=title, file=file, line=place.line)
    if not failures:
        yield _command(level, headline(done), title=stage)


def comment(conclusion: str, commit: str, url: str, tables: Sequence[Table]) -> str:
    """`tables` come from the pull request's own run, so they are text and nothing more. The rest is GitHub's word."""
    outcome = "passed" if conclusion == "success" else "did not pass"
    body = f"{MARKER}\n### Gatewright {outcome} on {commit[:10]}\n\n[The run]({url}) has each stage's report."
    for table in tables:
        text = markdown.table(table, _COMMENT_ROWS) if table.rows else markdown.escape(table.title)
        if len(body) + len(text) + 2 + len(_CUT) > COMMENT_CHARACTERS:
            return body + _CUT
        body += f"\n\n{text}"
    return body + "\n"


def _in_workspace(path: Path) -> str:
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    return os.path.relpath(path, workspace)


def _command(name: str, text: str, **properties: object) -> str:
    given = {key: _data(plain(str(value))) for key, value in properties.items() if value}
    listed = ",".join(f"{key}={value.replace(':', '%3A').replace(',', '%2C')}" for key, value in given.items())
    return f"::{name} {listed}::{_data(plain(text))}"


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
