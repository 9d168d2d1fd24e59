"""Real anvil and forge behind the cache, and the commands as a user runs them."""

import json
import sys

import pytest
from fork.fake_endpoint import KEY, NATIVE, OLD_TRANSACTION, READER, Error, FakeEndpoint, slot_value, word
from fork.helpers import PIN, ask, cache_file, reply, served, slot, slots, table
from gatewright.engines.anvil import Anvil
from gatewright.engines.fork import shims
from gatewright.gates import tiers
from support import FOUNDRY_TOML, PRAGMA, VM


def anvil_on(run, url):
    return Anvil(run, "--fork-url", url, "--no-storage-caching", "--no-rate-limit")


def test_anvil_reads_the_same_through_the_cache_and_needs_no_endpoint_for_its_own_transactions(repo, endpoint):
    def work(node, value):
        call = node.rpc.call
        sender = call("eth_accounts")[0]
        transaction = {"from": sender, "to": sender, "value": hex(value)}
        assert call("eth_sendTransactionSync", transaction)["status"] == "0x1"
        call("evm_setAutomine", False)
        assert call("eth_getTransactionReceipt", call("eth_sendTransaction", transaction)) is None
        return (
            call("eth_call", {"to": READER, "data": word(5)}, "latest"),
            call("eth_getBlockByNumber", hex(PIN), False)["hash"],
            call("eth_getTransactionReceipt", OLD_TRANSACTION),
            call("eth_getLogs", {"fromBlock": "0x0", "toBlock": "0x9"}),
        )

    with repo.run() as run:
        with Anvil(run, "--fork-url", endpoint.url, "--fork-block-number", str(PIN), "--no-storage-caching") as node:
            direct = work(node, 1)
        assert direct[0] == word(slot_value(5, PIN))
        # Another value each time, so that no transaction's hash comes twice.
        for value, offline in enumerate([False, False, True], 2):
            endpoint.forget()
            with served(repo, offline=offline) as fork, anvil_on(run, fork.default.url) as node:
                assert work(node, value) == direct
            assert (fork.faults(), fork.notes()) == ([], [])
            assert endpoint.asked("eth_getTransactionReceipt") == ([[OLD_TRANSACTION]] if value == 2 else [])
            assert value == 2 or endpoint.calls == []


def test_a_shim_answers_what_it_recorded_and_reverts_on_the_rest(repo):
    answers = {b"\x01\x02\x03\x04": b"short", b"\x01\x02\x03\x04\x05": bytes(range(256)) * 3}
    with repo.run() as run, Anvil(run) as node:
        node.rpc.call("anvil_setCode", NATIVE, "0x" + shims.answering(answers).hex())
        for data, answer in answers.items():
            assert ask(node.url, "eth_call", {"to": NATIVE, "data": "0x" + data.hex()}) == "0x" + answer.hex()
        assert "revert" in reply(node.url, "eth_call", {"to": NATIVE, "data": "0x01020305"})["error"]["message"]


FORGE_TESTS = f"""{PRAGMA}
interface Vm {{
    function createSelectFork(string calldata) external returns (uint256);
    function createSelectFork(string calldata, uint256) external returns (uint256);
    function envString(string calldata) external view returns (string memory);
    function envOr(string calldata, uint256) external view returns (uint256);
    function envOr(string calldata, string calldata) external view returns (string memory);
    function rpc(string calldata, string calldata, string calldata) external returns (bytes memory);
}}
Vm constant vm = {VM};

contract ForkTest {{
    function expect(uint256 chain, uint256 number) private view {{
        (, bytes memory value) = address({int(READER, 16)}).staticcall(abi.encode(vm.envOr("SLOT", uint256(1))));
        require(block.chainid == chain && block.number == number, "wrong fork");
        require(abi.decode(value, (uint256)) == number * 1e9 + vm.envOr("SLOT", uint256(1)) + 1, "wrong value");
    }}
    function testFork_name() public {{ vm.createSelectFork("base"); expect(8453, 900); }}
    function testFork_table() public {{ vm.createSelectFork("keyed", 800); expect(8453, 800); }}
    function testFork_list() public {{ vm.createSelectFork("many", 950); expect(8453, 950); }}
    function testFork_variable() public {{ vm.createSelectFork(vm.envString("OP_URL")); expect(10, 500); }}
    function testFork_byVariable() public {{ vm.createSelectFork("optimism"); expect(10, 500); }}
    function testFork_ambient() public view {{ expect(8453, 900); }}
    function testFork_seesNoKey() public view {{ require(bytes(vm.envOr("API_KEY", string(""))).length == 0); }}
    function testFork_shim() public {{
        vm.createSelectFork("base");
        (, bytes memory price) = address({int(NATIVE, 16)}).staticcall(abi.encodeWithSignature("price()"));
        require(abi.decode(price, (uint256)) == 6300);
    }}
    function testFork_swallows() public {{
        try vm.rpc(vm.envOr("ALIAS", string("base")), "eth_chainId", "[]") {{}} catch {{}}
    }}
}}
"""


