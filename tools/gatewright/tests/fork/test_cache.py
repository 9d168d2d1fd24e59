"""What is stored, what is served, and what is refused."""

from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError

import pytest
from eth_hash.auto import keccak
from fork.fake_endpoint import NATIVE, OLD_TRANSACTION, READER, READER_CODE, Error, FakeEndpoint, slot_value, word
from fork.helpers import PIN, ask, cache_file, post, refusal, reply, request, served, slot, slots, table
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.engines.fork import methods, session
from hypothesis import given
from hypothesis import strategies as st

OTHER = '[tool.gatewright.fork.other]\nchain-id = 10\nblock = 500\nurl-env = ["OTHER_RPC_URL"]\n'


def test_each_key_is_fetched_once_however_many_ask(repo, endpoint):
    endpoint.latency = 0.05
    with served(repo) as fork, ThreadPoolExecutor(12) as pool:
        values = list(pool.map(lambda each: slot(fork, each % 3), range(24)))
    assert values == [slot_value(each % 3, PIN) for each in range(24)]
    assert endpoint.repeats() == []
    (use,) = fork.usage()
    assert (use.block, use.block_hash, use.origin) == (PIN, endpoint.block_hash(PIN), "rpc")
    assert (use.upstream_calls, use.cache_hits) == (len(endpoint.calls), 21)


@pytest.mark.parametrize("how", ["same endpoint", "another URL", "no endpoint", "offline"])
def test_a_warm_run_asks_nothing(repo, endpoint, monkeypatch, how):
    def read(fork):
        return slot(fork, 1), slot(fork, 1, hex(800)), ask(fork, "eth_gasPrice"), ask(fork, "eth_chainId")

    with served(repo) as fork:
        cold = read(fork)
    endpoint.forget()
    if how == "another URL":
        monkeypatch.setenv("BASE_RPC_URL", endpoint.url + "2")
    if how == "no endpoint":
        monkeypatch.delenv("BASE_RPC_URL")
    with served(repo, offline=how == "offline") as fork:
        assert read(fork) == cold
    assert (endpoint.calls, fork.faults()) == ([], [])
    assert [(use.block, use.upstream_calls) for use in fork.usage()] == [(PIN, 0), (800, 0)]


def test_an_offline_miss_is_a_named_fault(repo, endpoint):
    with served(repo) as fork:
        slot(fork, 1)
    endpoint.forget()
    with served(repo, offline=True) as fork:
        for number in ("0x2", "0x3"):
            assert "offline" in refusal(fork, "eth_getStorageAt", READER, number, "latest")
    (fault,) = fork.faults()
    assert f"eth_getStorageAt({READER}, 0x2, latest) and 1 more" in fault
    assert endpoint.calls == []


def test_tags_and_hashes_mean_the_pin_and_never_reach_the_endpoint(repo, endpoint):
    named = endpoint.block_hash(PIN)
    spellings = ["latest", "pending", "safe", "finalized", hex(PIN), named, {"blockHash": named}]
    with served(repo) as fork:
        assert {slot(fork, 7, each) for each in [*spellings, {"blockNumber": hex(PIN)}]} == {slot_value(7, PIN)}
        assert int(ask(fork, "eth_getStorageAt", READER.lower(), word(7)), 16) == slot_value(7, PIN)
        assert ask(fork, "eth_blockNumber") == ask(fork, "eth_getBlockByNumber", "pending", False)["number"] == hex(PIN)
        ask(fork, "eth_getLogs", {"address": READER})
    assert len(endpoint.asked("eth_getStorageAt")) == 1
    assert not any(tag in str(endpoint.calls) for tag in ("latest", "pending", "safe", "finalized"))


