"""A loopback endpoint of a made-up chain, which misbehaves on request and records what it is asked.

Every slot of `READER` has a value, which depends on the block, so that one block's answer cannot pass for another's.
"""

import json
import threading
import time
from collections import Counter
from contextlib import suppress
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "k3yF0rTest1ngOnly0123456789"
# Returns the storage slots that the words of its calldata name.
READER = "0x0000000000000000000000000000000000123400"
READER_CODE = "0x60005b8036111560155780355481526020016002565b6000f3"
# Its code is an invalid opcode, and only the endpoint's own `eth_call` answers for it.
NATIVE = "0x0000000000000000000000000000000000000808"
OLD_TRANSACTION = "0x" + "ab" * 32
ZERO = "0x" + "00" * 32


def slot_value(slot, block):
    return block * 10**9 + slot + 1


def word(number):
    return f"{number:#066x}"


class Http(NamedTuple):
    """A whole reply, in place of the honest one."""

    status: int
    body: object = ""
    headers: dict = {}


class Stall(NamedTuple):
    seconds: float


class Error(NamedTuple):
    code: int
    message: str
    data: object = None


HANG_UP = object()


class FakeEndpoint:
    """`script` spoils the next requests, one entry each. `results` replaces a method's result, by a value, an
    `Error` or a function of the parameters. `on_batch` rewrites a batch's replies, or returns an `Http`.
    """

    def __init__(self, chain_id=8453, head=1000, latency=0.0):
        self.chain_id, self.head, self.latency = chain_id, head, latency
        self.history = "a"  # change it, and every block has another hash
        self.script, self.results, self.on_batch = [], {}, None
        self.calls, self.requests, self.authorizations = [], 0, set()
        self._numbers = {}
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.address}/v2/{KEY}"
        self.stopped = False

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        if not self.stopped:
            self.stopped = True
            self._server.shutdown()
            self._server.server_close()

    def forget(self):
        self.calls, self.requests = [], 0

    def asked(self, method):
        return [params for name, params in self.calls if name == method]

    def repeats(self):
        return [call for call, times in Counter(map(json.dumps, self.calls)).items() if times > 1]

    def block_hash(self, number):
        digest = "0x" + sha256(f"{self.history} {self.chain_id} {number}".encode()).hexdigest()
        self._numbers[digest] = number
        return digest

    def respond(self, body):
        self.requests += 1
        calls = body if isinstance(body, list) else [body]
        self.calls += [(call["method"], call.get("params") or []) for call in calls]
        time.sleep(self.latency)
        spoiled = HANG_UP if self.stopped else self.script.pop(0) if self.script else None
        if isinstance(spoiled, Stall):
            time.sleep(spoiled.seconds)
        elif isinstance(spoiled, Error):
            return Http(200, _reply(calls[0], spoiled))
        elif spoiled:
            return spoiled
        replies = [_reply(call, self._result(call["method"], call.get("params") or [])) for call in calls]
        if not isinstance(body, list):
            return Http(200, replies[0])
        replies = self.on_batch(replies) if self.on_batch else replies
        return replies if isinstance(replies, Http) or replies is HANG_UP else Http(200, replies)

    def _result(self, method, params):
        if method in self.results:
            return self.results[method](*params) if callable(self.results[method]) else self.results[method]
        honest = {
            "eth_chainId": lambda: hex(self.chain_id),
            "eth_blockNumber": lambda: hex(self.head),
            "eth_gasPrice": lambda: hex(2 * 10**9),
            "eth_getBlockByNumber": lambda block, _: self._block(self._number(block)),
            "eth_getBlockByHash": lambda block, _: self._block(self._numbers.get(block)),
            "eth_getStorageAt": self._storage,
            "eth_getBalance": lambda _, block: hex(self._number(block)),
            "eth_getTransactionCount": lambda *_: "0x0",
            "eth_getCode": lambda at, _: {READER.lower(): READER_CODE, NATIVE: "0xfe"}.get(at.lower(), "0x"),
            "eth_call": lambda _, block: word(self._number(block) * 7),
            "eth_getLogs": lambda wanted: [self._log()] if self._number(wanted["fromBlock"]) <= 5 else [],
            "eth_getTransactionReceipt": lambda named: self._receipt() if named == OLD_TRANSACTION else None,
            "eth_getTransactionByHash": lambda _: None,
        }
        return honest[method](*params) if method in honest else Error(-32601, f"the method {method} does not exist")

    def _storage(self, address, slot, block):
        return word(slot_value(int(slot, 16), self._number(block))) if address.lower() == READER.lower() else ZERO

    def _number(self, block):
        tags = {"latest": self.head, "pending": self.head, "finalized": self.head - 64}
        return tags[block] if block in tags else int(block, 16)

    def _block(self, number):
        if number is None or number > self.head:
            return None
        return {
            **dict.fromkeys(("sha3Uncles", "stateRoot", "transactionsRoot", "receiptsRoot", "mixHash"), ZERO),
            **dict.fromkeys(("withdrawalsRoot", "parentBeaconBlockRoot"), ZERO),
            **dict.fromkeys(("difficulty", "gasUsed", "blobGasUsed", "excessBlobGas"), "0x0"),
            "number": hex(number),
            "hash": self.block_hash(number),
            "parentHash": self.block_hash(number - 1),
            "timestamp": hex(1_750_000_000 + 2 * number),
            "gasLimit": hex(30_000_000),
            "miner": ZERO[:42],
            "baseFeePerGas": hex(10**9),
            "logsBloom": "0x" + "00" * 256,
            "extraData": "0x",
            "nonce": ZERO[:18],
            "transactions": [],
            "uncles": [],
            "withdrawals": [],
        }

    def _place(self):
        where = {"blockNumber": "0x5", "blockHash": self.block_hash(5)}
        return {**where, "transactionHash": OLD_TRANSACTION, "transactionIndex": "0x0"}

    def _log(self):
        return {**self._place(), "address": READER, "topics": [], "data": "0x2a", "logIndex": "0x0", "removed": False}

    def _receipt(self):
        return {
            **self._place(),
            **dict.fromkeys(("gasUsed", "cumulativeGasUsed", "effectiveGasPrice"), "0x5208"),
            "from": READER,
            "to": READER,
            "contractAddress": None,
            "status": "0x1",
            "type": "0x0",
            "logs": [self._log()],
            "logsBloom": "0x" + "00" * 256,
        }


def _reply(call, result):
    outcome = {"error": result._asdict()} if isinstance(result, Error) else {"result": result}
    return {"jsonrpc": "2.0", "id": call["id"], **outcome}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        endpoint = self.server.endpoint
        endpoint.authorizations.add(self.headers["Authorization"])
        reply = endpoint.respond(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if reply is HANG_UP:
            self.close_connection = True
            return
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(body),
                **reply.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        """Quiet."""
