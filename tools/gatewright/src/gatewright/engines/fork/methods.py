"""The read methods that the cache forwards, and the one key that each spelling of a request has.

No tag leaves this module: `latest`, `pending`, `safe` and `finalized` all mean the pin.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

# In a key, the block of the store that holds it. That is what lets another block reuse a list of keys.
OWN_BLOCK = "@"

# State at a block: the position of the block among the parameters.
_STATE = {
    "eth_getBalance": 1,
    "eth_getTransactionCount": 1,
    "eth_getCode": 1,
    "eth_getStorageAt": 2,
    "eth_getAccountInfo": 1,
    "eth_getAccount": 1,
    "eth_getProof": 2,
    "eth_call": 1,
    "eth_estimateGas": 1,
    "eth_createAccessList": 1,
    "eth_simulateV1": 1,
    "debug_traceCall": 1,
}
# History of a block that is named by its number, at this position.
_BY_NUMBER = {
    "eth_getBlockByNumber": 0,
    "eth_getBlockReceipts": 0,
    "eth_getBlockTransactionCountByNumber": 0,
    "eth_getTransactionByBlockNumberAndIndex": 0,
    "eth_getUncleByBlockNumberAndIndex": 0,
    "eth_getUncleCountByBlockNumber": 0,
    "eth_feeHistory": 1,
    "debug_traceBlockByNumber": 0,
    "trace_block": 0,
}
BY_TRANSACTION = {
    "eth_getTransactionByHash",
    "eth_getTransactionReceipt",
    "eth_getRawTransactionByHash",
    "debug_traceTransaction",
    "trace_transaction",
}
_BY_HASH = BY_TRANSACTION | {
    "eth_getBlockByHash",
    "eth_getBlockTransactionCountByHash",
    "eth_getTransactionByBlockHashAndIndex",
    "eth_getUncleByBlockHashAndIndex",
    "eth_getUncleCountByBlockHash",
    "debug_traceBlockByHash",
}
FORWARDED = {*_STATE, *_BY_NUMBER, *_BY_HASH, "eth_getLogs"}
# These run code, so an error can be the chain's honest answer.
EXECUTING = {"eth_call", "eth_estimateGas", "eth_createAccessList", "eth_simulateV1", "debug_traceCall"}

_QUANTITY = re.compile(r"0x[0-9a-fA-F]{1,64}")
_BYTES = re.compile(r"0x[0-9a-fA-F]*")
_ADDRESS = re.compile(r"0x[0-9a-fA-F]{40}")
_HASH = re.compile(r"0x[0-9a-fA-F]{64}")
_HEAD = (None, "latest", "pending", "safe", "finalized")
PLAIN_STATE = {
    "eth_getBalance": _QUANTITY,
    "eth_getTransactionCount": _QUANTITY,
    "eth_getStorageAt": _QUANTITY,
    "eth_getCode": _BYTES,
}


class RpcError(Exception):
    """A JSON-RPC error that is the asker's business, such as a revert. It is never stored."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.body = {"code": code, "message": message} | ({} if data is None else {"data": data})


class Query(NamedTuple):
    """A request in its one spelling. `block` is the store it belongs in: history goes to the pin's.

    `newest` is the latest block that it names, which the endpoint must have for the answer to be whole.
    """

    method: str
    params: list[Any]
    block: int
    key: str
    newest: int

    @property
    def is_state(self) -> bool:
        return self.method in _STATE

    def __str__(self) -> str:
        return describe(self.method, self.params)


def describe(method: str, params: list[Any]) -> str:
    shown = ", ".join(_json(param).strip('"')[:160] for param in params[:6])
    return f"{method[:60]}({shown})"


def block_hash_in(method: str, params: list[Any]) -> tuple[int, str] | None:
    """The position and value of a block that is named by hash where a number could stand."""
    position = 0 if method == "eth_getBlockReceipts" else _STATE.get(method)
    if position is None or position >= len(params):
        return None
    named = params[position].get("blockHash") if isinstance(params[position], dict) else params[position]
    return (position, named.lower()) if _is(_HASH, named) else None


def parse(method: str, params: list[Any], pin: int) -> Query:
    """The query for a forwarded method."""
    try:
        return _parse(method, list(map(_canonical, params)), pin)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise RpcError(-32602, f"Invalid parameters for {method}.") from None


