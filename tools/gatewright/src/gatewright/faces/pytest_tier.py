"""The pytest side of the runner: keeps one tier's tests, seeds hypothesis, leaves a trail and writes the report.

It runs in the package's own environment, so it imports only the standard library and pytest.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

_MISPLACED = pytest.StashKey[str]()


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    worker = getattr(config, "workerinput", None)
    # Taken out of the environment, so that a pytest which a test starts does not follow these orders.
    path = worker["gatewright_orders"] if worker else os.environ.pop("GATEWRIGHT_PYTEST_ORDERS")
    orders = json.loads(Path(path).read_text("utf-8"))
    for tier in orders["markers"]:
        config.addinivalue_line("markers", f"{tier}: runs in `nox -s {tier}`")
    if getattr(config.option, "hypothesis_seed", "absent") is None:
        config.pluginmanager.register(_Seeder(orders["seed"]))
    trail = Path(orders["trails"], worker["workerid"] if worker else "main")
    config.pluginmanager.register(_Trail(trail))
    deselected: list[str] = []
    config.pluginmanager.register(_Selector(config.rootpath, orders, deselected))
    if worker:
        config.workeroutput["gatewright_deselected"] = deselected  # type: ignore[attr-defined]
    else:
        config.pluginmanager.register(_Reporter(path, Path(orders["report"]), deselected))


class _Seeder:
    """Does what `--hypothesis-seed` does, which would make every process import hypothesis, used or not."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        files = {item.path for item in session.items}
        if "hypothesis" in sys.modules or any(b"hypothesis" in file.read_bytes() for file in files if file.is_file()):
            from hypothesis import core

            core.global_force_seed = self.seed  # type: ignore[assignment]


class _Trail:
    """A file whose last line names what this process is running, for the runner to read if it hangs or dies."""

    def __init__(self, path: Path) -> None:
        self.file = path.open("w", buffering=1, encoding="utf-8", errors="replace")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        return (yield from self._within(collector.nodeid))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        return (yield from self._within(item.nodeid))

    def pytest_unconfigure(self) -> None:
        self.file.close()

    def _within(self, node: str) -> Generator[None, Any, Any]:
        self.file.write(f"{node}\n")
        result = yield
        self.file.write("\n")
        return result


class _Selector:
    def __init__(self, root: Path, orders: dict[str, Any], deselected: list[str]) -> None:
        self.orders, self.deselected = orders, deselected
        self.files = {root / path: facts for path, facts in orders["files"].items()}
        self.others = {root / path for path in orders["others"]}

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        stray = collection_path.is_file() and collection_path not in self.files
        return True if collection_path in self.others or (stray and not self.orders["strays"]) else None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if not self.orders["every_tier"]:
            items[:] = [item for item in items if self._keep(item)]

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        self.deselected += [item.nodeid for item in items if self._keep(item)]

    def _keep(self, item: pytest.Item) -> bool:
        facts = self.files.get(item.path, {"owner": None, "tiers": ["unit"]})
        claims = {facts["owner"], *(marker.name for marker in item.iter_markers())}
        tier = next((name for name in self.orders["markers"] if name in claims), facts["owner"] or "unit")
        if tier not in facts["tiers"]:  # the plan does not know of it, so no tier would run it
            item.stash[_MISPLACED] = tier
        return bool(tier == self.orders["tier"] or _MISPLACED in item.stash)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if tier := item.stash.get(_MISPLACED, None):
            pytest.fail(
                f"This test gets its `{tier}` marker at run time, so no tier would run it. "
                f"Write `@pytest.mark.{tier}` in its file, or move the file under {tier}/.",
                pytrace=False,
            )


class _Reporter:
    def __init__(self, orders: str, report: Path, deselected: list[str]) -> None:
        self.orders, self.report, self.deselected = orders, report, deselected
        self.tests: dict[str, dict[str, Any]] = {}

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["gatewright_orders"] = self.orders

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self.deselected += getattr(node, "workeroutput", {}).get("gatewright_deselected", [])

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._record(report, None)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        line = report.location[1]
        test = self._record(report, None if line is None else line + 1)
        test["seconds"] = round(test["seconds"] + report.duration, 6)
        if report.when == "call" and report.passed and not test["output"]:
            test["outcome"] = "passed"

    def _record(self, report: pytest.TestReport | pytest.CollectReport, line: int | None) -> dict[str, Any]:
        # Skipped until its body has passed. Once failed it stays so, even if a plugin reruns it.
        fresh = {"id": report.nodeid, "outcome": "skipped", "line": line, "seconds": 0, "output": ""}
        test = self.tests.setdefault(report.nodeid, fresh)
        if not report.passed and not report.skipped:
            captured = [f"{title}:\n{text}" for title, text in report.sections]
            test.update(outcome="failed", output="\n".join([report.longreprtext or "failed", *captured]))
        return test

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        nodes = [*self.tests, *(item.nodeid for item in getattr(session, "items", ()))]
        files = sorted({node.partition("::")[0] for node in nodes})
        report = {
            "collected": session.testscollected,
            "files": files,
            "deselected": sorted({*self.deselected}),
            "tests": list(self.tests.values()),
        }
        self.report.write_text(json.dumps(report), "utf-8")
