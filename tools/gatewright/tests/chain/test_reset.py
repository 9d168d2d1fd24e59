import json
import os
import random
import signal
import subprocess
import sys
import urllib.request

import psutil
import pytest
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.engines.chain import pool
from gatewright.engines.chain.controls import Chain
from gatewright.engines.chain.rpc import RpcError, request
from support import is_gone, wait_until

STRANGER = "0x" + "12" * 20
# Runtime code that returns what it sees: base fee, coinbase, chain id, gas limit and block number.
ENVIRONMENT = "0x485f524160205246604052456060524360805260a05ff3"
SIGNATURE = "0x" + "11" * 64 + "1b"


def over_http(lease, method, *params):
    """As a child process would call, unseen by the client."""
    body = json.dumps(request(method, params)).encode()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(lease.url, body, {"Content-Type": "application/json"})) as reply:
        return json.load(reply)["result"]


def payment(lease, **more):
    return {"from": lease.accounts[0], "to": STRANGER, "value": "0x1", "gas": "0x5208", **more}


def anvil_of(lease):
    port = int(lease.url.rpartition(":")[2])
    children = (child for child in psutil.Process().children() if child.name() == "anvil" and not is_gone(child.pid))
    return next(child for child in children if any(each.laddr.port == port for each in child.net_connections("tcp")))


def observed(lease):
    """All that a test could notice, including how the next transaction is mined."""
    call = lease.call
    seen = {method: call(method) for method in ("eth_accounts", "eth_chainId", "eth_gasPrice", "txpool_status")}
    seen["senders"] = set(seen.pop("eth_accounts"))
    seen["mining"] = call("anvil_getAutomine"), call("anvil_getIntervalMining")
    seen["head"] = (head := call("eth_getBlockByNumber", "latest", False))["hash"]
    seen["balance"] = call("eth_getBalance", STRANGER, "latest")
    seen["environment"] = call("eth_call", {"to": STRANGER}, "latest", {STRANGER: {"code": ENVIRONMENT}})
    seen["signer"] = call(
        "eth_call", {"to": "0x" + "01".zfill(40), "data": "0x" + "22" * 32 + "1b".zfill(64) + "11" * 64}
    )
    with pytest.raises(RpcError) as refusal:
        call("eth_sendTransaction", payment(lease, **{"from": "0x" + "56" * 20}))
    seen["refusal"] = refusal.value.message
    call("eth_sendUnsignedTransaction", payment(lease))
    block = call("eth_getBlockByNumber", "latest", False)
    seen["next"] = [block[key] for key in ("number", "miner", "gasLimit", "baseFeePerGas", "gasUsed")]
    seen["minutes later"] = (int(block["timestamp"], 16) - int(head["timestamp"], 16)) // 60
    return seen


CHEATS = {
    "balance": [("anvil_setBalance", STRANGER, "0x5")],
    "impersonation": [("anvil_impersonateAccount", STRANGER)],
    "auto-impersonation": [("anvil_autoImpersonateAccount", True)],
    "automine": [("evm_setAutomine", False)],
    "interval mining": [("evm_setIntervalMining", 500)],
    "base fee": [("anvil_setNextBlockBaseFeePerGas", "0x77"), ("evm_mine",)],
    "timestamp interval": [("anvil_setBlockTimestampInterval", 5000)],
    "time": [("evm_increaseTime", 5000), ("evm_mine",)],
    "coinbase": [("anvil_setCoinbase", STRANGER)],
    "chain id": [("anvil_setChainId", 5)],
    "gas limit": [("evm_setBlockGasLimit", "0x100000")],
}
DAMAGE = {
    **CHEATS,
    "next timestamp": [("evm_setNextBlockTimestamp", 4_000_000_000)],
    "reset": [("anvil_reset",)],
}


@pytest.mark.parametrize("name", DAMAGE)
def test_nothing_outlives_a_reset(lease, name):
    clean = observed(lease)
    lease.reset()
    for call in DAMAGE[name]:
        over_http(lease, *call)
    lease.reset()
    assert observed(lease) == clean


@pytest.mark.parametrize("name", CHEATS)
def test_a_saved_state_comes_back_whole_after_another_was_used(lease, name):
    clean = observed(lease)
    lease.reset()
    for call in CHEATS[name]:
        lease.call(*call)
    saved = lease.save()
    changed = observed(lease)
    assert changed != clean
    for state, expected in [(saved, changed), (0, clean), (saved, changed)]:
        lease.reset(state)
        assert observed(lease) == expected


def test_a_test_may_undo_the_pools_own_snapshots(lease):
    clean = observed(lease)
    assert lease.call("evm_revert", hex(int(lease.call("evm_snapshot"), 16) - 1))
    lease.call("evm_mine")
    lease.reset()
    assert observed(lease) == clean


def test_a_cheat_that_anvil_cannot_undo_costs_a_new_node_at_the_same_url(lease):
    clean, first = observed(lease), anvil_of(lease)
    lease.call("anvil_impersonateSignature", [SIGNATURE, STRANGER])
    assert observed(lease)["signer"] != clean["signer"]
    lease.reset()
    assert observed(lease) == clean
    assert anvil_of(lease) != first


