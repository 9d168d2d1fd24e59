"""Receipts: what ran, on what, with which result. They hold no raw output and no secret."""

import os
import sys
import time
from pathlib import Path
from typing import Any

import msgspec

import gatewright
from gatewright.core import files, git, secrets
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.engines.report import Check, ForkUse, NotRun
from gatewright.gates import selection
from gatewright.gates.verdict import Outcome, Verdict

SCHEMA = 1


class Receipt(msgspec.Struct, frozen=True, kw_only=True):
    schema: int
    stage: str
    outcome: Outcome
    reason: str | None
    complete: bool
    gate_complete: bool = True
    seed: int
    counts: dict[str, int]
    checks: list[Check]
    not_run: list[NotRun]
    git: git.State
    host: dict[str, str]
    tools: dict[str, str]
    selection: dict[str, Any]
    fork: list[ForkUse]
    lane: str
    finished: str
    seconds: float
    details: dict[str, Any]


def name(run: Run) -> str:
    """Such as `unit`, `unit-2of4` or `matrix-node22`: no two legs or shards share a file."""
    shard = run.options.shard
    return "-".join(filter(None, [run.stage, run.options.runtime, shard and f"{shard.number}of{shard.of}"]))


def folder(run: Run) -> Path:
    return run.state / "receipts"


def write(run: Run, verdict: Verdict, seconds: float) -> None:
    text = files.pretty_json(_masked(_receipt(run, verdict, seconds)))
    copies = [run.root / run.options.receipt] if run.options.receipt else []
    if any(map(Path.is_dir, copies)):
        raise UsageError(f"--receipt names `{run.options.receipt}`, which is a folder.", "Give a file's name.")
    files.write_all(dict.fromkeys([folder(run) / f"{name(run)}.json", *copies], text))


def read(path: Path) -> Receipt:
    return files.read_stored(path, Receipt, schema=SCHEMA)


def _receipt(run: Run, verdict: Verdict, seconds: float) -> Receipt:
    chosen, host = selection.recorded(run), os.uname()
    narrowing = chosen.keys() - ({"node", "python"} if run.stage == "matrix" else set())
    return Receipt(
        schema=SCHEMA,
        stage=run.stage,
        outcome=verdict.outcome,
        reason=verdict.reason,
        complete=verdict.complete and not narrowing,
        gate_complete=verdict.complete,
        seed=run.seed,
        counts=verdict.counts,
        checks=[msgspec.structs.replace(c, output="", rerun="") if c.output or c.rerun else c for c in verdict.checks],
        not_run=list(verdict.not_run),
        git=run.git,
        host={"os": host.sysname, "arch": host.machine, "python": sys.version.split()[0]},
        tools={"gatewright": gatewright.__version__, **run.tools},
        selection={**chosen, **selection.base_used(run)},
        fork=list(verdict.fork),
        lane=run.lane,
        finished=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        seconds=round(seconds, 3),
        details=verdict.details,
    )


def _masked(receipt: Receipt) -> object:
    """Mask string by string, and only if needed: masking the JSON text could break a number."""

    def mask(value: object) -> object:
        if isinstance(value, dict):
            return {mask(key): mask(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [mask(item) for item in value]
        return secrets.mask(value) if isinstance(value, str) else value

    text = msgspec.json.encode(receipt).decode()
    return receipt if secrets.mask(text) == text else mask(msgspec.to_builtins(receipt))