def test_blocks_and_chains_keep_their_own_values(repo, endpoint, monkeypatch):
    repo.configure(table() + OTHER)
    blocks = [*range(700, 740), 950]  # more than are held open at once
    with FakeEndpoint(chain_id=10) as other:
        monkeypatch.setenv("OTHER_RPC_URL", other.url)
        for offline in (False, True):
            with served(repo, offline=offline) as fork:
                for _ in range(2):
                    assert [slot(fork, 1, hex(block)) for block in blocks] == [slot_value(1, each) for each in blocks]
                assert slot(fork, 1, {"blockHash": endpoint.block_hash(700)}) == slot_value(1, 700)
                assert slot(fork.env["OTHER_RPC_URL"], 1) == slot_value(1, 500)
    assert endpoint.repeats() == []


def test_account_info_is_stored_as_its_three_parts(repo, endpoint):
    with served(repo) as fork:
        info = ask(fork, "eth_getAccountInfo", READER, "latest")
    assert info == {"balance": hex(PIN), "nonce": "0x0", "code": READER_CODE}
    assert endpoint.asked("eth_getAccountInfo") == []
    with served(repo, offline=True) as fork:
        assert ask(fork, "eth_getCode", READER, "latest") == READER_CODE


@pytest.mark.parametrize("bad", [None, "0x", "oops", 5, {}, Error(-32000, "boom")])
def test_nothing_but_a_value_is_stored(repo, endpoint, bad):
    endpoint.results["eth_getStorageAt"] = bad
    with served(repo) as fork:
        refusal(fork, "eth_getStorageAt", READER, "0x1", "latest")
    assert len(fork.faults()) == len(endpoint.asked("eth_getStorageAt")) == 1
    endpoint.results.clear()
    with served(repo) as fork:
        assert slot(fork, 1) == slot_value(1, PIN)


def test_a_revert_is_passed_on_and_is_neither_a_fault_nor_stored(repo, endpoint):
    endpoint.results["eth_call"] = Error(3, "execution reverted: try again", "0x1234")
    with served(repo) as fork:
        errors = [reply(fork, "eth_call", {"to": READER}, "latest")["error"] for _ in range(2)]
    assert errors == [{"code": 3, "message": "execution reverted: try again", "data": "0x1234"}] * 2
    assert (fork.faults(), len(endpoint.asked("eth_call"))) == ([], 2)


def test_history_is_replayed_and_an_unknown_hash_is_named(repo, endpoint):
    for offline in (False, True):
        with served(repo, offline=offline) as fork:
            assert ask(fork, "eth_getTransactionReceipt", OLD_TRANSACTION)["blockNumber"] == "0x5"
            assert ask(fork, "eth_getLogs", {"fromBlock": "earliest"})[0]["data"] == "0x2a"
            assert ask(fork, "eth_getTransactionReceipt", word(1)) is None
    assert word(1) in fork.notes()[0]
    with served(repo, offline=True) as fork:
        assert "offline" in refusal(fork, "eth_getTransactionReceipt", word(2))


def test_what_may_still_change_is_not_stored(repo, endpoint):
    endpoint.results["eth_getTransactionByHash"] = {"hash": word(1), "blockNumber": None}
    with served(repo) as fork:
        for _ in range(2):
            ask(fork, "eth_getTransactionByHash", word(1))
        assert "no block 2000" in refusal(fork, "eth_getLogs", {"fromBlock": "0x0", "toBlock": hex(2000)})
    assert (len(endpoint.asked("eth_getTransactionByHash")), endpoint.asked("eth_getLogs")) == (2, [])


def test_an_endpoint_of_another_chain_is_refused(repo, endpoint):
    endpoint.chain_id = 1
    with pytest.raises(CouldNotRun, match="reports 1, not 8453"), served(repo):
        pass
    assert not cache_file(repo).exists()


