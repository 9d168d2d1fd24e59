"""A region's Markdown. It depends on the declaration and the block alone: no clock, endpoint or tool version."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from gatewright.core.config.fork import ForkChain
from gatewright.gates.facts.declared import Fact
from gatewright.gates.facts.reading import Reading, cell
from gatewright.gates.facts.survey import Snapshot

_LAST_DATE = 253_402_300_799  # the end of the year 9999


def lines(name: str, chain: ForkChain, snapshot: Snapshot, facts: Sequence[Fact]) -> list[str]:
    """A local origin's hashes are left out: they identify nothing public, and change with every edit of a contract."""
    readings = [(fact, found) for fact in facts if isinstance(found := snapshot.readings[fact], Reading)]
    rows = ([_text(f.label), r.value, cell("address", f.address), r.source] for f, r in readings)
    blocks = [[_heading(name, chain, snapshot)], [*_table(["fact", "value", "contract", "read from"], rows)]]
    for fact, reading in readings:
        if reading.logs:
            blocks += [[f"Logs of {_text(fact.label)}:"], [*_logs(reading, hashes=not chain.origin)]]
    return [line for block in blocks for line in ("", *block)] + [""]


def _heading(name: str, chain: ForkChain, snapshot: Snapshot) -> str:
    where = f"Chain `{name}` (id {chain.chain_id}) at block {chain.block}"
    if chain.origin:
        return f"{where}, built locally."
    mined = datetime.fromtimestamp(min(snapshot.timestamp, _LAST_DATE), UTC)
    return f"{where} of {mined:%Y-%m-%d %H:%M:%S} UTC, hash `{snapshot.block_hash}`."


def _logs(reading: Reading, *, hashes: bool) -> Iterator[str]:
    rows = ([str(log.block), *log.cells, *([f"`{log.transaction}`"] if hashes else [])] for log in reading.logs)
    return _table(["block", *reading.columns, *(["transaction"] if hashes else [])], rows)


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    return (f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *rows))


def _text(label: str) -> str:
    # Not the reports' escaping, which masks secrets and so depends on the environment.
    return re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", " ".join(label.split()))
