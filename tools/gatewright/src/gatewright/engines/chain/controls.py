"""What a test can do to its chain that no transaction can."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any

from gatewright.engines.chain.client import Lease

__tracebackhide__ = True


class Chain:
    """Every change is undone when the test ends. `url` is for other clients and for child processes."""

    def __init__(self, lease: Lease) -> None:
        self.url, self.chain_id = lease.url, lease.chain_id
        self.fork = lease.fork or None
        self.lease = lease

    @property
    def timestamp(self) -> int:
        """The latest block's."""
        return int(self.rpc("eth_getBlockByNumber", "latest", False)["timestamp"], 16)

    @property
    def block_number(self) -> int:
        return int(self.rpc("eth_blockNumber"), 16)

    def warp(self, seconds: int | None = None, *, to: int | None = None) -> None:
        """Mine a block exactly `seconds` after the latest one, or at the timestamp `to`."""
        if (seconds is None) == (to is None):
            raise TypeError("Give warp() either a number of seconds or to=timestamp.")
        self.set_next_timestamp(self.timestamp + (seconds or 0) if to is None else to)
        self.mine()

    def set_next_timestamp(self, timestamp: int) -> None:
        """The time of the next block, for a transaction that must land on an exact second."""
        self.rpc("evm_setNextBlockTimestamp", _quantity(timestamp))

    def mine(self, blocks: int = 1) -> None:
        self.rpc("anvil_mine", _quantity(blocks))

    def automine(self, on: bool) -> None:
        """While it is off, transactions wait for `mine`."""
        self.rpc("evm_setAutomine", on)

    def fund(self, account: str, wei: int) -> None:
        """Set the account's balance."""
        self.rpc("anvil_setBalance", account, _quantity(wei))

    def deal(self, token: str, account: str, amount: int) -> None:
        """Set the account's balance of an ERC-20 token. The total supply stays as it was."""
        self.rpc("anvil_dealERC20", account, token, _quantity(amount))

    def impersonate(self, account: str) -> str:
        """Let transactions be sent from the account without its key. It still pays for gas."""
        self.rpc("anvil_impersonateAccount", account)
        return account

    def stop_impersonating(self, account: str) -> None:
        self.rpc("anvil_stopImpersonatingAccount", account)

    def set_code(self, address: str, code: bytes | str) -> None:
        self.rpc("anvil_setCode", address, code if isinstance(code, str) else "0x" + bytes(code).hex())

    def set_storage(self, address: str, slot: int | bytes | str, value: int | bytes | str) -> None:
        """Slot and value are numbers, bytes or hex text; short ones are padded on the left."""
        self.rpc("anvil_setStorageAt", address, _word(slot), _word(value))

    def private_key(self, account: str) -> str:
        """The well-known key of one of `accounts`, for tests that sign."""
        return self.lease.private_key(account)

    def isolated(self) -> AbstractContextManager[None]:
        """A block whose changes are undone when it ends, as each example of a property test needs."""
        return self.lease.isolated()

    def rpc(self, method: str, *params: Any) -> Any:
        """Any call that anvil knows."""
        return self.lease.call(method, *params)


def _quantity(number: int) -> str:
    if not isinstance(number, int) or not 0 <= number < 2**256:
        raise ValueError(f"Expected a whole number from 0 to 2^256 - 1, got {number!r}.")
    return hex(number)


def _word(value: int | bytes | str) -> str:
    if isinstance(value, bytes):
        value = int.from_bytes(value, "big")
    return "0x" + _quantity(int(value, 16) if isinstance(value, str) else value)[2:].zfill(64)