@pytest.mark.parametrize(("lie", "told"), [({"chain_id": 1}, "another chain"), ({"history": "b"}, "but the cache has")])
def test_an_endpoint_that_disagrees_adds_nothing_to_a_cache(repo, endpoint, lie, told):
    with served(repo) as fork:
        slot(fork, 1)
    vars(endpoint).update(lie)
    with served(repo) as fork:
        assert told in refusal(fork, "eth_getStorageAt", READER, "0x2", "latest")
    assert fork.faults()
    assert len(endpoint.asked("eth_getStorageAt")) == 1


def test_state_must_be_of_the_header_that_was_served(repo, endpoint):
    with served(repo) as fork:
        ask(fork, "eth_getBlockByNumber", hex(950), False)
    endpoint.history = "reorganised"
    with served(repo) as fork:
        assert "but the cache has" in refusal(fork, "eth_getBalance", READER, hex(950))


@pytest.mark.parametrize("method", ["eth_sendRawTransaction", "eth_sendTransaction", "anvil_setBalance", "eth_sign"])
def test_only_reads_are_forwarded(repo, endpoint, method):
    with served(repo) as fork:
        assert "read methods only" in refusal(fork, method, "0x00")
    assert endpoint.asked(method) == []
    assert method in fork.notes()[0]


def test_only_the_run_knows_the_path(repo, endpoint):
    with served(repo) as earlier, served(repo) as fork:
        host, token, _ = fork.default.url.rsplit("/", 2)
        assert len(token) == 32
        for path in ("", "/base", f"/{earlier.default.url.split('/')[-2]}/base"):
            with pytest.raises(HTTPError, match="404"):
                post(host + path, request("eth_chainId"))


def test_a_malformed_request_gets_an_error_and_spoils_nothing(repo, endpoint):
    with served(repo) as fork:
        for body in (b"", b"\xff", b"[1]", {"id": 1}, request("eth_getBalance"), request("eth_getCode", 1, "soon")):
            assert post(fork.default.url, body)["error"]["code"] in (-32600, -32602)
        assert slot(fork, 1) == slot_value(1, PIN)
    assert fork.faults() == []


def test_an_unpinned_fork_is_refused_unless_asked_for(repo, endpoint):
    repo.edit("pyproject.toml", f"block = {PIN}\n", "")
    with pytest.raises(UsageError, match=r"pins no block.*fork\.pin"), served(repo):
        pass
    repo.configure(table(block='"latest"'))
    with served(repo) as fork:
        endpoint.head += 1
        assert slot(fork, 1) == slot_value(1, 1000)
    assert [(use.block, use.pinned) for use in fork.usage()] == [(1000, False)]
    assert not list(repo.root.rglob("cache.sqlite"))


def test_a_chain_without_endpoint_or_cache_is_an_error_or_a_named_skip(repo, endpoint, monkeypatch):
    monkeypatch.delenv("BASE_RPC_URL")
    with pytest.raises(CouldNotRun, match="Set BASE_RPC_URL"), served(repo):
        pass
    assert session.unavailable(repo.run()) is None
    repo.configure(table("required = false\n"))
    assert "BASE_RPC_URL" in session.unavailable(repo.run())


def test_an_optional_chain_is_not_replaced_by_another(repo, endpoint):
    repo.configure(table() + OTHER + "required = false\n")
    with served(repo) as fork:
        assert "OTHER_RPC_URL" not in fork.env
        assert "Set OTHER_RPC_URL" in refusal(fork.url("other"), "eth_chainId")
    assert fork.faults()
    repo.configure(OTHER + "required = false\n" + table())
    with pytest.raises(CouldNotRun, match="`other` has no cache"), served(repo):
        pass


SHIM = f'shims.oracle = {{ address = "{NATIVE}", hook = "shims.py:oracle" }}\n'
HOOK = """
    def oracle(upstream):
        price = upstream.call("price(uint32)", 3)
        return upstream.replay(f"price {int.from_bytes(price)}")
"""


