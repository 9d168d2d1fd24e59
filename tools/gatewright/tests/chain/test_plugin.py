"""Bare pytest, as an editor starts it."""

import re

import psutil
import pytest
from support import is_gone, wait_until

HELPERS = """
import os, pathlib, psutil, pytest

def address(number):
    return "0x" + f"{number:040}"

def funded(chain):
    return {number for number in range(101, 107) if chain.rpc("eth_getBalance", address(number), "latest") != "0x0"}

def fund(chain, number):
    '''With a transaction, whose block must come back with the fixture.'''
    sender = chain.rpc("eth_accounts")[0]
    with open("setups.log", "a") as log:
        print(number, file=log)
    return chain.rpc("eth_sendTransaction", {"from": sender, "to": address(number), "value": "0x1"})

def anvil(chain):
    port = int(chain.url.rpartition(":")[2])
    return next(each.pid for each in psutil.net_connections() if (each.laddr.port, each.status) == (port, "LISTEN"))
"""
STACKED = """
import random
from helpers import *

def pytest_collection_modifyitems(items):
    random.Random(os.environ["ORDER"]).shuffle(items)

@pytest.fixture(scope="session")
def wide(chain):
    sent = fund(chain, 101)
    yield sent
    assert 101 in funded(chain), "a teardown sees what its setup did"

@pytest.fixture(scope="session")
def on_wide(chain, wide):
    return fund(chain, 102)

@pytest.fixture(scope="module", params=[103, 104])
def either(chain, request):
    fund(chain, request.param)
    return request.param

@pytest.fixture(scope="module")
def by_name(request):
    return fund(request.getfixturevalue("chain"), 105)

@pytest.fixture(scope="session")
def only_reads(chain):
    pathlib.Path("reads.log").open("a").write("read")

@pytest.fixture(autouse=True)
def leaves_a_mess(chain):
    yield
    chain.fund(address(106), 1)
    chain.automine(False)
"""
STACKED_TESTS = """
from helpers import *

def test_nothing(chain, only_reads):
    assert (funded(chain), chain.block_number) == (set(), 0)

def test_wide(chain, wide):
    assert funded(chain) == {101}
    assert chain.rpc("eth_getTransactionReceipt", wide)["blockNumber"] == "0x1"

def test_on_wide(chain, on_wide, only_reads):
    assert funded(chain) == {101, 102}

def test_either(chain, either):
    assert (funded(chain), chain.block_number) == ({either}, 1)

def test_both(chain, either, wide):
    assert (funded(chain), chain.block_number) == ({101, either}, 2)

def test_by_name(chain, by_name):
    assert funded(chain) == {105}

def test_asking_late(chain, request):
    chain.fund(address(106), 1)
    request.getfixturevalue("by_name")
    assert funded(chain) == {105, 106}

def test_asking_at_once(chain, request):
    request.getfixturevalue("wide")
    assert funded(chain) == {101}
"""


@pytest.fixture
def bare(repo):
    def call(*args, **env):
        return repo.call("pytest", "-q", "-p", "no:cacheprovider", "-p", "no:hypothesispytest", *args, env=env)

    repo.write({"helpers.py": HELPERS})
    return call


@pytest.mark.parametrize("order", "123")
def test_each_test_sees_just_the_fixtures_that_it_asked_for_in_any_order(repo, bare, order):
    repo.write({"conftest.py": STACKED, **{f"test_{name}.py": STACKED_TESTS for name in "abc"}})
    done = bare(ORDER=order)
    assert (done.returncode, "30 passed" in done.stdout) == (0, True)
    setups = repo.read("setups.log").split()
    assert (setups.count("101"), setups.count("102"), repo.read("reads.log")) == (1, 1, "read")


@pytest.mark.parametrize("first", ["node", "chain, node"])
def test_a_fixture_that_only_hands_on_the_chain_still_brings_a_reset(repo, bare, first):
    tests = f"""
        from helpers import *

        @pytest.fixture(scope="session")
        def node(request):
            return request.getfixturevalue("chain")

        @pytest.fixture(scope="module")
        def on_node(node):
            fund(node, 102)

        def test_first({first}):
            fund(node, 101)

        @pytest.mark.parametrize("round", range(2))
        class TestRounds:
            def test_alone(self, node, round):
                assert funded(node) == set()
                fund(node, 101)

            def test_built_on_it(self, node, on_node, round):
                assert funded(node) == {{102}}
    """
    repo.write({"test_it.py": tests})
    assert "5 passed" in bare().stdout


def test_w3_without_web3_names_the_remedy(repo, bare):
    repo.write({"test_it.py": "import sys\nsys.modules['web3'] = None\ndef test_it(w3): pass"})
    output = bare().stdout
    assert "1 error" in output and "`w3` needs web3. Add it" in output and "provider.py" not in output


def test_w3_and_its_settings_are_clean_for_each_test(repo, bare):
    tests = """
        import pytest

        @pytest.fixture(scope="module")
        def signer(w3, accounts):
            w3.eth.default_account = accounts[1]

        @pytest.mark.parametrize("round", range(2))
        class TestRounds:
            def test_plain(self, w3, accounts, round):
                assert not w3.eth.default_account and len(w3.middleware_onion) == 5 and len(accounts) == 10
                w3.eth.send_transaction({"from": accounts[0], "to": accounts.pop()})
                assert w3.eth.block_number == 1
                w3.middleware_onion.remove("attrdict")

            def test_with_signer(self, w3, accounts, signer, round):
                assert w3.eth.default_account == accounts[1] and w3.eth.get_block("latest").number == 0
                w3.eth.default_account = accounts[2]
    """
    repo.write({"test_it.py": tests})
    assert "4 passed" in bare().stdout


