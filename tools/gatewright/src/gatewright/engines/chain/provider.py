"""web3 on a leased chain: its default middleware and behaviour, over anvil's socket."""

from __future__ import annotations

from typing import Any

from web3 import Web3
from web3.providers import JSONBaseProvider

from gatewright.engines.chain.client import Lease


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
    return Web3(LeaseProvider(lease))
