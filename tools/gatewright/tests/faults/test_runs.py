"""Whole commands, against an endpoint that misbehaves and tests whose names and messages are awkward."""

import sys
from contextlib import suppress
from xml.etree import ElementTree

import psutil
import pytest
from fork.fake_endpoint import KEY, READER, Error, FakeEndpoint, Http, Stall
from fork.helpers import reply, served, table
from gatewright.core.errors import CouldNotRun
from gatewright.engines.anvil import Anvil
from gatewright.engines.chain.recipe import recipe
from gatewright.engines.fork import upstream
from markdown_it import MarkdownIt
from support import is_gone, wait_until

# It passes whatever the cache answers, as a test with a broad `try` would.
CARELESS = f"""
    import json, os, urllib.request, pytest

    @pytest.mark.fork
    def test_read():
        call = {{"jsonrpc": "2.0", "id": 1, "method": "eth_getStorageAt", "params": ["{READER}", "0x1", "latest"]}}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({{}}))
        print(opener.open(os.environ["BASE_RPC_URL"], json.dumps(call).encode()).read())
"""
DIES_AS_A_CHILD_STARTS = """
import os, subprocess, sys
from gatewright.core import process

class Popen(subprocess.Popen):
    def __init__(self, argv, **settings):
        super().__init__(argv, **settings)
        if argv[0] == "sleep":
            print(self.pid, flush=True)
            os.kill(os.getpid(), 9)

subprocess.Popen = Popen
process.run(["sleep", "20"], env=os.environ)
"""
NAMES = ["a|b <img src=x> [c](d) `e`", "\n::error::injected", "##[error]injected", "]]> \x1b[31m\x00", "é\udcff"]


@pytest.fixture
def endpoint(repo, monkeypatch):
    repo.configure(table("retries = 1\ntimeout = 5\n"))
    with FakeEndpoint() as endpoint:
        monkeypatch.setenv("BASE_RPC_URL", endpoint.url)
        yield endpoint


def written(repo):
    return b"".join(path.read_bytes() for path in (repo.root / ".gatewright").rglob("*") if path.is_file())


def lies_about_its_chain(endpoint):
    endpoint.chain_id = 1


def dies_during_the_test(endpoint):
    def last_words(*_):
        endpoint.stop()
        return Error(429, f"too many requests for {endpoint.url}")

    endpoint.results["eth_getStorageAt"] = last_words


def is_dead(endpoint):
    endpoint.stop()


@pytest.mark.parametrize("fault", [lies_about_its_chain, dies_during_the_test, is_dead])
def test_a_bad_endpoint_is_an_error_though_no_test_fails(repo, endpoint, fault):
    fault(endpoint)
    result = repo.write({"tests/test_a.py": CARELESS}).invoke("verify", "--only", "fork")
    assert result.returncode in (2, 3)
    assert repo.receipt("fork")["outcome"] == "error"
    assert "Traceback" not in result.stdout
    assert KEY not in result.stdout
    assert KEY.encode() not in written(repo)


def test_a_fork_test_that_fails_once_is_not_tried_again(repo, endpoint):
    once = "        with open('tries', 'a') as tries: tries.write('x')\n        assert os.path.getsize('tries') > 1\n"
    endpoint.script = [Http(429)]
    assert repo.write({"tests/test_a.py": CARELESS + once}).invoke("verify", "--only", "fork").returncode == 1
    assert repo.read("tries") == "x"
    assert repo.receipt("fork")["fork"][0]["retries"] == 1


@pytest.mark.parametrize("position", range(3))
def test_a_reply_of_any_shape_gives_the_true_value_or_a_named_fault(repo, endpoint, monkeypatch, position):
    monkeypatch.setattr(upstream, "FIRST_PAUSE", 0.001)
    odd = [None, 7, "x", [], [7], {}, {"id": []}, {"error": 7}, {"error": {"code": [], "message": 7}}, {"result": []}]
    for number, body in enumerate(odd):
        repo.configure(table("retries = 1\n", block=800 - number * 10))
        endpoint.script = [*[Stall(0)] * position, *[Http(200, body)] * 2]
        with suppress(CouldNotRun), served(repo) as fork:
            found = reply(fork, "eth_getStorageAt", READER, "0x1", "latest")
            assert int(found["result"], 16) == (800 - number * 10) * 10**9 + 2 if "result" in found else fork.faults()
            assert "Traceback" not in "".join(fork.faults())


def test_kill_9_at_the_moment_that_a_child_starts_leaves_no_orphan(repo):
    pid = int(repo.call(sys.executable, "-c", DIES_AS_A_CHILD_STARTS).stdout)
    assert wait_until(lambda: is_gone(pid), 10)


def test_a_node_keeps_no_step_traces_unless_asked(repo):
    with repo.run() as run, Anvil(run, *recipe(run, None)[0]) as node:
        assert not [word for word in psutil.Process(node.pid).cmdline() if word.startswith("--") and "trac" in word]


def test_a_real_tests_name_and_message_stay_text(repo, tmp_path):
    tests = f"import pytest\n@pytest.mark.parametrize('name', {NAMES!r})\ndef test_a(name): raise ValueError(name)\n"
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
    result = repo.write({"tests/test_a.py": tests}).invoke("verify", "--only", "unit", env=env)
    assert result.returncode == 1
    assert repo.receipt("unit")["counts"]["failed"] == len(NAMES)
    assert not [line for line in result.stdout.splitlines() if line.strip().startswith("::error::injected")]
    assert "##[error]" not in result.stdout
    assert len(ElementTree.fromstring(repo.read(".gatewright/junit/unit.xml")).findall(".//failure")) == len(NAMES)
    page = MarkdownIt("gfm-like", {"linkify": False}).render((tmp_path / "summary.md").read_text())
    assert "<img" not in page
    assert 'href="d"' not in page
