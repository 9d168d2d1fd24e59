"""A repository that forks the fake endpoint's chain, and a plain client of its cache."""

import json
from contextlib import contextmanager
from urllib.request import ProxyHandler, Request, build_opener

from fork.fake_endpoint import READER
from gatewright.engines.fork import session

PIN = 900
TABLE = '[tool.gatewright.fork.base]\nchain-id = 8453\nblock = {block}\nurl-env = ["BASE_RPC_URL"]\n'
_OPENER = build_opener(ProxyHandler({}))


def table(extra="", block=PIN):
    return TABLE.format(block=block) + extra


@contextmanager
def served(repo, **options):
    with repo.run(**options) as run, session.serve(run.for_stage("fork", "external-readonly")) as fork:
        yield fork


def post(url, body):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    with _OPENER.open(Request(url, data, {"Content-Type": "application/json"})) as response:
        return json.load(response)


def request(method, *params, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def reply(fork, method, *params):
    return post(fork if isinstance(fork, str) else fork.default.url, request(method, *params))


def ask(fork, method, *params):
    found = reply(fork, method, *params)
    assert "result" in found, found
    return found["result"]


def refusal(fork, method, *params):
    found = reply(fork, method, *params)
    assert "result" not in found, found
    return found["error"]["message"]


def slot(fork, number, block="latest"):
    return int(ask(fork, "eth_getStorageAt", READER, hex(number), block), 16)


def slots(fork, numbers):
    batch = [request("eth_getStorageAt", READER, hex(number), "latest", id=number) for number in numbers]
    return [int(each["result"], 16) for each in post(fork.default.url, batch)]


def cache_file(repo, block=PIN):
    return repo.root / f".gatewright/fork/8453/{block}/cache.sqlite"
