"""Every kind of fact, read from a real node that is both the endpoint and, by another path, the second one."""

import pytest
from eth_hash.auto import keccak
from facts.helpers import PAID, declare, refresh, returning, values
from fork.fake_endpoint import word
from gatewright.engines.anvil import Anvil
from gatewright.engines.fork.shims import answering
from support import Repo

NAMES = ["token", "emitter", "modern", "zeppelin", "uups", "beaconed", "beacon", "clone", "logic", "nobody"]
AT = {name: f"0x{1000 + index:040}" for index, name in enumerate(NAMES)}
LOGIC = f"`{AT['logic']}`"
# As the standards print them.
IMPLEMENTATION = "0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc"
ADMIN = "0xb53127684a568b3173ae13b9f8a6016e243e63b6e8ee1178d6a717850b5d6103"
BEACON = "0xa3f0ad74e5423aebfd80d3ef4346578335a9a72aeaee59ff6cb3582b35133d50"
ZEPPELIN = "0x7050c9e0f4ca769c69bd3a8ef740bc37934f8e2c036e5a723fd8ee048ed3f8c3"
PROXIABLE = "0xc5f16f0fcc639fa48a6947836d9850f504798523bf8c9a3a87d5876cf622bcf7"
# LOG2, with two topics and one word of data from the calldata.
EMITTER = "0x60403560005260203560003560206000a200"


def contract(answers):
    calls = {keccak(name.encode())[:4] + raw(args): raw(answer) for (name, args), answer in answers.items()}
    return f"0x{answering(calls).hex()}"


def raw(text):
    return bytes.fromhex(text[2:])


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    token = {
        ("balanceOf(address)", returning(["address"], AT["logic"])): word(1_234_500_000),
        ("round()", "0x"): returning(["uint80", "int256"], 9, -150),
        ("symbol()", "0x"): returning(["string"], "USD"),
        ("pick((uint8,bytes2)[])", returning(["(uint8,bytes2)[]"], [(1, b"ab")])): returning(["bool[]"], [True]),
    }
    code = {
        **dict.fromkeys(["modern", "zeppelin", "uups", "beaconed"], "0x00"),
        "token": contract(token),
        "beacon": contract({("implementation()", "0x"): returning(["address"], AT["logic"])}),
        "clone": f"0x363d3d373d3d3d363d73{AT['logic'][2:]}5af43d82803e903d91602b57fd5bf3",
        "emitter": EMITTER,
    }
    logic, balance = int(AT["logic"], 16), keccak(raw(returning(["address", "uint256"], AT["logic"], 9)))
    storage = [
        *(("modern", IMPLEMENTATION, logic), ("modern", ADMIN, logic), ("zeppelin", ZEPPELIN, logic)),
        *(("uups", PROXIABLE, logic), ("beaconed", BEACON, int(AT["beacon"], 16))),
        *(("token", word(0), 0xFE01 << 160 | logic), ("token", f"0x{balance.hex()}", 77)),
    ]
    with Repo.create(tmp_path_factory.mktemp("node")).run() as run, Anvil(run) as node:
        for name, runtime in code.items():
            node.rpc.call("anvil_setCode", AT[name], runtime)
        for name, slot, value in storage:
            node.rpc.call("anvil_setStorageAt", AT[name], slot, word(value))
        for amount in range(1, 8):  # the last one is after the pin
            data = returning(["bytes32", "uint256", "uint256"], keccak(b"Paid(address,uint256)"), amount % 2, amount)
            sender = node.rpc.call("eth_accounts")[0]
            node.rpc.call("eth_sendTransactionSync", {"from": sender, "to": AT["emitter"], "data": data})
        yield node


@pytest.fixture
def forking(repo, node, monkeypatch):
    monkeypatch.setenv("FIRST", node.url)
    monkeypatch.setenv("SECOND", f"{node.url}?second")
    addresses = "".join(f'addresses.{name} = "{address}"\n' for name, address in AT.items())
    facts = 'facts = { log-chunk = 2, confirm.base.url-env = ["SECOND"] }\n'
    return repo.configure(
        f'{facts}[tool.gatewright.fork.base]\nchain-id = 31337\nblock = 6\nurl-env = ["FIRST"]\n{addresses}'
    )