def test_forge_forks_only_through_the_cache(repo, endpoint, monkeypatch):
    def configure(env=""):
        shim = f'shims.oracle = {{ address = "{NATIVE}", hook = "shims.py:oracle" }}\n'
        other = '[tool.gatewright.fork.op]\nchain-id = 10\nblock = 500\nurl-env = ["OP_URL"]\n'
        repo.configure(f"env = {{ {env} }}\n" + table(f'aliases = ["keyed", "many"]\nfork-url = true\n{shim}') + other)

    def outcome(*flags):
        output = repo.nox("fork", *flags).stdout
        stored = [path.read_bytes() for path in (repo.root / ".gatewright").rglob("*") if path.is_file()]
        assert KEY not in str([output, stored])
        return repo.receipt("fork")

    monkeypatch.delenv("BASE_RPC_URL")
    with FakeEndpoint(chain_id=10) as optimism, FakeEndpoint() as bypass:
        aliases = f"""
            [rpc_endpoints]
            keyed = {{ endpoint = "http://{endpoint.address}/${{API_KEY}}", auth = "Bearer ${{API_KEY}}" }}
            many = {{ endpoints = ["{bypass.url}", "{bypass.url}"] }}
            optimism = "${{OP_URL}}"
            stray = "{bypass.url}"
        """
        hook = 'def oracle(upstream):\n    upstream.call("price()")\n    return upstream.replay("a price")'
        repo.write({"foundry.toml": FOUNDRY_TOML + aliases, "test/Fork.t.sol": FORGE_TESTS, "shims.py": hook})
        repo.write({".env": f"API_KEY={KEY}\nOP_URL={optimism.url}\n"})
        configure()
        cold = outcome()
        assert (cold["outcome"], cold["counts"]["passed"]) == ("passed", 9)
        assert sorted(use["block"] for use in cold["fork"]) == [500, 800, 900, 950]
        assert endpoint.repeats() == optimism.repeats() == []

        configure('ALIAS = "stray"')
        swallowed = outcome()
        assert (swallowed["outcome"], swallowed["counts"]["passed"]) == ("error", 9)
        assert "`stray` belongs to no chain" in swallowed["reason"]

        configure('SLOT = "2"')
        endpoint.results["eth_getStorageAt"] = Error(-32000, f"missing trie node at {endpoint.url}")
        assert outcome()["outcome"] == "error"
        assert bypass.calls == []
    endpoint.stop()
    configure()
    (repo.root / ".env").unlink()
    warm = outcome()
    assert (warm["outcome"], {use["upstream_calls"] for use in warm["fork"]}) == ("passed", {0})


BUILDER = """
    import json, os, pathlib, urllib.request
    def send(method, *params):
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        request = urllib.request.Request(os.environ["ETH_RPC_URL"], body, {"Content-Type": "application/json"})
        assert "result" in json.load(urllib.request.urlopen(request))
    send("eth_sendTransactionSync", {"from": os.environ["ETH_FROM"], "to": "0x" + "11" * 20, "value": "0x7"})
    with pathlib.Path("builds.log").open("a") as log:
        log.write("built ")
"""


@pytest.mark.parametrize("inputs", [["origin.py"], []])
def test_a_local_origin_is_deterministic_and_never_replays_another_build(repo, endpoint, inputs):
    def read():
        with served(repo) as fork:
            balance = ask(fork, "eth_getBalance", "0x" + "11" * 20, "latest")
        (use,) = fork.usage()
        assert use.origin == "local"
        return balance, use.block_hash

    origin = f'origin = {{ command = [{json.dumps(sys.executable)}, "origin.py"], inputs = {json.dumps(inputs)} }}\n'
    repo.configure(table(origin, block=5)).write({"origin.py": BUILDER})
    first = read()
    assert (first[0], read()) == ("0x7", first)
    assert repo.read("builds.log").count("built") == (1 if inputs else 2)
    cache_file(repo, 5).unlink()
    assert read() == first
    repo.edit("origin.py", "0x7", "0x8")
    assert read()[0] == "0x8"
    assert endpoint.calls == []

    repo.configure(table(block=5))
    with served(repo) as fork:
        assert ask(fork, "eth_getBalance", "0x" + "11" * 20, "latest") == "0x5"


