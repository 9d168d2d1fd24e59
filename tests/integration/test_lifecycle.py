"""A vault's whole life through each SDK: deposits, yield, a pause, a broken feed, and everyone leaving."""

import pytest
from kit.model import DAY, DOLLAR, SHARE


@pytest.fixture
def act(sdk, contract):
    """Sends through the SDK, and holds its reading, its preview and its report against the chain."""

    def act(account, operation, amount):
        state = sdk.read_state(contract, account)
        assert state == contract.state_of(account)
        preview = sdk.preview(state, operation, amount)
        outcome = sdk.transact(contract, account, operation, amount)
        assert outcome == ((preview.assets, preview.shares) if preview.viable else preview.reasons[0])
        return outcome

    return act


def test_from_the_first_deposit_to_the_last_redemption(contract, sdk, act, accounts):
    alice, bob = accounts[1:3]
    for account in (alice, bob):
        contract.mint(account, 1_000 * DOLLAR)
        assert act(account, "deposit", 1_000 * DOLLAR) == "INSUFFICIENT_ALLOWANCE"
        sdk.approve(contract, account, 1_000 * DOLLAR)

    # Alice enters, and the vault doubles before Bob does, so he gets half as many shares.
    assert act(alice, "deposit", 1_000 * DOLLAR) == (1_000 * DOLLAR, 997 * SHARE)
    assert act(alice, "redeem", SHARE) == "COOLING_DOWN"
    contract.mint(contract.vault, 997 * DOLLAR)
    contract.chain.warp(DAY)
    assert act(bob, "deposit", 1_000 * DOLLAR) == (1_000 * DOLLAR, 498_500_000_249)

    contract.send(contract.owner, contract.vault, "pause()")
    assert act(alice, "redeem", SHARE) == act(bob, "deposit", 10 * DOLLAR) == "PAUSED"
    contract.send(contract.owner, contract.vault, "unpause()")

    # A broken feed closes the entrance only. Each holder has a cooldown of their own.
    contract.send(contract.owner, contract.feed, "setPrice(int256)", 0)
    assert act(alice, "deposit", 10 * DOLLAR) == "INVALID_PRICE"
    assert act(alice, "redeem", 997 * SHARE) == (1_993_999_999, 997 * SHARE)
    assert act(bob, "redeem", SHARE) == "COOLING_DOWN"
    contract.chain.warp(DAY)
    assert act(bob, "redeem", 498_500_000_249) == (997 * DOLLAR, 498_500_000_249)

    # All that was minted is accounted for, and what rounding left over is the vault's.
    holders = (alice, bob, contract.treasury, contract.vault)
    assert [contract.assets_of(each) for each in holders] == [1_993_999_999, 997 * DOLLAR, 6 * DOLLAR, 1]
    assert contract.state_of(alice).total_shares == 0
