"""A shard stores its part of the measurement. Only a whole set, from the same sources and settings, is merged."""

import hashlib
from collections import Counter
from pathlib import Path

import msgspec

from gatewright.core import files
from gatewright.core.errors import GateFailed
from gatewright.core.options import Shard
from gatewright.core.run import Run
from gatewright.gates.coverage.measure import Measurement
from gatewright.gates.coverage.model import merge
from gatewright.gates.coverage.scope import Scope

SCHEMA = 1


class Part(msgspec.Struct, kw_only=True):
    """`inputs` is a digest of the settings, sources and tests, which a dirty tree's commit does not identify."""

    schema: int
    number: int
    of: int
    commit: str | None
    inputs: str
    measurement: Measurement


def folder(run: Run) -> Path:
    return run.state / "coverage" / "parts"


def path_of(run: Run, shard: Shard) -> Path:
    return folder(run) / f"{shard.number}of{shard.of}.json"


def store(run: Run, shard: Shard, digest: str, measurement: Measurement) -> None:
    part = Part(
        schema=SCHEMA, number=shard.number, of=shard.of, commit=run.git.commit, inputs=digest, measurement=measurement
    )
    files.write(path_of(run, shard), msgspec.json.encode(part))


def inputs(run: Run, scope: Scope) -> str:
    manifests = [package.from_root("foundry.toml") for package in run.workspace.of_kind("forge")]
    sources = files.digest(run.root, sorted([*scope.sources, *scope.left_out, *manifests]))
    return hashlib.sha256(msgspec.json.encode([run.config, sources])).hexdigest()


def merged(run: Run, scope: Scope) -> Measurement:
    """Subfolders are searched too, since CI may unpack each shard's artifact into its own."""
    paths = sorted(folder(run).rglob("*.json"))
    stored = [files.read_stored(path, Part, schema=SCHEMA) for path in paths]
    return _combined([part.measurement for part in whole_set(stored, run.git.commit, inputs(run, scope))])


def whole_set(stored: list[Part], commit: str | None, digest: str) -> list[Part]:
    current = {(part.number, part.of): part for part in stored if (part.commit, part.inputs) == (commit, digest)}
    missing = {of: [Shard(at, of) for at in range(1, of + 1) if (at, of) not in current] for _, of in current}
    nearest = min(missing, key=lambda of: len(missing[of]), default=None)
    if nearest and not missing[nearest]:
        return [current[at, nearest] for at in range(1, nearest + 1)]
    stale = [f"{part.number}/{part.of}" for part in stored if (part.number, part.of) not in current]
    problems = [
        f"The coverage of shard {', '.join(map(str, missing[nearest]))} is missing." if nearest else "No part fits.",
        *([f"Measured on another commit, or with other sources or settings: {', '.join(stale)}."] if stale else []),
    ]
    remedy = "Run `invoke coverage.check --shard I/N` for each shard; gather the parts in .gatewright/coverage/parts/."
    raise GateFailed(" ".join(problems), remedy)


def _combined(measurements: list[Measurement]) -> Measurement:
    return Measurement(
        coverage=merge(each.coverage for each in measurements),
        tests=dict(sum((Counter(each.tests) for each in measurements), Counter[str]())),
        tools=_agreed_tools(measurements),
        no_fork=next((each.no_fork for each in measurements if each.no_fork), None),
        fork=[use for each in measurements for use in each.fork],
        notes=list(dict.fromkeys(note for each in measurements for note in each.notes)),
    )


def _agreed_tools(measurements: list[Measurement]) -> dict[str, dict[str, str]]:
    agreed: dict[str, dict[str, str]] = {}
    for package, tools in (item for each in measurements for item in each.tools.items()):
        for tool, version in tools.items():
            if (first := agreed.setdefault(package, {}).setdefault(tool, version)) != version:
                problem = f"The shards measured {package} with {tool} {first} and {version}."
                raise GateFailed(problem, "Run them all with the same tools.")
    return agreed
