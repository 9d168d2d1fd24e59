"""web3 on a leased chain: its default middleware and behaviour, over anvil's socket."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from web3 import Web3
from web3.main import get_default_modules
from web3.middleware import (
    BufferedGasEstimateMiddleware,
    ENSNameToAddressMiddleware,
    GasPriceStrategyMiddleware,
    ValidationMiddleware,
    Web3Middleware,
)
from web3.providers import JSONBaseProvider

from gatewright.engines.chain.client import Lease
from gatewright.engines.chain.rpc import RpcError
from gatewright.engines.chain.wire import quick_eth

__tracebackhide__ = True

_TAKE_A_TRANSACTION = {"eth_call", "eth_estimateGas", "eth_sendTransaction"}
_GAS_BUFFER = 100_000  # web3's
_FEES = {"maxFeePerGas", "maxPriorityFeePerGas"}
_HEX = re.compile("0x[0-9a-fA-F]*")


class LeaseProvider(JSONBaseProvider):
    """web3's own IPC provider polls for the end of each reply."""

    def __init__(self, lease: Lease) -> None:
        super().__init__()
        self.endpoint_uri = lease.url  # where code written for HTTPProvider looks
        self._lease = lease

    def make_request(self, method: Any, params: Any) -> Any:
        if method == "eth_chainId":
            return self._lease.chain_id_reply()
        return self._lease.exchange(self.encode_rpc_request(method, params), [(method, params)])

    def make_batch_request(self, requests: Any) -> Any:
        replies = self._lease.exchange(self.encode_batch_rpc_request(requests), requests)
        return sorted(replies, key=lambda reply: reply["id"]) if isinstance(replies, list) else replies


def connect(lease: Lease) -> Web3:
    """Three of the default middlewares take half of a call's time to find that they have nothing to do."""
    w3 = Web3(LeaseProvider(lease), modules={**get_default_modules(), "eth": quick_eth()})

    def can_set_fees(method: str, params: Any) -> bool:
        return method == "eth_sendTransaction" and bool(vars(w3.eth).get("_gas_price_strategy") or _FEES & {*params[0]})

    replace = w3.middleware_onion.replace
    replace("gas_price_strategy", _only_when(can_set_fees, GasPriceStrategyMiddleware))
    replace("ens_name_to_address", _only_when(_can_hold_a_name, ENSNameToAddressMiddleware))
    replace("validation", _only_when(_can_be_invalid, ValidationMiddleware))
    replace("gas_estimate", _quick_estimate(lease, len(w3.middleware_onion.as_tuple_of_middleware())))
    return w3


def _quick_estimate(lease: Lease, defaults: int) -> Any:
    """web3's gas limit for a send, without formatting its two inner calls and a whole block.

    Any error, and anything that could watch or change those calls, leaves the work to web3.
    """

    class QuickEstimate(BufferedGasEstimateMiddleware):
        def request_processor(self, method: Any, params: Any) -> Any:
            if method == "eth_sendTransaction" and "gas" not in params[0] and self._is_plain(params[0]):
                with suppress(RpcError):
                    estimate = int(lease.call("eth_estimateGas", dict(params[0]), "latest"), 16)
                    limit = int(lease.call("eth_getBlockByNumber", "latest", False)["gasLimit"], 16)
                    if estimate <= limit:
                        return method, ({**params[0], "gas": hex(min(limit, estimate + _GAS_BUFFER))},)
            return super().request_processor(method, params)

        def _is_plain(self, transaction: Mapping[str, object]) -> bool:
            eth = self._w3.eth
            return (
                all(isinstance(value, str) for value in transaction.values())
                and eth.default_block == "latest"
                and len(self._w3.middleware_onion.as_tuple_of_middleware()) == defaults
                and not {"estimate_gas", "get_block"} & vars(eth).keys()
            )

    return QuickEstimate


def _only_when(needed: Callable[[str, Any], bool], middleware: Any) -> Any:
    class Skippable(Web3Middleware):
        def wrap_make_request(self, make_request: Any) -> Any:
            through = middleware(self._w3).wrap_make_request(make_request)
            return lambda method, params: (through if needed(method, params) else make_request)(method, params)

        def wrap_make_batch_request(self, make_batch_request: Any) -> Any:
            return middleware(self._w3).wrap_make_batch_request(make_batch_request)

    return Skippable


def _can_be_invalid(method: str, params: Any) -> bool:
    """Of a transaction, only `chainId` is validated."""
    return method not in _TAKE_A_TRANSACTION or not params or "chainId" in params[0]


def _can_hold_a_name(method: str, value: Any) -> bool:
    if isinstance(value, str):
        return not (value in ("latest", "pending") or _HEX.fullmatch(value))
    if isinstance(value, Mapping):
        value = list(value.values())
    return isinstance(value, (list, tuple)) and any(_can_hold_a_name(method, each) for each in value)
