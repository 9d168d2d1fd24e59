"""Runtime and init code against their limits. Recorded sizes gate nothing: they show what a change cost."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import msgspec

from gatewright.core import files
from gatewright.core.config.contracts import Contracts, SizeLimits
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.report import Check, NotRun
from gatewright.gates.contracts import names
from gatewright.gates.contracts.artifacts import Build
from gatewright.gates.contracts.findings import Findings
from gatewright.gates.tree import Tree
from gatewright.gates.verdict import Table

FILE = "baselines/sizes.json"
SCHEMA = 1
_PREFIX = "size "


class Size(msgspec.Struct, frozen=True):
    runtime: int
    initcode: int


class _Recorded(msgspec.Struct):
    schema: int
    contracts: dict[str, Size]


def check(run: Run, build: Build, base: str | None) -> Findings:
    package, own = build.package, _own_limits(run, build)
    sizes, excluded = _measure(run, build, own)
    before = _recorded(run, package, base)
    checks = [
        msgspec.structs.replace(
            judge(package.name, id, size, _limits(run.config.contracts, own.get(id)), before.get(id)),
            file=package.from_root(id.rpartition(":")[0]),
        )
        for id, size in sizes.items()
    ]
    why = "test, script or mock" if run.config.contracts.exclude == Contracts().exclude else "in contracts.exclude"
    return Findings(checks, not_run=[NotRun(package.from_root(file), why) for file in excluded])


def update(run: Run, build: Build) -> Findings:
    sizes, _ = _measure(run, build, _own_limits(run, build))
    checks = [Check(build.package.name, f"record {id}", "passed") for id in sizes]
    text = files.pretty_json(_Recorded(SCHEMA, sizes)) if sizes else None
    return Findings(checks, contents={build.package.path / FILE: text})


def judge(package: str, id: str, size: Size, limit: Size, before: Size | None) -> Check:
    parts = {"runtime code": (size.runtime, limit.runtime), "init code": (size.initcode, limit.initcode)}
    problems = [
        f"Its {part} is {found:,} bytes, {found - most:,} over the limit of {most:,}."
        for part, (found, most) in parts.items()
        if found > most
    ]
    remedy = ["Move code into a library or another contract, or lower `optimizer_runs`."] if problems else []
    data = msgspec.to_builtins({"after": size, "limit": limit, "before": before})
    return Check(package, _PREFIX + id, "failed" if problems else "passed", " ".join([*problems, *remedy]), data=data)


def figures(checks: Sequence[Check]) -> list[dict[str, Any]]:
    """The sizes among `checks`, with the least headroom first."""
    found = [
        {"package": each.package, "id": each.id.removeprefix(_PREFIX), **each.data}
        for each in checks
        if each.id.startswith(_PREFIX) and each.data
    ]
    return sorted(found, key=lambda row: -max(size / row["limit"][part] for part, size in row["after"].items()))


def table(rows: Sequence[dict[str, Any]]) -> Table:
    columns = ("contract", "runtime", "headroom", "change", "init code", "headroom")
    return Table(
        "Code size in bytes", columns, [[label, *_cells(row)] for label, row in zip(_labels(rows), rows, strict=True)]
    )


def _labels(rows: Sequence[dict[str, Any]]) -> Iterator[str]:
    short = [row["id"].rpartition(":")[2] for row in rows]
    uses = Counter(short)
    return (name if uses[name] == 1 else f"{row['package']}:{row['id']}" for name, row in zip(short, rows, strict=True))


def _cells(row: dict[str, Any]) -> list[str]:
    runtime, initcode = ([f"{size:,}", f"{row['limit'][part] - size:,}"] for part, size in row["after"].items())
    change = row["after"]["runtime"] - row["before"]["runtime"] if row["before"] else 0
    return [*runtime, f"{change:+,}" if change else "", *initcode]


def _recorded(run: Run, package: Package, base: str | None) -> dict[str, Size]:
    """At the merge base, else in the working tree."""
    for commit in dict.fromkeys([base, None]):
        if found := Tree(run.root, commit).stored(package.path / FILE, _Recorded, SCHEMA):
            return found.contracts
    return {}


def _measure(run: Run, build: Build, named: Collection[str]) -> tuple[dict[str, Size], list[str]]:
    """The deployable contracts under `src` and those `named`; and the files under `src` that are excluded."""
    source = posixpath.normpath(build.forge.config["src"])
    libraries = tuple(f"{posixpath.normpath(folder)}/" for folder in build.forge.config["libs"])
    is_excluded, sizes, excluded = files.matcher(run.config.contracts.exclude), {}, set()
    for id in build.ids:
        path = id.rpartition(":")[0]
        own = not path.startswith(libraries) if source == "." else path.startswith(f"{source}/")
        if id in named or (own and not is_excluded(path)):
            sizes[id] = _size(build, id)
        elif own:
            excluded.add(path)
    return {id: size for id, size in sizes.items() if size.initcode}, sorted(excluded)


def _size(build: Build, id: str) -> Size:
    codes = [(each.deployed_bytecode, each.bytecode) for each in build.variants(id)]
    return Size(*(max(code.size if code else 0 for code in part) for part in zip(*codes, strict=True)))


def _own_limits(run: Run, build: Build) -> dict[str, SizeLimits]:
    limits = run.config.contracts.limits
    return {
        name.among(build.by_name): limits[name.text] for name in names.configured(run, build.package, "limits", limits)
    }


def _limits(config: Contracts, own: SizeLimits | None) -> Size:
    own = own or SizeLimits()
    return Size(own.max_runtime_size or config.max_runtime_size, own.max_initcode_size or config.max_initcode_size)
