"""The vault's reverts, as typed errors."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vault_sdk.preview import Reason
from vault_sdk.vault_abi import VAULT_ABI

if TYPE_CHECKING:
    from web3 import Web3

REASONS = {
    "EnforcedPause": Reason.PAUSED,
    "BelowMinimum": Reason.BELOW_MINIMUM,
    "InvalidPrice": Reason.INVALID_PRICE,
    "StalePrice": Reason.STALE_PRICE,
    "CapExceeded": Reason.CAP_EXCEEDED,
    "ZeroShares": Reason.ZERO_SHARES,
    "ERC20InsufficientAllowance": Reason.INSUFFICIENT_ALLOWANCE,
    "ERC20InsufficientBalance": Reason.INSUFFICIENT_BALANCE,
    "CoolingDown": Reason.COOLING_DOWN,
    "ERC4626ExceededMaxRedeem": Reason.INSUFFICIENT_SHARES,
    "ZeroAssets": Reason.ZERO_ASSETS,
}
_ARGUMENT_TYPES = {
    entry["name"]: [argument["type"] for argument in entry["inputs"]] for entry in VAULT_ABI if entry["type"] == "error"
}


class VaultError(Exception):
    """The vault refused, under the reason that a preview gives. Nothing was sent."""

    def __init__(self, reason: Reason, values: tuple[object, ...]) -> None:
        super().__init__(reason, values)
        self.reason = reason
        self.values = values  # the arguments of the contract's error

    def __str__(self) -> str:
        return f"The vault refused: {self.reason}({', '.join(map(str, self.values))})"


class TransactionFailedError(Exception):
    """The transaction passed its simulation, and was mined without doing what it was sent for."""

    def __init__(self, hash: str) -> None:
        super().__init__(hash)
        self.hash = hash

    def __str__(self) -> str:
        return f"Transaction {self.hash} was mined and had no effect. Read the state and preview again."


def to_vault_error(w3: Web3, error: BaseException) -> VaultError | None:
    """Find the vault's refusal in a web3 error; any other failure gives None."""
    data = str(getattr(error, "data", ""))
    for name, reason in REASONS.items():
        types = _ARGUMENT_TYPES[name]
        selector = "0x" + w3.keccak(text=f"{name}({','.join(types)})")[:4].hex()
        if data.startswith(selector):
            return VaultError(reason, w3.codec.decode(types, bytes.fromhex(data.removeprefix(selector))))
    return None
