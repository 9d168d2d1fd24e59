"""The command against endpoints that are missing, limited, wrong or in disagreement."""

import shutil
import subprocess

import pytest
from facts.helpers import ADDRESSES, PAYMENTS, PRICE, declare, payment, refresh, region, returning, serving, values
from fork.fake_endpoint import KEY, Error, Http, word
from fork.helpers import PIN, table
from gatewright.core.errors import GateFailed, UsageError
from support import BIN

OTHER = '[tool.gatewright.fork.other]\nchain-id = 10\nblock = 5\nurl-env = ["OTHER_RPC_URL"]\n' + ADDRESSES


def test_the_command_writes_checks_and_prints_the_same_bytes_and_no_url(repo, endpoint, second):
    empty = declare(repo).read("F.md")
    stale = repo.invoke("fork.facts", "--check")
    printed = subprocess.run([BIN / "invoke", "fork.facts", "--stdout"], cwd=repo.root, capture_output=True, text=True)
    assert (stale.returncode, printed.returncode, repo.read("F.md")) == (1, 0, empty)
    assert f"+| Price | `{PIN * 7}` |" in stale.stdout

    written = repo.invoke("fork.facts")
    assert repo.read("F.md") == empty.replace("-->\n", f"-->\n\n{printed.stdout}\n", 1)
    assert f"block 900 of 2025-06-15 15:36:40 UTC, hash `{endpoint.block_hash(PIN)}`" in printed.stdout
    assert repo.invoke("fork.facts", "--check", env={"TZ": "Asia/Tokyo"}).returncode == 0
    assert repo.outcomes("fork.facts") == {"F.md: Price": "passed"}

    second.script = [Http(401, f"no such key as {second.url}")]
    refused = repo.invoke("fork.facts")
    assert (refused.returncode, "The endpoint (SECOND) answered HTTP 401" in refused.stdout) == (3, True)
    stored = [path.read_text(errors="replace") for path in repo.root.rglob("*") if path.is_file()]
    everything = "".join([stale.stdout, printed.stdout, printed.stderr, written.stdout, refused.stdout, *stored])
    assert [secret for secret in (KEY, endpoint.address, second.address) if secret in everything] == []
    assert {method for method, _ in endpoint.calls + second.calls} == {
        "eth_chainId",
        "eth_getBlockByNumber",
        "eth_call",
    }


def test_as_a_gate_it_fails_verify_on_an_edited_value(repo, endpoint):
    repo.configure(table(f'{ADDRESSES}[tool.gatewright.gates.facts]\nfunction = "gatewright.gates.facts:check"\n'))
    refresh(declare(repo))
    assert repo.invoke("verify", "--only", "facts").returncode == 0
    assert repo.edit("F.md", "`6300`", "`6301`").invoke("verify", "--only", "facts").returncode == 1


def test_a_cold_a_warm_and_an_offline_run_write_the_same(repo, endpoint):
    endpoint.results["eth_getLogs"] = serving([payment(5), payment(PIN), payment(PIN + 1)])
    refresh(declare(repo, f"{PRICE}\n{PAYMENTS}"))
    first = repo.read("F.md")
    endpoint.forget()
    for options in ({}, {"offline": True}):
        assert refresh(declare(repo, f"{PRICE}\n{PAYMENTS}"), **options).outcome == "passed"
        assert (repo.read("F.md"), endpoint.calls) == (first, [])
    assert values(repo)["Payments"] == "2 logs"


def test_a_moved_pin_makes_the_check_fail(repo, endpoint):
    refresh(declare(repo))
    assert refresh(repo.edit("pyproject.toml", "block = 900", "block = 901"), compare=True).exit_code == 1


def test_a_refused_range_is_halved_and_then_replays_offline(repo, endpoint):
    honest = serving([payment(block) for block in range(0, 1000, 9)])

    def limited(wanted):
        found = honest(wanted)
        return Error(-32005, "query returned more than 10 results") if len(found) > 10 else found[::-1] + found[:1]

    endpoint.results["eth_getLogs"] = limited
    assert refresh(declare(repo, PAYMENTS)).outcome == "passed"
    assert (values(repo)["Payments"], [*values(repo)][-2:]) == ("101 logs; the last 2 below", ["891", "900"])
    assert refresh(repo, compare=True, offline=True).outcome == "passed"


@pytest.mark.parametrize(
    "answer",
    [Error(-32601, "not supported"), None, [{"data": 1}], [payment(PIN + 1)], [{**payment(1), "topics": [word(1)]}]],
)
def test_logs_that_cannot_be_had_are_an_error_and_never_zero(repo, endpoint, answer):
    endpoint.results["eth_getLogs"] = answer
    assert (refresh(declare(repo, PAYMENTS)).exit_code, values(repo)) == (3, {})
    assert len(endpoint.asked("eth_getLogs")) < 20


