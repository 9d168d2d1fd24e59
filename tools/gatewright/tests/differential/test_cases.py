"""Single cases and the fixed subset, in this process, on a real chain and a real Node."""

import re
from contextlib import closing, contextmanager

import pytest
from differential import till
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.differential import Executed, World, check_subset
from gatewright.engines.chain import pool
from gatewright.engines.chain.controls import Chain
from gatewright.engines.differential import sdks
from gatewright.engines.differential.records import Order
from gatewright.engines.differential.rig import Rig

BUGS = [
    ("root", "100 <= amount", "100 < amount", "FALSE_BLOCKED at normal:amount=100 (amount at minimum)"),
    ("root", "not paused and ", "", "FALSE_VIABLE at paused:amount=100 "),
    ("root", "(amount + 99)", "amount", "NUMBERS at normal:amount=101 (amount at minimum + 1): fee was previewed as 1"),
    ("js", "100n <= amount", "99n <= amount", "FALSE_VIABLE at normal:amount=99 (amount at minimum - 1)"),
    ("js", "!paused && ", "", "FALSE_VIABLE at paused:amount=100 "),
    ("js", "(amount + 99n)", "amount", "NUMBERS at normal:amount=101 "),
]
SEND = 'world.send(TILL, "pay(uint256)", case["amount"])'
BY_URL = """
        from urllib.request import Request, urlopen
        import json
        call = {"from": world.accounts[0], "to": TILL, "data": "0xc290d691%064x" % case["amount"]}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "eth_estimateGas", "params": [call]}).encode()
        if "error" in json.load(urlopen(Request(world.url, body, {"Content-Type": "application/json"}))):
            raise Refused("no")
        world.rpc("eth_sendTransaction", call)
"""


@pytest.fixture
def rig(project, chains):
    @contextmanager
    def loaded():
        with project.run() as run:
            prepared = [sdks.prepared(run, name) for name in till.ADAPTERS]
        with chains.lease() as lease, closing(Rig(lease, prepared)) as made:
            yield made

    return loaded


@pytest.fixture
def finding(rig):
    def of(amount, sdk="root"):
        with rig() as loaded:
            return loaded.trial(Order("pay", sdk, "normal", inputs={"amount": amount})).finding

    return of


def subset(project, sdk="root", **options):
    """What the test would fail with; empty if it passes."""
    with project.run() as run, pool.serve(run) as served, served.lease() as lease:
        try:
            check_subset(Chain(lease), sdk, **options)
        except pytest.fail.Exception as failure:
            return str(failure)
    return ""


@pytest.mark.parametrize("sdk", till.ADAPTERS)
def test_a_correct_sdk_passes(project, sdk):
    assert subset(project, sdk) == ""


@pytest.mark.parametrize(("sdk", "old", "new", "told"), BUGS)
def test_a_planted_bug_is_found_classed_and_shrunk(project, sdk, old, new, told):
    failure = subset(project.edit(till.SOURCES[sdk], old, new), sdk)
    assert told in failure
    assert len(re.findall("FALSE_VIABLE|FALSE_BLOCKED|NUMBERS", failure)) == 1


def test_the_clock_stands_still_and_no_case_sees_another(project, rig):
    till.add(project, "def arrange(self, world, case): __import__('time').sleep(0.6)")
    till.add(
        project,
        "def numbers(self, w, c, d): return {'fee': w.read(TILL, 'fees()(uint)') + w.read(TILL, 'accrued()(uint)')}",
    )
    with rig() as loaded:
        trials = [loaded.trial(Order("pay", sdk, "normal", inputs={"amount": 500})) for sdk in till.ADAPTERS]
    assert [each.finding.status for each in trials] == ["agreed", "agreed"]


@pytest.mark.parametrize(
    ("execute", "amount", "status", "detail"),
    [
        ("raise ValueError('below the minimum')", 99, "broken", "the chain had refused nothing"),
        ("pass", 500, "broken", "no transaction was mined"),
        (f"with __import__('contextlib').suppress(Exception): {SEND}", 99, "agreed", ""),
        (
            "world.rpc('eth_sendTransaction', {'from': world.accounts[0], 'to': TILL, 'gas': '0xffff'})",
            500,
            "mismatch",
            "mined, and reverted",
        ),
        (BY_URL, 99, "agreed", ""),
        (BY_URL, 500, "agreed", ""),
    ],
    ids=["own check", "no send", "swallowed revert", "failed receipt", "refused by url", "accepted by url"],
)
def test_only_the_chain_can_refuse(project, finding, execute, amount, status, detail):
    project.edit(till.ADAPTERS["root"], SEND, execute)
    found = finding(amount)
    assert (found.status, detail in found.detail) == (status, True), found


