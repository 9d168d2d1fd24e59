"""Read the vault and send to it.

`account` is a checksummed address that the node, or a web3 middleware, signs for.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from vault_sdk.errors import TransactionFailedError, to_vault_error
from vault_sdk.preview import VaultState
from vault_sdk.vault_abi import VAULT_ABI

if TYPE_CHECKING:  # web3 is slow to import, and a preview does not need it
    from web3 import Web3
    from web3.contract.contract import Contract, ContractEvent, ContractFunction
    from web3.types import TxReceipt

_GAS_MARGIN = 100_000  # web3's own, for state that changes between the estimate and the block


@dataclass(frozen=True)
class Outcome:
    """What a mined deposit or redemption moved, as the vault's event reports it."""

    hash: str
    assets: int
    shares: int


def read_state(w3: Web3, *, vault: str, account: str) -> VaultState:
    """Read all that a preview needs, in one call at the latest block."""
    return VaultState(*_contract(w3, vault).functions.stateOf(account).call())


def approve(w3: Web3, *, vault: str, account: str, assets: int) -> str:
    """Let the vault take `assets` from the account, and return the transaction's hash."""
    contract = _contract(w3, vault)
    asset = _contract(w3, contract.functions.asset().call())  # the vault's ABI includes ERC-20's
    receipt = _send(w3, account, asset.functions.approve(contract.address, assets))
    return receipt["transactionHash"].to_0x_hex()


def deposit(w3: Web3, *, vault: str, account: str, assets: int) -> Outcome:
    """Deposit approved `assets` and wait for the block. A refusal raises `VaultError`."""
    contract = _contract(w3, vault)
    receipt = _send(w3, account, contract.functions.deposit(assets, account))
    return _outcome(receipt, contract.events.Deposit())


def redeem(w3: Web3, *, vault: str, account: str, shares: int) -> Outcome:
    """Redeem `shares` and wait for the block. A refusal raises `VaultError`."""
    contract = _contract(w3, vault)
    receipt = _send(w3, account, contract.functions.redeem(shares, account, account))
    return _outcome(receipt, contract.events.Withdraw())


@lru_cache(maxsize=16)  # building a contract takes longer than a call to a local node
def _contract(w3: Web3, address: str) -> Contract:
    from web3 import Web3

    return w3.eth.contract(Web3.to_checksum_address(address), abi=VAULT_ABI)


def _estimate_gas(w3: Web3, account: str, call: ContractFunction) -> int:
    """Simulates in the pending block: on a quiet chain the latest can be older than the cooldown's end."""
    from web3.exceptions import ContractCustomError

    try:
        return call.estimate_gas({"from": account}, block_identifier="pending")
    except ContractCustomError as error:
        if refusal := to_vault_error(w3, error):
            raise refusal from error
        raise


def _send(w3: Web3, account: str, call: ContractFunction) -> TxReceipt:
    sent = call.transact({"from": account, "gas": _estimate_gas(w3, account, call) + _GAS_MARGIN})
    receipt = w3.eth.wait_for_transaction_receipt(sent)
    if not receipt["status"]:
        raise TransactionFailedError(sent.to_0x_hex())
    return receipt


def _outcome(receipt: TxReceipt, event: ContractEvent) -> Outcome:
    from web3.logs import DISCARD

    sent = receipt["transactionHash"].to_0x_hex()
    for log in event.process_receipt(receipt, errors=DISCARD):
        if log["address"] == event.address:
            return Outcome(sent, log["args"]["assets"], log["args"]["shares"])
    raise TransactionFailedError(sent)
