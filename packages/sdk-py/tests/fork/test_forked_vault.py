"""The SDK against a vault that already has holders, at the pinned block."""

import pytest
from vault_sdk import VaultError, approve, deposit, preview_deposit, preview_redeem, read_state, redeem

DOLLAR = 10**6
DAY = 86_400


@pytest.fixture
def whale(chain, deployment):
    chain.fund(deployment["whale"], 10**18)
    return {"vault": deployment["vault"], "account": chain.impersonate(deployment["whale"])}


def test_a_newcomer_pays_for_the_yield_so_far(w3, chain, accounts, deployment):
    newcomer = {"vault": deployment["vault"], "account": accounts[1]}
    chain.deal(deployment["asset"], accounts[1], 1_000 * DOLLAR)
    approve(w3, **newcomer, assets=1_000 * DOLLAR)
    preview = preview_deposit(read_state(w3, **newcomer), 1_000 * DOLLAR)

    assert deposit(w3, **newcomer, assets=1_000 * DOLLAR).shares == preview.shares
    assert 0 < preview.shares < (1_000 * DOLLAR - preview.fee) * 1_000


def test_the_whale_is_still_cooling_down(w3, whale):
    with pytest.raises(VaultError) as caught:
        redeem(w3, **whale, shares=read_state(w3, **whale).share_balance)
    assert caught.value.reason == "COOLING_DOWN"


def test_the_whale_leaves_with_a_gain(w3, chain, whale):
    chain.warp(DAY)
    state = read_state(w3, **whale)
    outcome = redeem(w3, **whale, shares=state.share_balance)

    assert outcome.assets == preview_redeem(state, state.share_balance).assets
    assert outcome.assets > 249_250 * DOLLAR  # its deposit, less the fee
