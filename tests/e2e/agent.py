"""An agent on the Python SDK: `agent.py STRATEGY URL VAULT`. test_agents.py describes the protocol."""

import json
import sys

import vault_sdk
from eth_account import Account
from web3 import Web3
from web3.middleware import SignAndSendRawMiddlewareBuilder

DOLLAR = 10**6


def trader(state):
    """Takes out everything, and puts half of it back."""
    if state().share_balance:
        yield "redeem", state().share_balance
    yield "deposit", state().asset_balance // 2


def nibbler(state):
    """Tries to gain from rounding, with the smallest amounts that the vault takes."""
    if state().share_balance:
        yield from (("redeem", shares) for shares in (1, 1_999, 2_999))
    yield "deposit", state().min_deposit + 1


def prober(state):
    """Tries what the rules forbid."""
    yield "redeem", state().share_balance + 1
    yield "deposit", state().min_deposit - 1
    yield "deposit", state().asset_balance + 1
    yield "deposit", 100 * DOLLAR
    yield "redeem", state().share_balance


class Agent:
    def __init__(self, url, vault):
        signer = Account.create()
        self.w3 = Web3(Web3.HTTPProvider(url))
        self.w3.middleware_onion.inject(SignAndSendRawMiddlewareBuilder.build(signer), layer=0)
        self.position = {"vault": vault, "account": signer.address}

    def state(self):
        return vault_sdk.read_state(self.w3, **self.position)

    def live_a_day(self, strategy):
        if not self.state().allowance:
            vault_sdk.approve(self.w3, **self.position, assets=2**256 - 1)
        return [self.attempt(*move) for move in strategy(self.state)]

    def attempt(self, operation, amount):
        preview = getattr(vault_sdk, f"preview_{operation}")(self.state(), amount)
        entry = {"operation": operation, "previewed": [*preview.reasons, "done"][0], "fee": preview.fee}
        unit = "assets" if operation == "deposit" else "shares"
        try:
            outcome = getattr(vault_sdk, operation)(self.w3, **self.position, **{unit: amount})
        except vault_sdk.VaultError as error:
            return {**entry, "result": error.reason}
        return {**entry, "result": "done", "assets": outcome.assets, "shares": outcome.shares}


def main(name, url, vault):
    agent, strategy = Agent(url, vault), {"trader": trader, "nibbler": nibbler, "prober": prober}[name]
    for line in sys.stdin:
        hello = {"address": agent.position["account"], "sdk": vault_sdk.__file__}
        print(json.dumps(hello if json.loads(line) == "hello" else agent.live_a_day(strategy)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
