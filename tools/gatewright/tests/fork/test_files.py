"""Caches on disk: damage, crashes, concurrent runs, moved pins, and what CI does with them."""

import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from fork.fake_endpoint import READER, Error, slot_value
from fork.helpers import PIN, ask, cache_file, served, slot, slots, table
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.engines.fork import caches, store
from gatewright.engines.fork.store import Identity, Store
from gatewright.gates.fork import pin
from support import Repo, wait_until

NUMBERS = range(250)


def values(block=PIN, numbers=NUMBERS):
    return [slot_value(number, block) for number in numbers]


def warm(repo, numbers=NUMBERS):
    with served(repo) as fork:
        slots(fork, numbers)
    return cache_file(repo).parents[1]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"not a database" * 100,
        lambda data: data.replace(b"%x" % slot_value(7, PIN), b"%x" % slot_value(8, PIN)),
    ],
    ids=["empty", "truncated", "garbage", "one value"],
)
def test_a_damaged_file_is_named_set_aside_and_refetched(repo, endpoint, damage):
    warm(repo)
    file = cache_file(repo)
    file.write_bytes(damaged := damage(file.read_bytes()))
    with served(repo) as fork:
        assert slots(fork, NUMBERS) == values()
    assert fork.faults() == []
    assert f"{file} is damaged" in fork.notes()[0]
    assert file.with_name("cache.sqlite.aside").read_bytes() == damaged or not damaged


def test_no_changed_byte_gives_a_wrong_value(tmp_path):
    folder, rows = tmp_path / "1" / "2", {f"key {number}": b"value %d" % number for number in range(300)}
    with closing(Store(folder, print)) as fresh:
        fresh.create(Identity(1, 2, "0xabc"))
        fresh.put(rows.items())
    whole, chance, told = fresh.path.read_bytes(), random.Random(1), []
    for _ in range(150):
        data = bytearray(whole)
        data[chance.choice([*range(60), *range(64, 4200, 40), *range(4200, len(data), 9)])] ^= 1 << chance.randrange(8)
        fresh.path.write_bytes(data)
        with closing(Store(folder, told.append)) as damaged:
            assert all(damaged.get(key) in (None, value) for key, value in rows.items())
            assert all(rows[key] == value for page in damaged.pages() for key, value in page)
    assert len(told) > 50


def test_a_cache_copied_to_another_block_is_not_served(repo, endpoint):
    warm(repo, [1])
    shutil.copytree(cache_file(repo).parent, cache_file(repo, 901).parent)
    with served(repo) as fork:
        assert slot(fork, 1, hex(901)) == slot_value(1, 901)
    assert "not the cache of this chain and block" in fork.notes()[0]


def test_a_newer_format_is_refused_and_kept(repo, endpoint):
    warm(repo, [1])
    with closing(sqlite3.connect(cache_file(repo))) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(UsageError, match="schema 2"), served(repo):
        pass
    assert cache_file(repo).exists()


def test_a_full_disk_is_a_fault_and_loses_nothing(repo, endpoint, monkeypatch):
    def cramped(*args):
        database = connect(*args)
        database.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the present size
        return database

    warm(repo, [1])
    connect = store._connect
    with monkeypatch.context() as patch:
        patch.setattr(store, "_connect", cramped)
        with served(repo) as fork, pytest.raises(KeyError, match="result"):
            slots(fork, NUMBERS)
    assert "free space" in fork.faults()[0]
    with served(repo, offline=True) as fork:
        assert slot(fork, 1) == slot_value(1, PIN)


WRITER = """
import itertools, pathlib, sys
from gatewright.engines.fork.store import Identity, Store
store = Store(pathlib.Path(sys.argv[1]), sys.exit)
store.create(Identity(1, 2, "0xabc"))
for number in itertools.count():
    store.put([(f"{sys.argv[2]} {number}", b"%d" % number)])
    if number == 300:
        print(flush=True)
"""


def test_concurrent_writers_and_kill_9_leave_a_whole_cache(tmp_path):
    folder = tmp_path / "1" / "2"
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, folder, name], stdout=subprocess.PIPE) for name in "abc"]
    try:
        assert all(writer.stdout.readline() for writer in writers)
    finally:
        for writer in writers:
            writer.kill()
            writer.communicate()
    with closing(Store(folder, pytest.fail)) as left:
        assert all(left.get(f"{name} {number}") == b"%d" % number for name in "abc" for number in range(301))
        assert sum(map(len, left.pages())) == left.count()


def test_a_run_that_finds_only_an_older_block_prefetches_its_keys(repo, endpoint):
    warm(repo)
    repo.configure(table(block=950))
    endpoint.forget()
    with served(repo) as fork:
        wait_until(lambda: len(endpoint.asked("eth_getStorageAt")) == len(NUMBERS))
        assert slots(fork, NUMBERS) == values(950)
    assert (endpoint.requests, endpoint.repeats()) == (5, [])
    assert "from block 900" in fork.notes()[0]


def test_tests_and_the_prefetch_share_their_fetches(repo, endpoint):
    warm(repo, range(600))
    repo.configure(table(block=950))
    endpoint.forget()
    endpoint.latency = 0.05
    with served(repo) as fork:
        assert [slot(fork, number) for number in (599, 0, 450)] == values(950, (599, 0, 450))
    assert (len(endpoint.asked("eth_getStorageAt")), endpoint.repeats()) == (600, [])


def test_a_failed_prefetch_alone_does_not_spoil_a_run(repo, endpoint):
    warm(repo, [1, 2])
    repo.configure(table(block=950))
    endpoint.results["eth_getStorageAt"] = Error(-32000, "missing trie node")
    with served(repo) as fork:
        ask(fork, "eth_getBalance", READER, "latest")
    assert fork.faults() == []
    assert "stopped early" in fork.notes()[0]


