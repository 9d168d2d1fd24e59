"""A cache of a million slots, and runs that are stopped or that overlap."""

import json
import signal
import sys
from contextlib import closing, suppress

import psutil
import pytest
from fork.fake_endpoint import READER, FakeEndpoint, slot_value, word
from fork.helpers import PIN, cache_file, table
from gatewright.engines.fork import methods
from gatewright.engines.fork.store import Identity, Store
from support import is_gone, wait_until

MILLION = 1_000_000
# Reads the slots in range(*arguments), and checks each value.
READS = f"""
    import json, os, sys, urllib.request
    slots, block = range(*map(int, sys.argv[1:])), int(os.environ["FORK_BASE_BLOCK"])
    for start in range(0, len(slots), 100):
        part = slots[start : start + 100]
        calls = [{{"id": n, "method": "eth_getStorageAt", "params": ["{READER}", hex(n), "latest"]}} for n in part]
        replies = json.load(urllib.request.urlopen(os.environ["BASE_RPC_URL"], json.dumps(calls).encode()))
        assert [int(each["result"], 16) for each in replies] == [block * 10**9 + n + 1 for n in part]
"""


@pytest.fixture
def endpoint(repo, monkeypatch):
    repo.configure(table()).write({"reads.py": READS})
    with FakeEndpoint() as endpoint:
        monkeypatch.setenv("BASE_RPC_URL", endpoint.url)
        yield endpoint


def reading(*slots, offline=False):
    return ("invoke", "fork.exec", *["--offline"] * offline, "--", sys.executable, "reads.py", *slots)


def peak_memory(repo, *argv):
    peak = 0
    with repo.start(*argv) as child:
        watched = psutil.Process(child.pid)

        def has_ended():
            nonlocal peak
            with suppress(psutil.Error):
                peak = max(peak, watched.memory_info().rss)
            return child.poll() is not None

        wait_until(has_ended, 900)
        assert child.returncode == 0, child.stdout.read()
    print(argv[1], f"{peak / 1e6:.0f} MB")
    return peak


def test_a_million_slots_are_served_and_moved_in_under_300_mb(repo, endpoint):
    def row(number):
        query = methods.parse("eth_getStorageAt", [READER, hex(number)], PIN)
        return query.key, json.dumps(word(slot_value(number, PIN))).encode()

    with closing(Store(cache_file(repo).parent, pytest.fail)) as store:
        store.create(Identity(8453, PIN, endpoint.block_hash(PIN), was_pin=True))
        for start in range(0, MILLION, 10_000):
            store.put(map(row, range(start, start + 10_000)))
    assert peak_memory(repo, *reading(0, MILLION, 5, offline=True)) < 300e6
    assert peak_memory(repo, "invoke", "fork.pin", "--block", "950") < 300e6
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
