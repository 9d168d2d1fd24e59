"""Merging the jobs' fork caches into the entries that GitHub keeps."""

import shutil
from contextlib import closing

from fork.helpers import table
from gatewright.engines.fork import caches
from gatewright.engines.fork.store import Identity, Store
from gatewright.gates.ci import forks

FORKS = ".gatewright/ci/forks"
OLD = '[tool.gatewright.fork.old]\nchain-id = 8453\nblock = 90\nurl-env = ["OLD_RPC_URL"]\n'


def fill(repo, where, block, keys, origin=""):
    with closing(Store(repo.root / where / "8453" / str(block), print)) as store:
        store.create(Identity(8453, block, f"0x{block}", origin))
        store.put((key, b"1") for key in keys)


def held(repo, where):
    return {int(each.name): "".join(caches.keys(each, print)) for each in caches.numbered(repo.root / where / "8453")}


def merge(repo, name="base", restored="none"):
    with repo.run() as run:
        return forks.merge(run, name, "pr", restored)


def test_there_is_an_entry_for_each_pin_and_no_prefix_matches_another(repo):
    more = "[tool.gatewright.fork.twin]\nchain-id = 8453\nblock = 90\n"
    more += '[tool.gatewright.fork.head]\nchain-id = 1\nblock = "latest"'
    with repo.configure(table() + OLD + more).run() as run:
        base, old = forks.entries(run)
    assert (base.name, old.name) == ("base", "old") and not base.prefix.startswith(old.prefix)


def test_shards_are_merged_and_the_key_moves_only_when_the_content_does(repo):
    fill(repo.configure(table()), f"{FORKS}/grown/one", 900, "ab")
    half = merge(repo)
    assert half.key.startswith("gatewright/fork/1/8453/900/pr/") and half.keys_key.startswith("gatewright/fork-keys/")
    assert {merge(repo, restored=half.key) for _ in range(10)} == {forks.Saving()}

    shutil.rmtree(repo.root / FORKS / "grown")
    fill(repo, f"{FORKS}/grown/two", 900, "c")
    fill(repo, f"{FORKS}/grown/three", 900, "bd")
    assert merge(repo, restored=half.key).key not in ("", half.key)
    assert held(repo, f"{FORKS}/entry") == {900: "abcd"}
    assert repo.read(f"{FORKS}/keys/keys.txt").splitlines()[1:] == [*"abcd"]


def test_jobs_that_fork_different_blocks_each_get_their_own_entry(repo):
    repo.configure(table() + OLD)
    saved = {}
    for name in ("base", "old"):
        shutil.rmtree(repo.root / FORKS, ignore_errors=True)
        for job, block, keys in (("one", 900, "a"), ("two", 90, "b"), ("two", 17, "c")):
            fill(repo, f"{FORKS}/grown/{job}", block, keys)
        key = merge(repo, name).key
        saved[key.rsplit("/", 2)[0]] = held(repo, f"{FORKS}/entry")
    assert saved == {"gatewright/fork/1/8453/900": {17: "c", 900: "a"}, "gatewright/fork/1/8453/90": {90: "b"}}


def test_a_rebuilt_local_origin_replaces_the_restored_block(repo):
    fill(repo.configure(table()), f"{FORKS}/entry", 900, "ab", origin="before")
    fill(repo, f"{FORKS}/given", 900, "ab", origin="before")
    fill(repo, f"{FORKS}/grown/one", 900, "c", origin="after")
    assert merge(repo).key and held(repo, f"{FORKS}/entry") == {900: "c"}


def test_nothing_is_saved_when_nothing_was_fetched(repo):
    assert merge(repo.configure(table())) == forks.Saving()


def test_a_job_hands_back_only_the_blocks_that_it_added_to(repo):
    for block in (17, 900):
        fill(repo.configure(table()), f"{FORKS}/given", block, "a")
    with repo.run() as run:
        forks.take(run)
        fill(repo, ".gatewright/fork", 900, "b")
        forks.hand_back(run, "one")
    assert held(repo, f"{FORKS}/grown/one") == {900: "ab"}


def test_prefetching_without_a_list_of_keys_says_so(repo):
    result = repo.configure(OLD).invoke("ci.prefetch", "--chain", "old", env={"OLD_RPC_URL": "http://127.0.0.1:1/"})
    assert result.returncode == 0 and "no list of an older pin's keys" in result.stdout
