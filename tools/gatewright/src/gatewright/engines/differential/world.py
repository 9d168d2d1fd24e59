"""The chain as operations and adapters see it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gatewright.engines import abi
from gatewright.engines.chain.client import Lease
from gatewright.engines.chain.controls import Chain

if TYPE_CHECKING:
    from web3 import Web3

_TRANSFER = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef"


class World(Chain):
    """The controls of the `chain` fixture, and more. Its clock stands still until `warp` moves it."""

    def __init__(self, lease: Lease) -> None:
        super().__init__(lease)
        self.accounts, self.deployment = lease.accounts, lease.deployment
        self.mode = ""

    @cached_property
    def w3(self) -> Web3:
        return self.lease.web3()

    def read(self, address: str, signature: str, *args: Any) -> Any:
        """Call a function that is written as for cast: `balanceOf(address)(uint256)`."""
        from eth_abi.abi import decode

        answer = self.rpc("eth_call", {"to": address, "data": _calldata(signature, args)}, "latest")
        if not (returns := [each.type for each in abi.signature(signature).outputs]):
            raise ValueError(f"`{signature}` does not say what it returns. Write it like `paused()(bool)`.")
        values = decode(returns, bytes.fromhex(answer[2:]))
        return values[0] if len(values) == 1 else values

    def send(self, address: str, signature: str, *args: Any, sender: str | None = None, value: int = 0) -> None:
        """Mine a transaction, by default from the account that deployed. It must succeed."""
        call = {"from": sender or self.accounts[0], "to": address, "data": _calldata(signature, args)}
        call["value"] = hex(value)
        call["gas"] = self.rpc("eth_estimateGas", call, "pending")  # a revert raises here, with its reason
        receipt = self.rpc("eth_getTransactionReceipt", self.rpc("eth_sendTransaction", call))
        if not receipt or receipt["status"] != "0x1":
            raise RuntimeError(f"`{signature}` was sent to {address}, and did not succeed.")


@dataclass(frozen=True)
class Executed:
    """`result` is what the adapter's `execute` returned; `receipts` are its transactions', as JSON-RPC gives them."""

    result: Any
    receipts: list[dict[str, Any]]

    def gained(self, account: str, token: str) -> int:
        """How much of an ERC-20 token the account gained, by the token's events. Negative for a loss."""
        holder = int(account, 16)
        return sum(
            int(log["data"], 16) * ((int(log["topics"][2], 16) == holder) - (int(log["topics"][1], 16) == holder))
            for receipt in self.receipts
            for log in receipt["logs"]
            if log["address"].lower() == token.lower() and len(log["topics"]) == 3 and log["topics"][0] == _TRANSFER
        )


def _calldata(signature: str, args: tuple[Any, ...]) -> str:
    return f"0x{abi.signature(signature).calldata(args).hex()}"