def test_exec_lends_the_cache_and_not_the_key(repo, endpoint):
    shown = repo.invoke("fork.exec", "--", "cast", "storage", READER, "3")
    assert (shown.returncode, word(slot_value(3, PIN)) in shown.stdout) == (0, True)
    assert f"block {PIN}, hash {endpoint.block_hash(PIN)}" in shown.stdout

    shown = repo.invoke("fork.exec", "--", "sh", "-c", 'env; echo "given $0"; exit 7', endpoint.url)
    assert (shown.returncode, KEY in shown.stdout) == (1, False)
    assert "given http://127.0.0.1" in shown.stdout and "BASE_RPC_URL=http://127.0.0.1" in shown.stdout

    swallowed = repo.invoke("fork.exec", "--offline", "--", "sh", "-c", f"cast storage {READER} 4 || true")
    assert (swallowed.returncode, repo.receipt("fork.exec")["outcome"]) == (3, "error")


def test_warm_pin_status_and_prune(repo, endpoint):
    def blocks():
        listed = json.loads(repo.invoke("fork.status", "--json").stdout)["blocks"]
        return [(each["block"], each["role"], each["keys"]) for each in listed]

    with served(repo) as fork:
        slots(fork, range(9))
        assert ask(fork, "eth_getTransactionByHash", OLD_TRANSACTION) is None
    assert repo.invoke("fork.pin", "--block", "950").returncode == 0
    assert blocks() == [(950, "pin", 11), (900, "former pin", 11)]
    assert "8453/900" in repo.invoke("fork.prune").stdout

    endpoint.results["eth_getTransactionByHash"] = {"blockNumber": "0x5"}
    assert repo.invoke("fork.warm").returncode == 0
    with served(repo, offline=True) as fork:
        assert slot(fork, 8) == slot_value(8, 950)
        assert ask(fork, "eth_getTransactionByHash", OLD_TRANSACTION) == {"blockNumber": "0x5"}
    shown = repo.invoke("fork.status").stdout
    assert "BASE_RPC_URL" in shown and endpoint.address not in shown and "former" not in shown


BY_URL = f"""{PRAGMA}
interface Vm {{
    function createSelectFork(string calldata) external returns (uint256);
    function envOr(string calldata, string calldata) external view returns (string memory);
    function ffi(string[] calldata) external returns (bytes memory);
}}
Vm constant vm = {VM};

contract UrlTest {{
    function forks() private returns (bool) {{
        try vm.createSelectFork(string.concat(vm.envOr("SCHEME", string("http")), "://TARGET")) {{}} catch {{}}
        return block.number == {PIN};
    }}
    function test_swallows() public {{ require(!forks()); }}
    function testFork_reads() public {{ require(forks()); }}
    function test_script() public {{
        string[] memory argv = new string[](2);
        (argv[0], argv[1]) = (unicode"PYTHON", unicode"SCRIPT");
        require(vm.ffi(argv).length > 0);
    }}
}}
"""


def test_forge_reaches_no_url_that_a_test_spells_out_unless_it_is_an_alias(repo, endpoint):
    def check(tier, settings):
        with repo.configure(settings).run() as run:
            verdict = tiers.check(run.for_stage(tier), tier)
        return verdict, {each.id.rpartition(":")[2]: each.outcome for each in verdict.checks}

    with FakeEndpoint() as bypass, FakeEndpoint() as service:
        host = bypass.address
        source = BY_URL.replace("TARGET", f"{host}/{KEY}").replace("PYTHON", sys.executable)
        script = f"import urllib.request as u; print(u.urlopen({service.url!r}, b'[]').status, 'ok')"
        repo.write({"foundry.toml": f"{FOUNDRY_TOML}ffi = true\n", "script.py": script})
        repo.write({"test/Url.t.sol": source.replace("SCRIPT", str(repo.root / "script.py"))})
        for scheme in ("http", "https"):
            unit, outcomes = check("unit", f'env = {{ SCHEME = "{scheme}" }}')
            assert outcomes == {"test_swallows()": "passed", "test_script()": "passed", "endpoint": "failed"}
            assert f"turned to {host} by its URL" in unit.checks[-1].reason and KEY not in unit.checks[-1].reason
        assert check("fork", table())[1] == {"testFork_reads()": "failed", "endpoint": "failed"}
        aliased, _ = check("fork", table(f'aliases = ["http://{host}/{KEY}"]'))
        assert (aliased.outcome, aliased.fork[0].cache_hits > 0) == ("passed", True)
        assert bypass.requests == 0
