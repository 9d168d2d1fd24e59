from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from vault_sdk import Preview, VaultState, preview_deposit, preview_redeem

AMOUNT = 10_000_000

# Depositing or redeeming AMOUNT here is exactly on the edge of every rule.
EDGE = VaultState(
    timestamp=100_000,
    paused=False,
    total_assets=90_000_000,
    total_shares=60_000_000_000,
    min_deposit=AMOUNT,
    fee_bps=30,
    cap=200 * 10**8,
    asset_unit=10**6,
    price=2 * 10**8,
    price_updated_at=96_400,
    max_price_age=3_600,
    asset_balance=AMOUNT,
    allowance=AMOUNT,
    share_balance=AMOUNT,
    unlock_at=100_000,
)


def test_deposit_is_viable_on_the_edge_of_every_rule():
    preview = preview_deposit(EDGE, AMOUNT)
    assert preview == Preview((), assets=AMOUNT, shares=6_646_666_703, fee=30_000)
    assert preview.viable


@pytest.mark.parametrize(
    ("reason", "change"),
    [
        ("PAUSED", {"paused": True}),
        ("BELOW_MINIMUM", {"min_deposit": AMOUNT + 1}),
        ("INVALID_PRICE", {"price": 0}),
        ("STALE_PRICE", {"timestamp": 100_001}),
        ("CAP_EXCEEDED", {"total_assets": 90_000_001}),
        ("ZERO_SHARES", {"total_shares": 0, "total_assets": 9_970_000_000, "price": 1}),
        ("INSUFFICIENT_ALLOWANCE", {"allowance": AMOUNT - 1}),
        ("INSUFFICIENT_BALANCE", {"asset_balance": AMOUNT - 1}),
    ],
)
def test_deposit_is_refused_one_step_past_the_edge(reason, change):
    preview = preview_deposit(replace(EDGE, **change), AMOUNT)
    assert (preview.viable, preview.reasons) == (False, (reason,))


def test_deposit_gives_every_reason_in_the_vaults_order():
    preview = preview_deposit(replace(EDGE, paused=True, price=-1), 0)
    assert preview.reasons == ("PAUSED", "BELOW_MINIMUM", "INVALID_PRICE", "ZERO_SHARES")


def test_the_fee_rounds_up():
    assert [preview_deposit(replace(EDGE, fee_bps=1), assets).fee for assets in (10_000, 10_001)] == [1, 2]


def test_redemption_is_viable_on_the_edge_of_every_rule_whatever_the_price():
    assert preview_redeem(replace(EDGE, price=0), AMOUNT) == Preview((), assets=14_999, shares=AMOUNT, fee=0)


@pytest.mark.parametrize(
    ("reason", "change"),
    [
        ("PAUSED", {"paused": True}),
        ("COOLING_DOWN", {"timestamp": 99_999}),
        ("INSUFFICIENT_SHARES", {"share_balance": AMOUNT - 1}),
        ("ZERO_ASSETS", {"total_assets": 5_999}),
    ],
)
def test_redemption_is_refused_one_step_past_the_edge(reason, change):
    assert preview_redeem(replace(EDGE, **change), AMOUNT).reasons == (reason,)


def test_a_thousand_shares_of_an_empty_vault_pay_one_unit():
    empty = replace(EDGE, total_assets=0, total_shares=0)
    assert [preview_redeem(empty, shares).assets for shares in (999, 1_000)] == [0, 1]


@pytest.mark.parametrize("preview", [preview_deposit, preview_redeem])
def test_only_a_uint256_is_an_amount(preview):
    assert not preview(EDGE, 2**256 - 1).viable
    for amount in (-1, 2**256, 1e7):
        with pytest.raises(ValueError, match="An amount must be"):
            preview(EDGE, amount)


AMOUNTS = st.integers(0, 2**96)


@given(AMOUNTS, AMOUNTS, AMOUNTS)
def test_a_round_trip_never_gains(total_assets, total_shares, assets):
    entry = preview_deposit(replace(EDGE, total_assets=total_assets, total_shares=total_shares), assets)
    kept = assets - entry.fee
    after = replace(EDGE, total_assets=total_assets + kept, total_shares=total_shares + entry.shares)
    assert preview_redeem(after, entry.shares).assets <= kept
