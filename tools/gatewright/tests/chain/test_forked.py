"""The pool on forks, bare and under the runner, and the chain for development."""

import json
import re
import signal
import socket
import sys

import psutil
import pytest
from gatewright.engines.anvil import Anvil
from support import Repo, is_gone
from web3 import Web3

HOLDER = "0x" + "12" * 20
MADE = "0x5FbDB2315678afecb367f032d93F642f64180aa3"
DEPLOY = f"""
import json, os, pathlib, subprocess
# Creates a contract that stores the holder's balance.
subprocess.run(["cast", "send", "--unlocked", "--create", "0x73{HOLDER[2:]}315f5560015ff3"], check=True)
pathlib.Path(os.environ["GATEWRIGHT_DEPLOYMENT_FILE"]).write_text(json.dumps({{"made": "{MADE}"}}))
"""
TESTS = """
import pytest

@pytest.fixture(scope="session")
def handed_on(request):
    return request.getfixturevalue("chain")

@pytest.fixture(scope="session")
def later(handed_on):
    handed_on.mine(10)
    return handed_on.chain_id

def stored(chain, deployment):
    return int(chain.rpc("eth_getStorageAt", deployment["made"], "0x0", "latest"), 16)

@pytest.mark.parametrize("round", range(2))
class TestRounds:
    def test_local(self, chain, deployment, later, round):
        assert (chain.fork, later, chain.block_number, stored(chain, deployment)) == (None, 31337, 11, 0)

    @pytest.mark.fork
    def test_default_fork(self, chain, deployment, later, round):
        assert (chain.fork, later, chain.block_number, stored(chain, deployment)) == ("base", 8453, 14, 77)
        assert chain.rpc("eth_getBalance", deployment["holder"], "latest") == hex(77)
        chain.fund(deployment["holder"], 0)

    @pytest.mark.fork("other")
    def test_named_fork(self, chain, accounts, deployment, round):
        assert (chain.fork, chain.block_number, deployment) == ("other", 2, {})
        assert chain.rpc("eth_getCode", accounts[3], "latest") == "0x", "its sweeper is gone"
"""


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    """Variables with the URLs of two chains that stand in for real ones."""
    with Repo.create(tmp_path_factory.mktemp("upstream")).run() as run:
        base, other = (run.cleanup.enter_context(Anvil(run, "--chain-id", each)) for each in ("8453", "10"))
        base.rpc.call("anvil_setBalance", HOLDER, hex(77))
        other.rpc.call("anvil_setCode", other.rpc.call("eth_accounts")[3], "0xef0100" + "34" * 20)
        for each in (base, other):
            each.rpc.call("anvil_mine", 5)
        yield {"BASE_RPC_URL": base.url, "OTHER_RPC_URL": other.url}


@pytest.fixture
def forking(repo):
    return repo.write({"deploy.py": DEPLOY, "tests/test_it.py": TESTS}).configure(f"""
        chain.deploy.command = {json.dumps([sys.executable, "deploy.py"])}
        chain.deploy-on-forks = ["base"]
        fork.base = {{ chain-id = 8453, block = 3, url-env = ["BASE_RPC_URL"], addresses.holder = "{HOLDER}" }}
        fork.other = {{ chain-id = 10, block = 2, url-env = ["OTHER_RPC_URL"] }}
    """)


def test_bare_pytest_moves_between_chains_and_the_runner_replays_them_offline(forking, upstream):
    assert "6 passed" in forking.call("pytest", "-q", env=upstream).stdout
    forking.write({"tests/test_it.py": TESTS.replace("def test_local", "def local")})
    assert forking.nox("fork", "--offline").returncode == 0
    receipt = forking.receipt("fork")
    assert (receipt["counts"]["passed"], [use["upstream_calls"] for use in receipt["fork"]]) == (4, [0, 0])

    swallows = f"""
        import contextlib
        def test_it(chain):
            with contextlib.suppress(Exception):
                chain.rpc("eth_getBalance", "0x{"56" * 20}", "latest")
    """
    done = forking.write({"tests/fork/test_new.py": swallows}).call("pytest", "-q", "tests/fork")
    assert done.returncode == 3 and "Could not run" in done.stdout


def test_bare_pytest_skips_an_optional_fork_by_name(repo):
    repo.configure('fork.base = { chain-id = 1, block = 3, url-env = ["BASE_RPC_URL"], required = false }')
    output = (
        repo.write({"fork/test_it.py": "def test_a(chain): pass\ndef test_b(chain): pass"})
        .call("pytest", "-qrs")
        .stdout
    )
    assert "2 skipped" in output and "BASE_RPC_URL" in output


def test_under_the_runner_a_dead_node_makes_the_run_an_error(repo):
    kills = """
        import psutil
        def test_it(chain):
            port = int(chain.url.rpartition(":")[2])
            listening = (each for each in psutil.net_connections() if each.status == "LISTEN")
            psutil.Process(next(each.pid for each in listening if each.laddr.port == port)).kill()
            chain.mine()
    """
    done = repo.write({"tests/integration/test_it.py": kills}).nox("integration")
    assert (done.returncode, repo.receipt("integration")["outcome"]) == (1, "error")
    assert set(repo.outcomes("integration").values()) == {"error"}
    assert "killed by SIGKILL" in done.stdout


@pytest.mark.parametrize(("flags", "chain_id", "stored"), [((), 31337, 0), (("--fork", "base"), 8453, 77)])
def test_anvil_up_serves_the_deployment_until_ctrl_c(forking, upstream, flags, chain_id, stored):
    with forking.start("invoke", "anvil.up", "--port", "0", *flags, env=upstream) as child:
        output = ""
        while "Ctrl-C" not in output:
            output += child.stdout.readline() or pytest.fail(output)
        try:
            w3 = Web3(Web3.HTTPProvider(re.search(r"http://[\d.:]+\d", output)[0]))
            assert (w3.eth.chain_id, w3.to_int(w3.eth.get_storage_at(MADE, 0))) == (chain_id, stored)
            family = [each for each in psutil.Process(child.pid).children() if each.name() == "anvil"]
        finally:
            child.send_signal(signal.SIGINT)
        output += child.communicate()[0]
    assert re.search(f"made +{MADE}", output) and "Traceback" not in output
    assert [is_gone(each.pid) for each in family] == [True]


def test_anvil_up_names_a_taken_port_and_an_unknown_chain(forking):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = forking.invoke("anvil.up", "--port", taken.getsockname()[1])
    assert done.returncode == 3 and "is not free" in done.stdout
    done = forking.invoke("anvil.up", "--port", "0", "--fork", "bsae")
    assert done.returncode == 2 and "Did you mean `base`?" in done.stdout