@pytest.mark.parametrize("held_back", ["not", "by automine", "by its nonce"])
def test_a_transaction_that_nobody_awaited_never_reaches_the_next_test(lease, held_back):
    for _ in range(60):
        if held_back == "by automine":
            lease.call("evm_setAutomine", False)
        lease._rpc.call("eth_sendTransaction", payment(lease, nonce="0x1" if held_back == "by its nonce" else "0x0"))
        lease.reset()
        lease.call("eth_sendTransaction", payment(lease, value="0x10"))
        assert (lease.call("eth_blockNumber"), lease.call("eth_getBalance", STRANGER, "latest")) == ("0x1", "0x10")
        lease.reset()


def test_a_send_that_is_held_back_returns_at_once(lease):
    early = lease.call("eth_sendTransaction", payment(lease, nonce="0x1"))
    assert lease.call("eth_getTransactionReceipt", early) is None
    lease.call("eth_sendTransaction", payment(lease, nonce="0x0"))
    assert lease.call("eth_getTransactionReceipt", early)["status"] == "0x1"


@pytest.mark.parametrize("seed", range(3))
def test_saved_states_can_be_visited_in_any_order(lease, seed):
    dice, chain = random.Random(seed), Chain(lease)
    model, now = {0: (0, 0)}, (0, 0)
    for _ in range(120):
        match dice.choice(["pay", "store", "save", "reset"]):
            case "pay":
                lease.call("eth_sendTransaction", payment(lease))
                now = (now[0] + 1, now[1])
            case "store":
                chain.set_storage(STRANGER, 7, value := dice.randrange(3))
                now = (now[0], value)
            case "save":
                model[lease.save()] = now
            case "reset":
                lease.reset(state := dice.choice(list(model)))
                now = model[state]
        found = (
            lease.call("eth_getBalance", STRANGER, "latest"),
            lease.call("eth_getStorageAt", STRANGER, "0x7", "latest"),
        )
        assert (int(found[0], 16), int(found[1], 16), chain.block_number) == (*now, now[0])


def test_every_test_can_read_the_state_of_its_own_blocks(repo):
    """anvil's bounded history loses a state as soon as an earlier test's copy of it is evicted."""
    with repo.configure("chain.history = 4").run() as run, pool.serve(run) as served, served.lease() as lease:
        for _ in range(12):
            for _ in range(4):
                lease.call("eth_sendTransaction", payment(lease))
            assert [lease.call("eth_getBalance", STRANGER, hex(block)) for block in range(5)] == list(
                map(hex, range(5))
            )
            lease.reset()
    assert served.faults() == []


def test_a_node_that_mines_on_a_timer_by_configuration_keeps_doing_so(repo):
    repo.configure('chain.anvil-args = ["--block-time=600", "--auto-impersonate", "--hardfork", "berlin"]')
    with repo.run() as run, pool.serve(run) as served, served.lease() as lease:
        lease.call("evm_setAutomine", True)
        lease.call("anvil_autoImpersonateAccount", False)
        lease.reset()
        assert (lease.call("anvil_getAutomine"), lease.call("anvil_getIntervalMining")) == (False, 600)
        Chain(lease).fund(STRANGER, 10**18)
        assert lease.call("eth_sendTransaction", payment(lease, gasPrice="0xffffffff", **{"from": STRANGER}))


def test_a_death_is_a_fault_with_signal_and_log_and_the_next_test_still_runs(repo):
    with repo.run() as run, pool.serve(run) as served, served.lease() as lease:
        Chain(lease).fund(STRANGER, 7)
        saved = lease.save()
        anvil_of(lease).kill()
        with pytest.raises(CouldNotRun, match="killed by SIGKILL"):
            lease.call("eth_blockNumber")
        lease.reset(saved)
        assert lease.call("eth_getBalance", STRANGER, "latest") == "0x7"
    [fault] = served.faults()
    assert fault.startswith("anvil was killed by SIGKILL.") and "anvil_setBalance" in fault


def test_a_death_that_no_test_noticed_is_a_fault_too(repo):
    with repo.run() as run, pool.serve(run) as served, served.lease() as lease:
        anvil_of(lease).kill()
    assert "SIGKILL" in served.faults()[0]


def test_a_dead_workers_chain_is_cleaned_and_leased_again(repo):
    worker = f"""
import os, time
from gatewright.engines.chain.client import Lease
from gatewright.engines.chain.rpc import Rpc
lease = Lease(Rpc(os.environ["GATEWRIGHT_POOL"]).call, "")
lease.call("anvil_setBalance", "{STRANGER}", "0x9")
print(lease.url, flush=True)
time.sleep(60)
"""
    with repo.run() as run, pool.serve(run) as served:
        with subprocess.Popen([sys.executable, "-c", worker], env={**os.environ, **served.env}, stdout=-1) as child:
            url = child.stdout.readline().decode().strip()
            child.send_signal(signal.SIGKILL)
        wait_until(lambda: served._free)
        with served.lease() as lease, served.lease() as second:
            assert (lease.url, lease.call("eth_getBalance", STRANGER, "latest")) == (url, "0x0")
            assert second.url != url
            nodes = anvil_of(lease), anvil_of(second)
    assert all(is_gone(node.pid) for node in nodes)


def test_an_unused_pool_starts_nothing(repo):
    with repo.run() as run:
        with pool.serve(run) as served:
            assert served.faults() == []
        assert run.tools == {}


def test_a_fork_is_refused_outside_the_fork_tier(shared_pool):
    with pytest.raises(UsageError, match="fork tier"), shared_pool.lease("base"):
        pass
