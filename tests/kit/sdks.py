"""Both SDKs behind one interface. An `operation` is "deposit", of assets, or "redeem", of shares."""

import re
from dataclasses import astuple
from importlib import import_module
from pathlib import Path

from kit.child import Child
from kit.model import Preview, State

_UNIT = {"deposit": "assets", "redeem": "shares"}


class _Sdk:
    def answers(self, state, requests):
        return [self.preview(state, *request).answer for request in requests]


class Python(_Sdk):
    def __init__(self):
        self._sdk = import_module("vault_sdk")

    def preview(self, state, operation, amount):
        found = getattr(self._sdk, f"preview_{operation}")(self._sdk.VaultState(**state._asdict()), amount)
        return Preview(found.viable, [*map(str, found.reasons)], found.assets, found.shares, found.fee)

    def read_state(self, contract, account):
        return State(*astuple(self._sdk.read_state(contract.w3, vault=contract.vault, account=account)))

    def approve(self, contract, account, assets):
        self._sdk.approve(contract.w3, vault=contract.vault, account=account, assets=assets)

    def transact(self, contract, account, operation, amount):
        """The assets and the shares that the SDK says it moved, or its reason for not sending."""
        arguments = {"vault": contract.vault, "account": account, _UNIT[operation]: amount}
        try:
            outcome = getattr(self._sdk, operation)(contract.w3, **arguments)
        except self._sdk.VaultError as error:
            return str(error.reason)
        return outcome.assets, outcome.shares


class TypeScript(_Sdk, Child):
    """The built package, in one Node process for the whole session."""

    def __init__(self):
        super().__init__("node", Path(__file__).with_name("sdk.mjs"))

    def preview(self, state, operation, amount):
        fields = {_camel(name): value for name, value in state._asdict().items()}
        return Preview(**self.ask({"name": _camel(f"preview_{operation}"), "args": [fields, amount]}))

    def read_state(self, contract, account):
        found = self._call("readState", contract, account=account)
        return State(*(found[_camel(name)] for name in State._fields))

    def approve(self, contract, account, assets):
        self._call("approve", contract, account=account, assets=assets)

    def transact(self, contract, account, operation, amount):
        outcome = self._call(operation, contract, account=account, **{_UNIT[operation]: amount})
        return outcome.get("refused") or (outcome["assets"], outcome["shares"])

    def _call(self, name, contract, **arguments):
        return self.ask({"name": name, "url": contract.chain.url, "args": [{"vault": contract.vault, **arguments}]})


def _camel(name):
    return re.sub(r"_(.)", lambda found: found[1].upper(), name)
