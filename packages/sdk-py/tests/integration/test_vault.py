"""The SDK against the deployed vault. Every test starts from a clean chain."""

import pytest
from vault_sdk import (
    TransactionFailedError,
    VaultError,
    approve,
    deposit,
    preview_deposit,
    preview_redeem,
    read_state,
    redeem,
)
from vault_sdk.vault_abi import VAULT_ABI

DOLLAR = 10**6
DAY = 86_400


@pytest.fixture(scope="module")
def alice(w3, chain, accounts, deployment):
    """An account with 1,000 dollars, all approved. Set up once, and there for each test that asks."""
    position = {"vault": deployment["vault"], "account": accounts[1]}
    chain.deal(deployment["asset"], accounts[1], 1_000 * DOLLAR)
    approve(w3, **position, assets=1_000 * DOLLAR)
    return position


def refusal(send, w3, **arguments):
    with pytest.raises(VaultError) as caught:
        send(w3, **arguments)
    return caught.value


def test_a_new_vault_is_empty(w3, accounts, deployment):
    state = read_state(w3, vault=deployment["vault"], account=accounts[1])
    assert (state.total_assets, state.total_shares, state.asset_balance) == (0, 0, 0)


@pytest.mark.parametrize("assets", [10 * DOLLAR, 333_333_333, 1_000 * DOLLAR])
def test_a_deposit_mints_the_previewed_shares(w3, alice, assets):
    preview = preview_deposit(read_state(w3, **alice), assets)
    outcome = deposit(w3, **alice, assets=assets)
    state = read_state(w3, **alice)
    assert outcome.shares == preview.shares == state.share_balance
    assert state.total_assets == assets - preview.fee


@pytest.mark.parametrize(
    ("assets", "reason"), [(10 * DOLLAR - 1, "BELOW_MINIMUM"), (1_000 * DOLLAR + 1, "INSUFFICIENT_ALLOWANCE")]
)
def test_a_deposit_is_refused_for_the_previewed_reason(w3, alice, assets, reason):
    assert preview_deposit(read_state(w3, **alice), assets).reasons[0] == reason
    assert refusal(deposit, w3, **alice, assets=assets).reason == reason


def test_a_paused_vault_takes_no_deposit(w3, accounts, alice):
    w3.eth.contract(alice["vault"], abi=VAULT_ABI).functions.pause().transact({"from": accounts[0]})
    assert refusal(deposit, w3, **alice, assets=100 * DOLLAR).reason == "PAUSED"


def test_shares_unlock_on_the_second_that_the_cooldown_ends(w3, chain, alice):
    shares = deposit(w3, **alice, assets=100 * DOLLAR).shares
    unlock_at = chain.timestamp + DAY

    chain.set_next_timestamp(unlock_at - 1)
    assert refusal(redeem, w3, **alice, shares=shares).reason == "COOLING_DOWN"

    chain.set_next_timestamp(unlock_at)
    assert redeem(w3, **alice, shares=shares).assets == 99_700_000


def test_a_redemption_pays_the_previewed_assets(w3, chain, alice):
    shares = deposit(w3, **alice, assets=100 * DOLLAR).shares // 3
    chain.warp(DAY)
    preview = preview_redeem(read_state(w3, **alice), shares)
    assert redeem(w3, **alice, shares=shares).assets == preview.assets == 33_233_333


def change_when_sent(monkeypatch, w3, **fields):
    """As a wallet may, after the simulation."""
    send = w3.eth.send_transaction
    monkeypatch.setattr(w3.eth, "send_transaction", lambda transaction: send({**transaction, **fields}))


def test_a_transaction_that_reverts_when_mined_is_an_error(monkeypatch, w3, alice):
    change_when_sent(monkeypatch, w3, gas=23_000)
    with pytest.raises(TransactionFailedError):
        approve(w3, **alice, assets=1)


def test_a_deposit_that_the_wallet_cancels_is_an_error(monkeypatch, w3, alice):
    change_when_sent(monkeypatch, w3, to=alice["account"], data="0x")
    with pytest.raises(TransactionFailedError):
        deposit(w3, **alice, assets=100 * DOLLAR)
