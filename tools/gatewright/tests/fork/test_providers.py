"""Endpoints that throttle, stall, die and echo their keys."""

import asyncio
import base64
import time

import pytest
from fork.fake_endpoint import HANG_UP, KEY, READER, Error, Http, Stall, slot_value, word
from fork.helpers import PIN, refusal, served, slot, table
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.engines.fork import upstream
from gatewright.engines.fork.endpoints import Endpoint
from gatewright.engines.fork.upstream import Tally, Upstream

READ = ("eth_getStorageAt", READER, "0x1", "latest")


@pytest.mark.parametrize(
    "fault",
    [
        Http(429, "Too Many Requests"),
        Http(503, "<html>busy</html>"),
        Http(200, '{"jsonrpc":"2.0","id":1,"resu'),
        Http(200, {"jsonrpc": "2.0", "id": 1}),
        Http(200, {"jsonrpc": "2.0", "id": 99, "result": word(0)}),
        Error(429, "Your app has exceeded its compute units per second capacity."),
        Error(-32005, "project ID request rate exceeded"),
        Error(-32007, "15/second request limit reached"),
        Error(-32000, "header not found"),
        HANG_UP,
        Stall(1),
    ],
    ids=lambda fault: "hang up" if fault is HANG_UP else str(fault)[:40],
)
def test_a_transport_fault_is_retried_and_every_attempt_is_recorded(repo, endpoint, fault):
    repo.configure(table("timeout = 0.3\n" if isinstance(fault, Stall) else ""))
    with served(repo) as fork:
        endpoint.script = [fault] * 3
        assert slot(fork, 1) == slot_value(1, PIN)
    (use,) = fork.usage()
    assert (fork.faults(), use.retries, use.upstream_calls) == ([], 3, len(endpoint.calls))
    assert "3 after" in fork.notes()[0]


def test_retry_after_is_obeyed(repo, endpoint):
    with served(repo) as fork:
        endpoint.script, started = [Http(429, headers={"Retry-After": 1})], time.monotonic()
        slot(fork, 1)
    assert time.monotonic() - started >= 1


@pytest.mark.parametrize("wait", [86400, "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_retry_after_is_not_waited_for(repo, endpoint, wait):
    with served(repo) as fork:
        endpoint.script = [Http(429, headers={"Retry-After": wait})]
        assert "asks for a pause" in refusal(fork, *READ)


def test_retries_are_bounded_and_then_the_rest_fail_at_once(repo, endpoint):
    repo.configure(table("retries = 2\n"))
    with served(repo) as fork:
        endpoint.script = [Error(-32005, "rate limit")] * 50
        told = refusal(fork, *READ)
        refusal(fork, "eth_getBalance", READER, "latest")
    assert len(endpoint.script) == 47
    assert "rate limit" not in told  # Foundry would retry on those words
    assert "attempt 3" in fork.faults()[0] and "rate limit" in fork.faults()[0]


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (Error(-32000, "missing trie node 1a3b (path )"), "archive"),
        (Error(-32603, "State at block #3 is pruned"), "archive"),
        (Error(-32601, "no such method"), "refused eth_getStorageAt"),
        (Http(401, "bad key"), "HTTP 401"),
        (Http(307, headers={"Location": "/elsewhere"}), "HTTP 307"),
    ],
)
def test_a_refusal_is_a_fault_and_is_not_retried(repo, endpoint, fault, told):
    with served(repo) as fork:
        endpoint.script = [fault]
        refusal(fork, *READ)
    assert told in fork.faults()[0]
    assert len(endpoint.asked("eth_getStorageAt")) == 1


def test_an_endpoint_that_dies_is_a_fault_and_what_it_gave_is_kept(repo, endpoint):
    with served(repo) as fork:
        slot(fork, 2)
        endpoint.stop()
        refusal(fork, *READ)
    assert "no connection" in fork.faults()[0]
    with served(repo) as fork:
        assert slot(fork, 2) == slot_value(2, PIN)


def test_the_cache_gives_up_before_foundry_would(repo, endpoint, monkeypatch):
    monkeypatch.setattr("gatewright.engines.fork.calls.DEADLINE", 0.2)
    with served(repo) as fork:
        endpoint.script = [Stall(5)]
        refusal(fork, *READ)
    assert "No answer came" in fork.faults()[0]


def test_a_stalled_endpoint_ends_the_run_before_any_test(repo, endpoint, monkeypatch):
    monkeypatch.setattr(upstream, "PATIENCE", 0.1)
    repo.configure(table("timeout = 0.2\n"))
    endpoint.script = [Stall(5)] * 9
    with pytest.raises(CouldNotRun, match=r"attempt 1 \(no reply in 0.2 s\)"), served(repo):
        pass