def test_an_endpoint_that_echoes_its_key_does_not_get_it_into_the_doc(repo, endpoint):
    endpoint.results["eth_call"] = returning(["string"], f"key {KEY}")
    refresh(declare(repo, 'Name = { at = "reader", call = "name()(string)" }'))
    assert values(repo)["Name"] == '`"key ***"`'


def test_the_second_endpoint_is_asked_on_every_run_and_checks_the_cache(repo, endpoint, second):
    refresh(declare(repo))
    endpoint.stop()
    second.forget()
    assert (refresh(repo, compare=True).outcome, len(second.asked("eth_call"))) == ("passed", 1)
    second.results["eth_call"] = word(1)
    [check] = refresh(repo, compare=True).checks
    assert (check.outcome, check.output) == ("failed", "first: `6300`\nsecond: `1`")


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda second: second.results.update(eth_call=word(1)), 1),
        (lambda second: second.results.update(eth_call=Error(3, "execution reverted")), 1),
        (lambda second: second.results.update(eth_getLogs=serving([payment(1, 2), payment(2), payment(3)])), 1),
        (lambda second: setattr(second, "history", "b"), 1),
        (lambda second: setattr(second, "chain_id", 1), 3),
        (lambda second: setattr(second, "head", PIN - 1), 3),
        (lambda second: second.results.update(eth_call=None), 3),
        (lambda second: second.stop(), 3),
    ],
    ids=["value", "revert", "unlisted log", "block hash", "chain", "behind", "null", "dead"],
)
def test_what_is_not_confirmed_is_not_written(repo, endpoint, second, spoil, code):
    for each in (endpoint, second):
        each.results["eth_getLogs"] = serving([payment(1), payment(2), payment(3)])
    spoil(second)
    assert (refresh(declare(repo, f"{PRICE}\n{PAYMENTS}")).exit_code, values(repo)) == (code, {})


def test_an_endpoint_cannot_confirm_itself(repo, endpoint, second, monkeypatch):
    monkeypatch.setenv("SECOND", f"{endpoint.url}/")
    with pytest.raises(UsageError, match="SECOND is the same endpoint as BASE_RPC_URL"):
        refresh(declare(repo))


def test_without_the_second_endpoint_a_run_fails_or_says_so(repo, second, monkeypatch):
    monkeypatch.delenv("SECOND")
    assert (refresh(declare(repo)).exit_code, refresh(repo, offline=True).exit_code, values(repo)) == (3, 3, {})
    assert refresh(repo, compare=True, offline=True).not_run[0].reason == "the run is offline"
    verdict = refresh(repo.edit("pyproject.toml", '["SECOND"]', '["SECOND"]\nrequired = false'))
    assert (verdict.outcome, verdict.complete, verdict.not_run[0].reason) == ("passed", False, "SECOND is not set")


@pytest.mark.parametrize(("required", "outcome", "code"), [("true", "error", 3), ("false", "skipped", 0)])
def test_a_chain_without_an_endpoint_is_missing_once_and_keeps_its_table(repo, endpoint, required, outcome, code):
    repo.configure(table(f"{ADDRESSES}{OTHER}required = {required}\n"))
    kept = region(f"{PRICE}\n{PAYMENTS}", "other").replace("-->\n", "-->\nwhat was known\n", 1)
    verdict = refresh(repo.write({"F.md": region() + kept}))
    assert [(check.id, check.outcome) for check in verdict.checks] == [("other", outcome), ("F.md: Price", "passed")]
    assert (verdict.exit_code, "Set OTHER_RPC_URL" in verdict.checks[0].reason) == (code, True)
    assert (repo.read("F.md").endswith(kept), values(repo)["Price"]) == (True, "`6300`")
    assert refresh(repo, chain="other").outcome == outcome


def test_a_cache_that_holds_some_facts_gives_none(repo, endpoint, monkeypatch):
    refresh(declare(repo))
    monkeypatch.delenv("BASE_RPC_URL")
    assert refresh(repo, compare=True).outcome == "passed"
    [check] = refresh(declare(repo, f"{PRICE}\n{PAYMENTS}")).checks
    assert (check.id, check.outcome, "is missing" in check.reason, values(repo)) == ("base", "error", True, {})


def test_a_page_that_is_edited_during_the_run_keeps_the_edit(repo, endpoint):
    endpoint.results["eth_call"] = lambda *_: repo.write({"F.md": region() + "new"}) and word(1)
    assert declare(repo).invoke("fork.facts").returncode == 3
    assert repo.read("F.md").endswith("new")


def test_path_chooses_pages_and_no_facts_is_not_green(repo, endpoint):
    shutil.copy(declare(repo).root / "F.md", repo.root / "G.md")
    assert [check.id for check in refresh(repo, path=("G.md",)).checks] == ["G.md: Price"]
    with pytest.raises(GateFailed, match="declares facts"):
        refresh(repo, path=("tasks.py",))