FACTS = {
    'at = "token", call = "balanceOf(address)(uint)", args = ["logic"], decimals = 6': "1,234.5 (`1234500000`)",
    'at = "token", call = "round() returns (uint80 id, int256 answer)"': "`9`, `-150`",
    'at = "token", call = "round()(uint80,int256)", item = 1, decimals = 4': "-0.015 (`-150`)",
    'at = "token", call = "symbol()(string)"': '`"USD"`',
    'at = "token", call = "pick((uint8, bytes2)[])(bool[])", args = [[[1, "0x6162"]]]': "`[true]`",
    'at = "token", slot = 0, type = "address"': LOGIC,
    'at = "token", slot = "0x0", type = "bool", offset = 20': "`true`",
    'at = "token", slot = 0, type = "int8", offset = 21': "`-2`",
    'at = "token", slot = 9, keys = ["logic"], type = "uint256"': "`77`",
    'at = "token", slot = 1': f"`{word(0)}`",
    **{
        f'at = "{name}", proxy = "implementation"': LOGIC
        for name in ("modern", "zeppelin", "uups", "beaconed", "clone")
    },
    'at = "modern", proxy = "admin"': LOGIC,
    'at = "beaconed", proxy = "beacon"': f"`{AT['beacon']}`",
    f'at = "emitter", logs = "{PAID}", from-block = 0, last = 0': "6 logs",
    f'at = "emitter", logs = "{PAID}", from-block = 3, where.to = "0x{1:040}", last = 0': "2 logs",
    'at = "emitter", logs = "Other()", from-block = 0': "0 logs",
}


def test_every_kind_of_fact_is_read_and_confirmed(forking):
    verdict = refresh(declare(forking, "\n".join(f"f{index} = {{ {fact} }}" for index, fact in enumerate(FACTS))))
    assert (verdict.counts["passed"], verdict.details) == (len(FACTS), {"confirmed_by": {"base": "SECOND"}})
    assert {fact: values(forking)[f"f{index}"] for index, fact in enumerate(FACTS)} == FACTS


def test_the_last_logs_before_the_pin_are_listed_in_order(forking):
    refresh(declare(forking, f'Paid = {{ at = "emitter", logs = "{PAID}", from-block = 0, last = 2 }}'))
    rows = [line.split(" | ")[:3] for line in forking.read("F.md").splitlines() if line[:3] in ("| 5", "| 6", "| 4")]
    assert rows == [["| 5", f"`0x{1:040}`", "`5`"], ["| 6", f"`0x{0:040}`", "`6`"]]
    assert values(forking)["Paid"] == "6 logs; the last 2 below"


@pytest.mark.parametrize(
    ("fact", "why"),
    [
        ('at = "token", call = "missing()(uint256)"', "the call reverts"),
        ('at = "nobody", call = "symbol()(string)"', "returned nothing"),
        ('at = "token", call = "symbol()(uint256)"', "is no (uint256)"),
        ('at = "token", proxy = "implementation"', "no proxy implementation"),
        ('at = "nobody", slot = 0', "no contract at"),
        ('at = "nobody", logs = "Other()", from-block = 0', "no contract at"),
        ('at = "emitter", logs = "Paid(address to, uint256 amount)", from-block = 0', "1 `indexed` parameters, not 0"),
    ],
)
def test_a_fact_that_the_chain_does_not_hold_fails_and_nothing_is_written(forking, fact, why):
    before = declare(forking, f'Good = {{ at = "token", slot = 0 }}\nBad = {{ {fact} }}').read("F.md")
    verdict = refresh(forking)
    assert (verdict.exit_code, [check.id for check in verdict.checks]) == (1, ["F.md: Bad"])
    assert why in verdict.checks[0].reason
    assert forking.read("F.md") == before
