"""The SDK's hand-written names, against the generated ABI."""

from dataclasses import fields

from vault_sdk import VAULT_ABI, Reason, TransactionFailedError, VaultError, VaultState
from vault_sdk.errors import REASONS

ENTRIES = {entry.get("name"): entry for entry in VAULT_ABI}


def test_the_state_has_the_contracts_fields_in_order():
    declared = [field["name"].lower() for field in ENTRIES["stateOf"]["outputs"][0]["components"]]
    assert [field.name.replace("_", "") for field in fields(VaultState)] == declared


def test_every_reason_has_one_error_of_the_contract():
    assert list(REASONS.values()) == list(Reason)
    assert {ENTRIES[name]["type"] for name in REASONS} == {"error"}


def test_errors_say_what_happened():
    assert str(VaultError(Reason.BELOW_MINIMUM, (9, 10))) == "The vault refused: BELOW_MINIMUM(9, 10)"
    assert "0xab" in str(TransactionFailedError("0xab"))
