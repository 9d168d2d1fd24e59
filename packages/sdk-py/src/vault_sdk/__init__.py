"""Preview, send and explain deposits and redemptions of the example vault."""

from vault_sdk.client import Outcome, approve, deposit, read_state, redeem
from vault_sdk.errors import TransactionFailedError, VaultError, to_vault_error
from vault_sdk.preview import Preview, Reason, VaultState, preview_deposit, preview_redeem
from vault_sdk.vault_abi import VAULT_ABI

__all__ = [
    "VAULT_ABI",
    "Outcome",
    "Preview",
    "Reason",
    "TransactionFailedError",
    "VaultError",
    "VaultState",
    "approve",
    "deposit",
    "preview_deposit",
    "preview_redeem",
    "read_state",
    "redeem",
    "to_vault_error",
]
