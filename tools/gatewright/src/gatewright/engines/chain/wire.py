"""Plain requests as web3 would put them on the wire. Its own way there takes a quarter of a contract call's time.

Whatever is not plain, and so whatever web3 would refuse, is left to web3.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from copy import copy
from functools import lru_cache
from typing import Any

from web3 import Web3
from web3.eth import Eth
from web3.method import Method

__tracebackhide__ = True

_QUANTITIES = {"value", "gas", "gasPrice", "maxFeePerGas", "maxPriorityFeePerGas", "nonce", "chainId"}
_BYTES = re.compile("0x[0-9a-f]*")
_is_checksummed = lru_cache(maxsize=4096)(Web3.is_checksum_address)


def quick_eth() -> type[Eth]:
    """web3's `eth` module, with a shortcut in the formatters of the requests that tests make most."""
    methods = {name: each for name, each in vars(Eth).items() if isinstance(each, Method)}
    quick = {name: _with_shortcut(each) for name, each in methods.items() if each.json_rpc_method in SHORTCUTS}
    return type("Eth", (Eth,), quick)


def _with_shortcut(method: Any) -> Any:
    def formatter(name: str) -> Callable[[Any], Any]:
        return lambda params: SHORTCUTS[name](*params) or method.request_formatters(name)(params)

    quick = copy(method)
    quick.request_formatters = formatter
    return quick


def _transaction(given: object, *rest: object) -> list[Any] | None:
    if type(given) is not dict or rest not in ((), ("latest",)):
        return None
    fields = {name: _field(name, value) for name, value in given.items()}
    return [fields, *rest] if all(fields.values()) else None


def _field(name: str, value: object) -> str | None:
    if type(value) is int and name in _QUANTITIES and value >= 0:
        return hex(value)
    if type(value) is str and name in ("from", "to") and _is_checksummed(value):
        return value
    if type(value) is str and name == "data" and _BYTES.fullmatch(value) and len(value) % 2 == 0:
        return value
    return None


def _hash(given: object) -> list[Any] | None:
    return ["0x" + bytes.hex(given)] if isinstance(given, bytes) and len(given) == 32 else None


SHORTCUTS: dict[str, Callable[..., list[Any] | None]] = {
    "eth_call": _transaction,
    "eth_estimateGas": _transaction,
    "eth_sendTransaction": _transaction,
    "eth_getTransactionReceipt": _hash,
}