@pytest.mark.parametrize(
    ("sdk", "old", "new", "detail"),
    [
        ("root", '{"fee": (amount + 99) // 100}', "{}", "`numbers` has ['fee']"),
        ("root", "// 100", "/ 100", "whole numbers"),
        ("root", "return Preview(", "return (", "must return a preview"),
        ("js", "viable: !paused", "ok: !paused", "`viable` is a boolean"),
        ("js", "const paused", "null.x; const paused", "TypeError"),
    ],
)
def test_a_preview_that_cannot_be_compared_is_not_an_agreement(project, finding, sdk, old, new, detail):
    project.edit(till.SOURCES[sdk], old, new)
    found = finding(500, sdk)
    assert (found.status, detail in found.detail) == ("broken", True), found


def test_a_tolerance_allows_that_much_and_no_more(project, finding):
    till.add(project, "tolerance = {'fee': 1}").edit(till.SOURCES["root"], "(amount + 99) // 100", "amount // 110")
    assert (finding(1_000).status, finding(2_200).kind) == ("agreed", "NUMBERS")


def test_node_may_print_and_keeps_numbers_exact(project, finding):
    project.edit(till.SOURCES["js"], "const paused", 'console.log("{}"); const paused')
    assert finding(10**24 - 1, "js").status == "agreed"


@pytest.mark.parametrize(
    ("old", "new", "error", "message"),
    [
        ("const paused", "process.exit(1); const paused", CouldNotRun, "has ended"),
        ("const paused", "await new Promise(() => {}); const paused", CouldNotRun, "no answer for 3 s"),
        ("const to", "import 'missing'; const to", UsageError, "Cannot find package 'missing'"),
    ],
)
def test_trouble_in_node_is_no_mismatch(project, finding, old, new, error, message):
    project.edit(till.SOURCES["js"], old, new).configure(till.TABLE + ("timeout = 3" if "3 s" in message else ""))
    with pytest.raises(error, match=message):
        finding(500, "js")


@pytest.mark.parametrize(
    ("member", "problem"),
    [
        ("modes = (Mode('normal', weight=9), Mode('full', holds=lambda w: False))", "required mode `full` never ran"),
        ("modes = (Mode('normal', weight=9), Mode('full', holds=lambda w: False, required=False))", ""),
        ("def arrange(self, w, c):\n        if c['amount'] < 102: raise Skip('small')", "over 20%. Skipped: small"),
        ("def arrange(self, w, c): w.send(TILL, 'pause()')", "The chain accepted no case"),
        ("def arrange(self, w, c): w.set_storage(TILL, 0, 0)", "required mode `paused` never ran"),
        ("def scene(self, w): w.deployment['till']", "in the scene of `normal`: KeyError"),
    ],
)
def test_a_run_that_reached_too_little_fails(project, member, problem):
    failure = subset(till.add(project, member))
    assert problem in failure and bool(failure) == bool(problem)


def test_a_known_mismatch_covers_only_itself_and_must_keep_happening(project):
    till.add(project, "known = [Known('FALSE_BLOCKED', 'fixed in v2', example={'amount': 100}, sdk='root')]")
    assert "The known FALSE_BLOCKED (fixed in v2) no longer happens" in subset(project, cases=4)
    assert subset(project.edit(till.SOURCES["root"], "100 <= amount", "100 < amount")) == ""
    assert "FALSE_BLOCKED at normal:amount=101" in subset(project.edit(till.SOURCES["root"], "100 <", "101 <"))


def test_a_removed_sdk_is_a_skip_only_where_the_table_allows_it(project):
    (project.root / "packages/js/package.json").unlink()
    assert "`js`, which is no package" in subset(project, "js")
    with pytest.raises(pytest.skip.Exception, match="js is gone"):
        subset(project.configure(f"{till.TABLE}required = false"), "js")


def test_read_takes_signatures_as_cast_does(chains, till_code):
    with chains.lease() as lease:
        (world := World(lease)).set_code(address := "0x" + "77" * 20, till_code)
        assert world.read(address, "pair(uint, int8[]) (uint256, int8)", 7, [1, -2]) == (7, -2)
        assert world.read(address, "pair(uint256,int8[])((uint256,int8))", 7, [1, -2]) == (7, -2)
        with pytest.raises(ValueError, match="does not say what it returns"):
            world.read(address, "paused()")


def test_gained_sums_one_tokens_transfers():
    def transfer(token, sender, receiver, amount):
        topic = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef"
        return {"address": token, "topics": [topic, sender, receiver], "data": hex(amount)}

    logs = [
        ("0xaa", "0x01", "0x02", 10),
        ("0xaa", "0x02", "0x03", 3),
        ("0xaa", "0x02", "0x02", 5),
        ("0xbb", "0x01", "0x02", 9),
    ]
    done = Executed(None, [{"logs": [transfer(*each) for each in logs]}])
    assert [done.gained(account, "0xAA") for account in ("0x1", "0x2", "0x3")] == [-10, 7, 3]
