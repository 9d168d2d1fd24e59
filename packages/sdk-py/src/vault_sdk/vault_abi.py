"""The vault's ABI, which `invoke contracts.update` generates."""

import json
from importlib.resources import files
from typing import Any

VAULT_ABI: list[Any] = json.loads((files("vault_sdk") / "abi" / "Vault.json").read_bytes())