def test_four_workers_get_four_nodes_of_one_pool_and_leave_nothing(repo, bare):
    tests = """
        from helpers import *

        def test_it(chain, worker_id):
            assert chain.block_number == 0
            chain.mine()
            pool = psutil.Process(anvil(chain)).parent()
            pathlib.Path(f"{worker_id}.seen").write_text(f"{chain.url} {anvil(chain)} {pool.pid}")
    """
    repo.write({"test_it.py": tests})
    assert "4 passed" in bare("-n4", "--dist=each").stdout
    seen = [file.read_text().split() for file in repo.root.glob("*.seen")]
    assert (len({url for url, *_ in seen}), len({pool for *_, pool in seen})) == (4, 1)
    assert all(is_gone(int(pid)) for _, *pids in seen for pid in pids)


def test_workers_start_no_pool_until_asked_and_each_hears_of_a_refusal(repo, bare):
    tests = """
        import psutil

        def test_unused():
            assert not any("gatewright.faces.pool" in each.cmdline() for each in psutil.Process().parent().children())

        def test_used(chain): pass
    """
    repo.configure("chain.histroy = 3").write({"test_it.py": tests})
    assert "2 passed" in bare("-n2", "--dist=each", "-k", "unused").stdout
    output = bare("-n2", "--dist=each", "-k", "test_used").stdout
    assert "2 errors" in output and "Did you mean `history`?" in output


def test_a_failure_shows_none_of_the_librarys_frames(repo, bare):
    tests = """
        from helpers import *

        @pytest.fixture(scope="module")
        def wide(chain):
            chain.rpc("eth_nonsense")

        @pytest.fixture(scope="module")
        def asks(chain, request):
            request.getfixturevalue("wide")

        def test_refused(chain): chain.warp(to=1)
        def test_bad_value(chain): chain.fund(address(1), -1)
        def test_no_key(chain): chain.private_key(address(1))
        def test_no_name(deployment): deployment["vault"]
        def test_w3(w3, accounts): w3.eth.send_transaction({"from": accounts[0], "data": "0x5f5ffd"})
        def test_w3_address(w3): w3.eth.call({"to": "0x" + "ab" * 20})
        def test_fixture(asks): pass
        def test_cached_fixture(asks): pass
    """
    output = bare("--tb=short", repo.write({"test_it.py": tests}).root).stdout
    assert "6 failed, 2 errors" in output
    assert not re.findall(r"src/gatewright/\S+", output)


def test_killing_pytest_leaves_nothing(repo):
    tests = "import time\ndef test_it(chain):\n    print('ready', flush=True); time.sleep(60)"
    with repo.write({"test_it.py": tests}).start("pytest", "-sq") as child:
        wait_until(lambda: "ready" in child.stdout.readline())
        family = psutil.Process(child.pid).children(recursive=True)
        assert "anvil" in {each.name() for each in family}
        child.kill()
    wait_until(lambda: all(is_gone(each.pid) for each in family))


def test_a_dead_node_is_an_error_with_its_log_and_never_a_failure(repo, bare):
    tests = """
        from helpers import *

        def test_dies(chain):
            chain.mine()
            os.kill(anvil(chain), 9)
            chain.mine()

        def test_next(chain):
            assert chain.block_number == 0
    """
    repo.write({"test_it.py": tests})
    done = bare()
    assert done.returncode == 3
    assert re.search(r"1 passed, 1 skipped, 1 error", done.stdout)
    assert "killed by SIGKILL" in done.stdout and "anvil_mine" in done.stdout


def test_unused_it_starts_and_imports_nothing(repo, bare):
    tests = """
        import psutil, sys

        def test_it():
            assert not {"web3", "msgspec", "aiohttp", "gatewright.core.run"} & sys.modules.keys()
            assert not psutil.Process().children()
    """
    repo.write({"test_it.py": tests})
    assert "1 passed" in bare().stdout


def test_it_gives_way_to_a_conftest_and_to_a_plugin_loaded_before_it(repo, bare):
    own = "import pytest\n@pytest.fixture\ndef {0}():\n    return 'own'\n"
    tests = """
        import psutil
        def test_it(w3, accounts):
            assert (w3, accounts, psutil.Process().children()) == ("own", "own", [])
    """
    repo.write({"conftest.py": own.format("w3"), "theirs.py": own.format("accounts"), "test_it.py": tests})
    assert "1 passed" in bare("-p", "theirs", PYTHONPATH=str(repo.root)).stdout


@pytest.mark.parametrize(
    ("settings", "env", "message"),
    [
        ("", {"GATEWRIGHT_TIER": "unit"}, "the unit tier has none. Move it under integration/"),
        ("", {"GATEWRIGHT_PYTHON": "/no/python"}, "Run `uv sync`"),
        ("chain.histroy = 3", {}, "Did you mean `history`?"),
        ('chain.anvil-args = ["--nonsense"]', {}, "unexpected argument '--nonsense'"),
    ],
)
def test_no_chain_is_an_error_with_the_remedy_and_no_traceback(repo, bare, settings, env, message):
    repo.configure(settings).write({"test_it.py": "def test_one(chain): pass\ndef test_two(accounts): pass"})
    output = bare(**env).stdout
    assert "2 errors" in output and message in output
    assert "Traceback" not in output and "link.py" not in output