def _limited(refuse):
    return lambda replies: refuse(replies) if len(replies) > 10 else replies


_TOO_LARGE = {"error": {"code": -32600, "message": "batch too large"}}


@pytest.mark.parametrize(
    ("on_batch", "most_requests"),
    [
        (lambda replies: replies[::-1], 2),
        (lambda replies: replies[: len(replies) // 2], 20),
        (lambda replies: [{"id": each["id"], "error": {"code": 429}} for each in replies[:5]] + replies[5:], 30),
        (_limited(lambda _: Http(413)), 60),
        (_limited(lambda _: Http(500, "no")), 60),
        (_limited(lambda _: HANG_UP), 60),
        (_limited(lambda replies: [{"id": replies[0]["id"], **_TOO_LARGE}]), 60),
        (_limited(lambda replies: [{"id": each["id"], **_TOO_LARGE} for each in replies]), 60),
        (lambda _: Http(200, {"id": None, **_TOO_LARGE}), 320),
    ],
    ids=["reordered", "partial", "throttled", "413", "500", "hang up", "first only", "each", "no batches"],
)
def test_batches_adapt_to_the_provider(endpoint, on_batch, most_requests):
    async def fetch():
        async with Upstream(Endpoint("test", endpoint.url)) as client:
            calls = [("eth_getStorageAt", [READER, hex(number), hex(PIN)]) for number in range(200)]
            return await client.many(calls, tally)

    endpoint.on_batch, tally = on_batch, Tally()
    assert asyncio.run(fetch()) == [word(slot_value(number, PIN)) for number in range(200)]
    assert tally.requests == endpoint.requests <= most_requests


@pytest.mark.parametrize("echo", [lambda text: Error(-32000, text), lambda text: Http(403, text)])
def test_a_key_that_the_provider_echoes_goes_no_further(repo, endpoint, monkeypatch, echo):
    keys = ["passw0rdInUserinfo", KEY, "t0kenInTheQuery", "sh0rt"]
    url = f"http://me:{keys[0]}@{endpoint.address}/{keys[1]}?key={keys[2]}&k={keys[3]}"
    monkeypatch.setenv("BASE_RPC_URL", url)
    with served(repo) as fork:
        endpoint.script = [echo(f"denied {url}, that is {' and '.join(keys)}")]
        shown = [refusal(fork, *READ), *fork.faults(), *fork.notes(), fork.env, fork.usage()]
    assert "denied" in fork.faults()[0]
    stored = [path.read_bytes() for path in (repo.root / ".gatewright").rglob("*") if path.is_file()]
    assert not [key for key in keys if key in str([shown, stored])]
    assert endpoint.authorizations == {"Basic " + base64.b64encode(f"me:{keys[0]}".encode()).decode()}


@pytest.mark.parametrize("where", [".env", "contracts/.env"])
@pytest.mark.parametrize(
    "alias",
    ['base = "${WHOLE}"', 'base = "http://ADDRESS/v2/${PART}"', 'base = { endpoint = "${WHOLE}", auth = "B ${PART}" }'],
)
def test_the_endpoint_may_come_from_an_alias_and_a_dotenv(repo, endpoint, monkeypatch, where, alias):
    monkeypatch.delenv("BASE_RPC_URL")
    manifest = "[rpc_endpoints]\n" + alias.replace("ADDRESS", endpoint.address)
    repo.write({"contracts/foundry.toml": manifest, where: f"\ufeffWHOLE={endpoint.url}\r\nPART={KEY}\r\n".encode()})
    with served(repo) as fork:
        assert slot(fork, 1) == slot_value(1, PIN)
    assert fork.env.get("WHOLE") == (fork.default.url if "WHOLE" in alias else None)
    assert endpoint.authorizations == {f"B {KEY}" if "auth" in alias else None}


def test_a_key_cannot_be_passed_to_the_tests(repo, endpoint, monkeypatch):
    monkeypatch.setenv("PART", KEY)
    repo.configure('pass-env = ["PART"]\n' + table())
    repo.write({"foundry.toml": f'[rpc_endpoints]\nbase = "http://{endpoint.address}/${{PART}}"'})
    with pytest.raises(UsageError, match="PART holds the endpoint"), served(repo):
        pass


@pytest.mark.parametrize("url", [f"ws://127.0.0.1/{KEY}", KEY, f"http://127.0.0.1:port/{KEY}"])
def test_an_unusable_url_is_refused_without_being_shown(repo, endpoint, monkeypatch, url):
    monkeypatch.setenv("BASE_RPC_URL", url)
    with pytest.raises((UsageError, CouldNotRun), match="BASE_RPC_URL") as caught, served(repo):
        pass
    assert KEY not in str(caught.value)
