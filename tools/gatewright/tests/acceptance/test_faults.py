"""Ctrl-C, SIGTERM and `kill -9` in each stage of the example, all in one checkout, which must then still pass."""

import shutil
import signal
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support import Repo, is_gone, wait_until

# Each stage is stopped while a program with this in its command line works for it; without one, at its start.
WORKERS = {
    "docs.check": "",
    "audit.quality": "",
    "audit.scope": "",
    "lint": "",
    "typecheck": "mypy",
    "suites.check": "vitest",
    "unit": "pytest",
    "gas.check": "forge test",
    "contracts.check": "forge",
    "mutation.check": "",
    "invariant": "forge test",
    "integration": "anvil",
    "fork": "anvil",
    "coverage.check": "forge coverage",
    "package.gate": "build",
    "e2e": "build",
    "differential.run": "anvil",
    "mutation.run": "gatewright-mut",
}


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    repo = Repo.example(tmp_path_factory.mktemp("faults") / "my répo")
    assert repo.invoke("verify", "--only", "typecheck").returncode == 0
    return repo


def family(run):
    """The command line and working folder of each descendant."""
    found = {}
    for child in psutil.Process(run.pid).children(recursive=True):
        with suppress(psutil.Error):
            found[child.pid] = " ".join([*child.cmdline(), child.cwd()])
    return found


def working_in(root):
    found = (each for each in psutil.process_iter(["cwd", "name"]) if each.info["cwd"])
    return [each.info["name"] for each in found if Path(each.info["cwd"]).is_relative_to(root)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name)
@pytest.mark.parametrize("stage", WORKERS)
def test_a_stopped_stage_leaves_no_process_no_edit_and_no_green(example, stage, number):
    receipt = example.root / f".gatewright/receipts/{stage}.json"
    receipt.unlink(missing_ok=True)
    shutil.rmtree(example.root / ".gatewright/tmp", ignore_errors=True)  # one failure must not fail the rest

    def is_at_work():
        return receipt.exists() and (not WORKERS[stage] or any(WORKERS[stage] in each for each in family(run).values()))

    with example.start("invoke", "verify", "--only", stage) as run:
        wait_until(lambda: run.poll() is not None or is_at_work(), 300)
        assert run.poll() is None, run.communicate()[0]
        run.send_signal(signal.SIGSTOP)  # so that the stage cannot end between the look and the signal
        children, unfinished = family(run), example.receipt(stage)["outcome"] == "interrupted"
        run.send_signal(number)
        run.send_signal(signal.SIGCONT)
        print(output := run.communicate(timeout=60)[0])
    wait_until(lambda: all(map(is_gone, children)) and not working_in(example.root), 20)
    wait_until(lambda: not list(example.root.glob(".gatewright/tmp/*")), 20)
    assert "Traceback" not in output
    assert example.git("status", "--porcelain") == ""
    if not unfinished:
        pytest.skip("the stage ended before the signal")
    assert run.returncode in (128 + number, -number)
    assert example.receipt("verify")["outcome"] == "interrupted"
    assert example.receipt(stage)["outcome"] == "interrupted"


def test_nothing_that_the_stopped_runs_left_spoils_the_next(example):
    assert example.invoke("verify", "--only", "unit,gas.check,contracts.check,fork").returncode == 0
    assert example.git("status", "--porcelain") == ""


def test_a_vitest_title_that_is_cut_within_an_emoji_passes(example):
    test = 'import { test } from "vitest";\ntest("🙂".slice(0, 1), () => {});\n'
    example.write({"packages/sdk-ts/test/cut.test.ts": test})
    try:
        assert example.nox("unit", "--path", "packages/sdk-ts/test/cut.test.ts").returncode == 0
    finally:
        (example.root / "packages/sdk-ts/test/cut.test.ts").unlink()
    assert example.outcomes("unit")["test/cut.test.ts > ?"] == "passed"
