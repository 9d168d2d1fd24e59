"""A cache of any size, a command that reads it, and the memory that a run takes."""

import json
import sys
import threading
from contextlib import closing, suppress

import psutil
from fork.fake_endpoint import READER, slot_value, word
from fork.helpers import PIN, cache_file
from gatewright.engines.fork import methods
from gatewright.engines.fork.store import Identity, Store

MOST_BYTES = 300e6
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


def reading(*slots, offline=False):
    """The command, in a repository that has `READS` as reads.py."""
    return ("invoke", "fork.exec", *["--offline"] * offline, "--", sys.executable, "reads.py", *slots)


def fill(repo, endpoint, slots):
    """Give the pin a cache of the first `slots` slots, as a run would have left it."""
    key = methods.parse("eth_getStorageAt", [READER, word(0)], PIN).key
    with closing(Store(cache_file(repo).parent, sys.exit)) as store:
        store.create(Identity(8453, PIN, endpoint.block_hash(PIN), was_pin=True))
        for start in range(0, slots, 10_000):
            numbers = range(start, min(start + 10_000, slots))
            store.put((key.replace(word(0), word(n)), json.dumps(word(slot_value(n, PIN))).encode()) for n in numbers)


def peak_memory(repo, *argv, env=None, code=0):
    """Run a command, and return the most bytes that its own process held."""
    peak, ended = 0, threading.Event()

    def watch(process):
        nonlocal peak
        with suppress(psutil.Error):
            while not ended.wait(0.02):
                peak = max(peak, process.memory_info().rss)

    with repo.start(*argv, env=env) as child:
        threading.Thread(target=watch, args=(psutil.Process(child.pid),), daemon=True).start()
        output = child.communicate()[0]
    ended.set()
    assert child.returncode == code, output
    return peak
