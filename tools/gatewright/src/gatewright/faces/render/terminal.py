"""A verdict for a person at a terminal, or for a CI log."""

import logging
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gatewright.core import secrets
from gatewright.core.errors import GatewrightError
from gatewright.core.run import Run
from gatewright.engines.report import Check, ForkUse, NotRun
from gatewright.gates import receipts
from gatewright.gates.execute import Done, seed_of
from gatewright.gates.verdict import Table, listing, plural, summary

MOST_FAILURES = 20
MOST_ROWS = 40
MOST_LINES = 40

_COLOURS = {"passed": 32, "failed": 31, "error": 31, "skipped": 33, "interrupted": 33}
_CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_WORKFLOW_COMMAND = re.compile(r"^(\s*:):|(##)(?=\[)", re.MULTILINE)


def plain(text: str) -> str:
    """`text` without secrets, escape sequences, or anything that GitHub's runner would obey."""
    return _WORKFLOW_COMMAND.sub(
        lambda found: f"{found[1]} :" if found[1] else "## ", _CONTROL.sub("", secrets.mask(text))
    )


def say(text: str = "") -> None:
    print(plain(text), flush=True)


def complain(error: GatewrightError) -> None:
    print(plain("\n".join([*_quoted(error.output), f"error: {error}"])), file=sys.stderr, flush=True)


class Progress(logging.Handler):
    """Progress goes to standard error, which leaves standard output to results."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else "  "
        print(plain(prefix + record.getMessage()), file=sys.stderr, flush=True)


def show(done: Done) -> None:
    """Details first and the outcome last, where the eye lands."""
    verdict, failures = done.verdict, not done.sums_up
    if not (done.run.options.quiet and verdict.exit_code == 0 and failures):
        for each in verdict.tables:
            table(each)
        for line in (
            *map(fork_line, verdict.fork if failures else ()),
            *verdict.notes,
            *not_run_lines(verdict.not_run),
        ):
            say(f"  {line}")
    bad = _alike(verdict.checks) if failures else []
    for first, *others in bad[:MOST_FAILURES]:
        _failure(done.run, first)
        if others:
            say(f"  likewise: {listing([each.id for each in others])}")
    if len(bad) > MOST_FAILURES:
        say(f"  and {len(bad) - MOST_FAILURES:,} more; see .gatewright/junit/{receipts.name(done.run)}.xml")
    for line in _quoted_once(done.run, verdict.output):
        say(line)
    _headed(verdict.outcome, headline(done))


def headline(done: Done) -> str:
    verdict, run = done.verdict, done.run
    ran = filter(None, [f"{summary(verdict.counts)} in {done.seconds:.1f} s", seed_of(run)])
    facts = [f"{', '.join(ran)}."] if verdict.checks else []
    advisory = ["Advisory."] if verdict.exit_code and not done.blocking else []
    return " ".join([f"{receipts.name(run)}:", *facts, *filter(None, [verdict.reason]), *advisory])


def table(content: Table, most: int | None = MOST_ROWS) -> None:
    from gatewright.faces.render import grid

    rows = [[plain(cell) for cell in row] for row in content.rows[:most]]
    # A log has no width to fit, and a wrapped cell cannot be searched for.
    room = None if sys.stdout.isatty() or "COLUMNS" in os.environ else 200
    say(f"\n{content.title}".rstrip("\n"))
    print("\n".join(_WORKFLOW_COMMAND.sub(r"\1\2 ", line) for line in grid.lines(content.columns, rows, room)))
    if hidden := len(content.rows) - len(rows):
        say(f"and {plural(hidden, 'more row')} in .gatewright/reports/")
    say()


def fork_line(use: ForkUse) -> str:
    origin = ("local origin" if use.origin == "local" else "rpc") + ("" if use.pinned else ", unpinned")
    return (
        f"fork {use.name} ({origin}): chain {use.chain_id}, block {use.block}, hash {use.block_hash}, "
        f"{plural(use.cache_hits, 'hit')}, {plural(use.upstream_calls, 'upstream call')}"
    )


def not_run_lines(entries: Sequence[NotRun]) -> Iterator[str]:
    by_reason = defaultdict(list)
    for entry in entries:
        by_reason[entry.reason].append(entry.id)
    for reason, ids in by_reason.items():
        yield f"not run ({reason}): {listing(ids)}"


def _alike(checks: Sequence[Check]) -> list[list[Check]]:
    """The bad checks, with those together that have one reason and one place, or one long output."""
    groups: dict[object, list[Check]] = defaultdict(list)
    for number, check in enumerate(checks):
        if check.bad:
            same = (check.package, check.outcome, check.reason, check.output)
            own = (*same, check.file, check.line) if check.reason else number
            groups[same if _is_long(check.output) else own].append(check)
    return list(groups.values())


def _is_long(output: str) -> bool:
    return output.strip("\n").count("\n") >= 3


def _failure(run: Run, check: Check) -> None:
    say()
    _headed(check.outcome, " ".join(filter(None, [check.package, check.id])).replace("\n", " "))
    place = (
        f"at {check.file}:{check.line}" if check.line and not check.id.endswith(f"{check.file}:{check.line}") else ""
    )
    for line in filter(None, [place, check.reason]):
        say(f"  {line}")
    for line in _quoted_once(run, check.output):
        say(line)
    if check.rerun:
        say(f"  rerun: {check.rerun}")


def _headed(outcome: str, text: str) -> None:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    word = f"\x1b[1;{_COLOURS[outcome]}m{outcome.upper()}\x1b[0m" if coloured else outcome.upper()
    print(word, plain(text), flush=True)


def _quoted_once(run: Run, output: str) -> list[str]:
    """One compile error stops many stages, and is shown by the first."""
    first = run.once(("shown", output), lambda: run.stage) if _is_long(output) else run.stage
    return _quoted(output) if first == run.stage else [f"  The output is as for {first}, above."]


def _quoted(output: str) -> list[str]:
    lines = secrets.mask(output).strip("\n").splitlines()
    if len(lines) > MOST_LINES:
        half = MOST_LINES // 2
        lines = [*lines[:half], f"[{len(lines) - MOST_LINES:,} lines left out]", *lines[-half:]]
    return [f"  | {line[:1000]}" for line in lines]
