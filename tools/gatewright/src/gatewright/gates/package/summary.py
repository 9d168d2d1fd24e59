"""The rows of all releases as one verdict."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gatewright.core.config.package import Shipping
from gatewright.engines.report import Check, NotRun
from gatewright.gates.package.archive import Archive
from gatewright.gates.package.releases import Release
from gatewright.gates.package.rows import Row
from gatewright.gates.verdict import Table, Verdict

_EXEMPTIONS = ("skip-entries", "ignore-exports", "ignore-imports", "reviewed", "omit")
_SETTING = re.compile(f"`({'|'.join([*_EXEMPTIONS, 'allow', 'esm-only = true'])})`")


class Result(NamedTuple):
    """`package` is the one of the workspace whose settings apply, if any is."""

    release: Release
    shipping: Shipping
    rows: Sequence[Row]
    archives: Sequence[Archive]
    package: str | None


def verdict(results: Sequence[Result], not_run: Sequence[NotRun], *, complete: bool) -> Verdict:
    """Rows that are not gated are in the table and the details, and are no checks."""
    checks = [(row.gated, _check(result, row)) for result in results for row in result.rows]
    ungated = [check for gated, check in checks if not gated]
    artifacts = [_artifact(result.release, each) for result in results for each in result.archives]
    return Verdict.of(
        [check for gated, check in checks if gated],
        noun="row",
        not_run=[*not_run, *(each for result in results for each in _exemptions(result))],
        tables=[_table(result) for result in results if result.archives],
        notes=[f"{check.package} {check.id} (not gated): {check.reason}" for check in ungated if check.bad],
        details={"artifacts": artifacts, "not_gated": list(map(_ungated, ungated))},
        complete=complete,
    )


def _exemptions(result: Result) -> list[NotRun]:
    """What the configuration took out of the rows that ran."""
    return [
        NotRun(f"{result.release.label}: {pattern}", f"listed under `{key}`")
        for key in _EXEMPTIONS
        for pattern in getattr(result.shipping, key.replace("-", "_"))
    ]


def _check(result: Result, row: Row) -> Check:
    data = {key: value for key, value in (("configuration", row.configuration), ("code", row.code)) if value}
    has_table = result.package and row.outcome == "failed" and _SETTING.search(row.reason)
    where = f" Its settings go in [tool.gatewright.package.packages.{_key(result.package)}]." if has_table else ""
    return Check(result.release.label, row.id, row.outcome, row.reason + where, data=data or None, output=row.output)


def _key(name: str | None) -> str:
    return str(name) if re.fullmatch(r"[\w-]+", str(name), re.ASCII) else json.dumps(name, ensure_ascii=False)


def _ungated(check: Check) -> dict[str, Any]:
    return {"package": check.package, "id": check.id, "outcome": check.outcome, **(check.data or {})}


def _artifact(release: Release, archive: Archive) -> dict[str, str]:
    return {
        "package": release.label,
        "registry": release.registry,
        "origin": release.origin,
        "file": archive.path.name,
        "sha256": archive.sha256,
    }


def _table(result: Result) -> Table:
    files = ", ".join(f"{each.path.name} (sha256 {each.sha256[:12]})" for each in result.archives)
    rows = [
        (row.id, _outcome(row), row.reason if row.outcome == "skipped" else row.configuration) for row in result.rows
    ]
    return Table(f"{result.release.label}: {files}", ("row", "result", "configuration"), rows)


def _outcome(row: Row) -> str:
    return row.outcome + (f": {row.code}" if row.code else "") + ("" if row.gated else " (not gated)")