def from_key(key: str, block: int) -> Query | None:
    """What a key of another block asks at `block`; None for a line that is no key of a read method."""
    try:
        method, *params = msgspec.json.decode(key.replace(f'"{OWN_BLOCK}"', f'"{block:#x}"'), type=list[Any])
        return parse(method, params, block) if method in FORWARDED else None
    except (msgspec.DecodeError, ValueError, TypeError, RpcError):
        return None


def is_answer(query: Query, result: Any) -> bool:
    """Whether `result` has the form of an answer. A null never has, except from a look-up by hash."""
    if pattern := PLAIN_STATE.get(query.method):
        return _is(pattern, result) and (pattern is not _BYTES or len(result) % 2 == 0)
    if query.method == "eth_call":
        return _is(_BYTES, result)
    if query.method == "eth_getLogs":
        return isinstance(result, list)
    if query.method == "eth_getBlockByNumber":
        return is_block(result) and int(result["number"], 16) == query.newest
    if query.method == "eth_getBlockByHash":
        return result is None or (is_block(result) and result["hash"].lower() == query.params[0])
    return result is not None or query.method in _BY_HASH or query.method.endswith("AndIndex")


def is_final(query: Query, result: Any) -> bool:
    """False for a transaction that still waits in the endpoint's pool."""
    return not (query.method in BY_TRANSACTION and isinstance(result, dict) and _is_unmined(result))


def _parse(method: str, params: list[Any], pin: int) -> Query:
    if method in _BY_HASH:
        _require(_HASH, params[0])
        return Query(method, params, pin, _json([method, *params]), pin)
    if method == "eth_getLogs":
        return _logs(params[0], pin)
    position = _STATE[method] if method in _STATE else _BY_NUMBER[method]
    before, after = params[:position], params[position + 1 :]
    number = _number(params[position] if position != len(params) else None, pin)
    if method in PLAIN_STATE or method == "eth_getAccountInfo":
        before, after = [_require(_ADDRESS, before[0]), *map(_slot, before[1:])], []
    block = number if method in _STATE else pin
    key = _json([method, *before, _spelled(number, block), *after])
    return Query(method, [*before, hex(number), *after], block, key, number)


def _logs(wanted: dict[str, Any], pin: int) -> Query:
    ends = () if "blockHash" in wanted else ("fromBlock", "toBlock")
    numbers = {end: _number(wanted.get(end), pin) for end in ends}

    def spelled(spell: Callable[[int], str]) -> dict[str, Any]:
        return wanted | {end: spell(number) for end, number in numbers.items()}

    key = _json(["eth_getLogs", spelled(lambda number: _spelled(number, pin))])
    return Query("eth_getLogs", [spelled(hex)], pin, key, max(numbers.values(), default=pin))


def _number(block: Any, pin: int) -> int:
    if isinstance(block, dict):
        block = block["blockNumber"]
    if block in _HEAD:
        return pin
    number = 0 if block == "earliest" else block if type(block) is int else int(_require(_QUANTITY, block), 16)
    if not 0 <= number < 2**63:
        raise ValueError(number)
    return number


def _spelled(number: int, own: int) -> str:
    return OWN_BLOCK if number == own else hex(number)


def _slot(slot: Any) -> str:
    # Padded, which every client accepts; some refuse a short one.
    return f"{int(_require(_QUANTITY, slot), 16):#066x}"


def _canonical(value: Any) -> Any:
    if isinstance(value, str):
        return value.lower() if value.startswith("0x") else value
    if isinstance(value, dict):
        return {_canonical(name): _canonical(item) for name, item in value.items() if item is not None}
    return list(map(_canonical, value)) if isinstance(value, list) else value


def _json(value: Any) -> str:
    return msgspec.json.encode(value, order="sorted").decode()


def _is(pattern: re.Pattern[str], value: Any) -> bool:
    return isinstance(value, str) and bool(pattern.fullmatch(value))


def _require(pattern: re.Pattern[str], value: Any) -> str:
    if not _is(pattern, value):
        raise ValueError(value)
    return str(value)


def is_block(result: Any) -> bool:
    return isinstance(result, dict) and _is(_HASH, result.get("hash")) and is_quantity(result.get("number"))


def is_quantity(value: Any) -> bool:
    return _is(_QUANTITY, value)


def _is_unmined(transaction: dict[str, Any]) -> bool:
    return "blockNumber" in transaction and transaction["blockNumber"] is None
