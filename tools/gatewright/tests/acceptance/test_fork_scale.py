"""A cache of a million slots, and runs that are stopped or that overlap."""

import signal

import psutil
import pytest
from fork.fake_endpoint import FakeEndpoint
from fork.helpers import table
from fork.large import MOST_BYTES, READS, fill, peak_memory, reading
from support import is_gone, wait_until

MILLION = 1_000_000


@pytest.fixture
def endpoint(repo, monkeypatch):
    repo.configure(table()).write({"reads.py": READS})
    with FakeEndpoint() as endpoint:
        monkeypatch.setenv("BASE_RPC_URL", endpoint.url)
        yield endpoint


def test_a_million_slots_are_served_and_moved_in_under_300_mb(repo, endpoint):
    fill(repo, endpoint, MILLION)
    assert peak_memory(repo, *reading(0, MILLION, 5, offline=True)) < MOST_BYTES
    assert peak_memory(repo, "invoke", "fork.pin", "--block", "950") < MOST_BYTES
    assert len(endpoint.asked("eth_getStorageAt")) == MILLION
    assert repo.call(*reading(0, MILLION, 997, offline=True)).returncode == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_child_and_keeps_what_it_fetched(repo, endpoint, stop):
    endpoint.latency = 0.02
    with repo.start(*reading(MILLION)) as run:
        wait_until(lambda: len(endpoint.calls) > 350)
        children = [child.pid for child in psutil.Process(run.pid).children(recursive=True)]
        run.send_signal(stop)
        output = run.communicate(timeout=20)[0]
    assert run.returncode != 0 and "gatewright/" not in output, output
    assert repo.receipt("fork.exec")["outcome"] == "interrupted"
    wait_until(lambda: all(map(is_gone, children)), 10)
    replay = repo.call(*reading(300, offline=True))
    assert replay.returncode == 0 and "damaged" not in replay.stdout


def test_runs_at_once_in_one_checkout_fill_one_cache(repo, endpoint):
    runs = [repo.start(*reading(start, start + 2000)) for start in (0, 1000, 2000)]
    outputs = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0, 0], outputs
    assert repo.call(*reading(4000, offline=True)).returncode == 0
