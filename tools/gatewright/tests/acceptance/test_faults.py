"""Ctrl-C, SIGTERM and `kill -9` in each command, all in one checkout of the example, which must then still pass."""

import shutil
import signal
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from gatewright.engines.anvil import Anvil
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
# Those that `verify` does not run, by their receipts' names.
COMMANDS = {
    "matrix-node22": (("nox", "-s", "matrix(node22)"), "tsc"),
    "forge.test": (("invoke", "forge.test"), "forge test"),
    "gas.update": (("invoke", "gas.update"), "forge test"),
    "gas.diff": (("invoke", "gas.diff"), "forge test"),
    "gas.variance": (("invoke", "gas.variance"), "anvil"),
    "contracts.update": (("invoke", "contracts.update"), "forge"),
    "coverage.update": (("invoke", "coverage.update"), "forge coverage"),
    "mutation.update": (("invoke", "mutation.update"), "gatewright-mut"),
    "fork.warm": (("invoke", "fork.warm"), "anvil"),
    "fork.exec": (("invoke", "fork.exec", "--", "tail", "-f", "/dev/null"), "tail -f"),
}
SIGNALS = pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name)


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


def stop(repo, stage, command, worker, number, env=None):
    """Send the signal while `worker` runs, and see that no process, no edit and no green is left."""
    receipt = repo.root / f".gatewright/receipts/{stage}.json"
    receipt.unlink(missing_ok=True)
    shutil.rmtree(repo.root / ".gatewright/tmp", ignore_errors=True)  # one failure must not fail the rest

    def is_at_work():
        return receipt.exists() and (not worker or any(worker in each for each in family(run).values()))

    with repo.start(*command, env=env) as run:
        wait_until(lambda: run.poll() is not None or is_at_work(), 300)
        assert run.poll() is None, run.communicate()[0]
        run.send_signal(signal.SIGSTOP)  # so that the stage cannot end between the look and the signal
        children, unfinished = family(run), repo.receipt(stage)["outcome"] == "interrupted"
        run.send_signal(number)
        run.send_signal(signal.SIGCONT)
        print(output := run.communicate(timeout=60)[0])
    wait_until(lambda: all(map(is_gone, children)) and not working_in(repo.root), 20)
    wait_until(lambda: not list(repo.root.glob(".gatewright/tmp/*")), 20)
    assert "Traceback" not in output
    assert repo.git("status", "--porcelain") == ""
    if not unfinished:
        pytest.skip("the stage ended before the signal")
    # Nox exits with 130 whichever signal it was.
    assert run.returncode in (130 if command[0] == "nox" else 128 + number, -number)
    assert repo.receipt(stage)["outcome"] == "interrupted"
    return output


@SIGNALS
@pytest.mark.parametrize("stage", WORKERS)
def test_a_stopped_stage_stops_verify(example, stage, number):
    stop(example, stage, ("invoke", "verify", "--only", stage), WORKERS[stage], number)
    assert example.receipt("verify")["outcome"] == "interrupted"


@SIGNALS
@pytest.mark.parametrize("name", COMMANDS)
def test_a_stopped_command_is_not_green(example, name, number):
    assert "PASSED" not in stop(example, name, *COMMANDS[name], number)


@SIGNALS
def test_a_stopped_live_run_shows_no_key(repo, tmp_path, number):
    test = "import os, subprocess\ndef test_a(): print(os.environ); subprocess.run(['tail', '-f', '/dev/null'])"
    repo.write({"tests/live/test_a.py": test}).configure("live.chain-ids = [31337]").commit()
    with Repo.create(tmp_path / "network").run() as run, Anvil(run) as anvil:
        keys = {"PRIVATE_KEY": "5ec2e7" * 10 + "abcd", "LIVE_RPC_URL": f"{anvil.url}/?key=5ec2e75ec2e7"}
        output = stop(repo, "live", ("nox", "-s", "live"), "tail -f", number, {**keys, "GATEWRIGHT_LIVE": "31337"})
    assert "5ec2e7" not in output + repo.read(".gatewright/receipts/live.json")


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