def test_pin_moves_to_the_finalized_block_and_leaves_it_warm(repo, endpoint):
    with served(repo) as fork:
        slots(fork, NUMBERS)
        for method, params in [("eth_call", [{"to": READER}]), ("eth_getBlockByNumber", ["0x5", False])]:
            ask(fork, method, *params)
    endpoint.results["eth_call"] = Error(3, "execution reverted")
    with repo.run() as run:
        verdict = pin.move(run, None, None)
    assert verdict.outcome == "passed"
    assert "finalized block" in verdict.notes[-1]
    assert "block = 936\n" in repo.read("pyproject.toml")
    with served(repo, offline=True) as fork:
        assert slots(fork, NUMBERS) == values(936)
        assert ask(fork, "eth_getBlockByNumber", "0x5", False)["number"] == "0x5"


@pytest.mark.parametrize(("block", "told"), [(5000, "no block 5000"), (950, "archive")])
def test_a_pin_that_cannot_be_served_is_not_written(repo, endpoint, block, told):
    warm(repo, [1, 2])
    before = repo.read("pyproject.toml")
    endpoint.results["eth_getStorageAt"] = Error(-32000, "missing trie node")
    with repo.run() as run, pytest.raises(CouldNotRun, match=told):
        pin.move(run, "base", block)
    assert repo.read("pyproject.toml") == before


@pytest.mark.parametrize(
    "text",
    [
        "[tool.gatewright.fork.base]\nchain-id = 1\nblock = 5  # audited\n\n[tool.other]\nblock = 6\n",
        "\ufeff[tool.gatewright.fork.base]\r\nchain-id = 1\r\nblock = 5\r\n",
        "[tool.gatewright]\nfork.base = { chain-id = 1, block = 5 }\n[x]\n[tool.gatewright.gas]\n",
        "[tool.gatewright.fork.base]\nblock = 5\n[x]\n[tool.gatewright.fork.base.addresses]\n",
    ],
)
def test_pin_changes_one_value(tmp_path, text):
    (manifest := tmp_path / "pyproject.toml").write_bytes(text.encode())
    pin.write_pin(manifest, "base", 28_000_000)
    assert manifest.read_bytes().decode() == text.replace("block = 5", "block = 28_000_000")


def test_pin_adds_the_first_block_to_its_own_table(repo, endpoint):
    repo.configure(table(f'[tool.gatewright.fork.base.addresses]\nreader = "{READER}"\n'))
    repo.edit("pyproject.toml", f"block = {PIN}\n", "")
    with repo.run() as run:
        pin.move(run, None, 950)
    with served(repo, offline=True) as fork:
        assert (fork.default.block, fork.env["FORK_BASE_READER"]) == (950, READER)


def test_shards_merge_to_the_digest_of_one_whole_run(repo, endpoint, tmp_path):
    whole = warm(repo, range(30))
    first, second = (
        warm(Repo.create(tmp_path / name).configure(table()), numbers)
        for name, numbers in (("a", range(20)), ("b", range(29, 9, -1)))
    )
    assert len({caches.digest(each) for each in (whole, first, second)}) == 3
    merged = tmp_path / "8453"
    assert caches.digest(merged) is None
    assert [caches.merge(each, merged) for each in (first, second, second)] == [21, 10, 0]
    assert caches.digest(merged) == caches.digest(whole) == caches.digest(warm(repo, range(30)))


def test_caches_of_different_histories_do_not_merge(repo, endpoint, tmp_path):
    ours = warm(repo, [1])
    endpoint.history = "b"
    with pytest.raises(CouldNotRun, match="different blocks"):
        caches.merge(warm(Repo.create(tmp_path / "b").configure(table()), [2]), ours)


def test_a_key_list_holds_no_value_and_only_reads_are_taken_from_it(repo, endpoint):
    chain = warm(repo, range(5))
    keys = chain / caches.KEY_LIST
    assert caches.export_keys(chain, PIN, keys) == 6
    assert f"{slot_value(1, PIN):x}" not in keys.read_text()
    shutil.rmtree(cache_file(repo).parent)
    edited = "\ufeff" + keys.read_text() + '\n["eth_sendRawTransaction","0x00"]\n<<<<<<< \n[]\n'
    keys.write_bytes(edited.replace("\n", "\r\n").encode())
    repo.configure(table(block=950))
    with served(repo):
        pass
    assert endpoint.asked("eth_sendRawTransaction") == []
    with served(repo, offline=True) as fork:
        assert slots(fork, range(5)) == values(950, range(5))


def test_prune_keeps_the_pin_and_the_blocks_that_tests_name(repo, endpoint):
    chain = warm(repo, [1])
    repo.configure(table(block=950)).write({".gatewright/fork/1/5/cache.sqlite": "of a chain without a table"})
    with served(repo) as fork:
        slot(fork, 1, hex(800))
    assert set(caches.prune(repo.run())) == {chain / "900", chain.with_name("1")}
    assert [folder.name for folder in caches.numbered(chain)] == ["800", "950"]
    assert set(caches.prune(repo.run(), everything=True)) == {chain}


def test_a_block_is_pruned_or_kept_by_its_latest_use(repo, endpoint):
    def read(pin, named):
        with served(repo.configure(table(block=pin))) as fork:
            slot(fork, named, hex(named))
        return fork.notes()

    read(PIN, named=800)
    read(800, named=PIN)
    assert caches.prune(repo.run()) == {}
    assert "from block 800" in read(950, named=950)[0]
    assert [folder.name for folder in caches.prune(repo.run())] == ["800"]