def test_a_shim_is_recorded_for_its_block_only(repo, endpoint):
    repo.configure(table(SHIM)).write({"shims.py": HOOK})
    for offline in (False, True):
        with served(repo, offline=offline) as fork:
            assert ask(fork, "eth_getAccountInfo", NATIVE, "latest")["code"].endswith(word(7 * PIN)[2:])
            assert ask(fork, "eth_getCode", NATIVE, hex(800)).endswith(word(7 * 800)[2:])
        assert [use.shims for use in fork.usage()] == [{"oracle": "price 6300"}, {"oracle": "price 5600"}]
        assert "price 6300" in fork.notes()[0]
    with served(repo, offline=True) as fork:
        assert "offline" in refusal(fork, "eth_getCode", NATIVE, hex(801))
    repo.configure(table())
    with served(repo) as fork:
        assert ask(fork, "eth_getCode", NATIVE, "latest") == "0xfe"


@pytest.mark.parametrize("spelled", ["price(uint256)", "price(uint)", "price( uint id )(uint256)"])
def test_a_hook_may_spell_a_signature_as_for_cast(repo, endpoint, spelled):
    repo.configure(table(SHIM)).write({"shims.py": HOOK.replace("price(uint32)", spelled)})
    with served(repo) as fork:
        ask(fork, "eth_getCode", NATIVE, "latest")
    assert endpoint.asked("eth_call")[0][0]["data"] == f"0x{keccak(b'price(uint256)')[:4].hex()}{3:064x}"


def test_many_shims_at_once_leave_a_thread_to_open_the_endpoint(repo, endpoint, monkeypatch):
    monkeypatch.setattr("gatewright.engines.fork.calls.DEADLINE", 10)
    with served(repo.configure(table(SHIM)).write({"shims.py": HOOK})):
        pass  # with a cache, the endpoint is opened at the first miss
    with served(repo) as fork:
        post(fork.default.url, [request("eth_getCode", NATIVE, hex(block)) for block in range(40)])
    assert fork.faults() == []


def test_a_batch_of_hits_misses_and_errors_is_answered_in_order(repo, endpoint):
    with served(repo) as fork:
        slots(fork, range(0, 450, 2))
        assert slots(fork, range(450)) == [slot_value(number, PIN) for number in range(450)]
        mixed = [request("eth_getStorageAt", READER, each, "latest") for each in ("0x999", "no slot", "0x2")]
        assert ["result" in each for each in post(fork.default.url, mixed)] == [True, False, True]
        assert ask(fork, "eth_call", {"to": READER, "data": "0x" + "00" * 2**20}) == word(7 * PIN)
    assert (fork.usage()[0].cache_hits, endpoint.repeats()) == (226, [])


@pytest.mark.parametrize(
    ("hook", "told"),
    [
        ("def oracle(upstream): 1 / 0", "ZeroDivisionError"),
        ("def oracle(upstream): return '0x00', ''", "code as bytes"),
        ("def orcale(upstream): pass", "Did you mean `orcale`"),
        ("raise SystemExit(0)", "SystemExit"),
    ],
)
def test_a_broken_hook_is_a_fault(repo, endpoint, hook, told):
    repo.configure(table(SHIM)).write({"shims.py": hook})
    with served(repo) as fork:
        refusal(fork, "eth_getCode", NATIVE, "latest")
    assert told in fork.faults()[0]


_WORDS = st.sampled_from([READER, word(3), "0x1", "0x384", "latest", "earliest", "@", "", "blockNumber", "toBlock"])
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 1000) | _WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_WORDS, inner, max_size=2),
    max_leaves=4,
)


@given(st.sampled_from(sorted(methods.FORWARDED)), st.lists(_JSON, max_size=3))
def test_a_key_gives_back_its_query_or_the_request_is_refused(method, params):
    try:
        query = methods.parse(method, params, PIN)
    except methods.RpcError:
        return
    assert methods.parse(method, query.params, PIN) == query
    if "@" not in str(params):
        assert methods.from_key(query.key, query.block) == query
