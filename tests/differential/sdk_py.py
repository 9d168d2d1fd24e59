"""The operations, as the Python SDK previews and sends them."""

import vault_sdk
from gatewright.differential import Case, Preview, World


def position(world: World) -> dict[str, str]:
    return {"vault": world.deployment["vault"], "account": world.accounts[1]}


class Deposit:
    def preview(self, world: World, case: Case) -> Preview:
        said = vault_sdk.preview_deposit(vault_sdk.read_state(world.w3, **position(world)), case["assets"])
        numbers = {"assets": said.assets, "shares": said.shares, "fee": said.fee}
        return Preview(said.viable, numbers, ", ".join(said.reasons))

    def execute(self, world: World, case: Case) -> None:
        vault_sdk.deposit(world.w3, **position(world), assets=case["assets"])


class Redeem:
    def preview(self, world: World, case: Case) -> Preview:
        said = vault_sdk.preview_redeem(vault_sdk.read_state(world.w3, **position(world)), case["shares"])
        return Preview(said.viable, {"assets": said.assets, "shares": said.shares}, ", ".join(said.reasons))

    def execute(self, world: World, case: Case) -> None:
        vault_sdk.redeem(world.w3, **position(world), shares=case["shares"])
