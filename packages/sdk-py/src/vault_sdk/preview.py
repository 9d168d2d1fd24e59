"""What the vault will do with a deposit or a redemption, worked out with no chain."""

from dataclasses import dataclass
from enum import StrEnum

_BPS = 10_000
_VIRTUAL_ASSETS = 1
_VIRTUAL_SHARES = 1_000


@dataclass(frozen=True)
class VaultState:
    """The vault's rules and one account's position, in one block. Amounts are in their smallest unit.

    The fields are in the order of the contract's `IVault.State`.
    """

    timestamp: int  # the time to judge at; replace it to preview a later block
    paused: bool
    total_assets: int
    total_shares: int
    min_deposit: int
    fee_bps: int
    cap: int  # in the price's currency and decimals
    asset_unit: int  # one whole token, which is what `price` prices
    price: int
    price_updated_at: int
    max_price_age: int
    asset_balance: int
    allowance: int  # the assets that the account lets the vault take
    share_balance: int
    unlock_at: int


class Reason(StrEnum):
    """A rule that refuses a deposit or a redemption."""

    PAUSED = "PAUSED"
    BELOW_MINIMUM = "BELOW_MINIMUM"
    INVALID_PRICE = "INVALID_PRICE"
    STALE_PRICE = "STALE_PRICE"
    CAP_EXCEEDED = "CAP_EXCEEDED"
    ZERO_SHARES = "ZERO_SHARES"
    INSUFFICIENT_ALLOWANCE = "INSUFFICIENT_ALLOWANCE"
    INSUFFICIENT_BALANCE = "INSUFFICIENT_BALANCE"
    COOLING_DOWN = "COOLING_DOWN"
    INSUFFICIENT_SHARES = "INSUFFICIENT_SHARES"
    ZERO_ASSETS = "ZERO_ASSETS"


@dataclass(frozen=True)
class Preview:
    """`reasons` has every rule that refuses, in the vault's order: it reverts with the first."""

    reasons: tuple[Reason, ...]
    assets: int  # paid in, fee included, or paid out
    shares: int  # minted or burned
    fee: int

    @property
    def viable(self) -> bool:
        return not self.reasons


def preview_deposit(state: VaultState, assets: int) -> Preview:
    """Preview the account's deposit of `assets` for itself."""
    _require_uint256(assets)
    fee = _fee_up(state, assets)
    shares = _to_shares_down(state, assets - fee)
    rules = {
        Reason.PAUSED: state.paused,
        Reason.BELOW_MINIMUM: assets < state.min_deposit,
        Reason.INVALID_PRICE: state.price <= 0,
        Reason.STALE_PRICE: state.timestamp - state.price_updated_at > state.max_price_age,
        Reason.CAP_EXCEEDED: _exceeds_cap(state, assets),
        Reason.ZERO_SHARES: shares == 0,
        Reason.INSUFFICIENT_ALLOWANCE: assets > state.allowance,
        Reason.INSUFFICIENT_BALANCE: assets > state.asset_balance,
    }
    return Preview(_refusals(rules), assets, shares, fee)


def preview_redeem(state: VaultState, shares: int) -> Preview:
    """Preview the account's redemption of its own `shares`."""
    _require_uint256(shares)
    assets = _to_assets_down(state, shares)
    rules = {
        Reason.PAUSED: state.paused,
        Reason.COOLING_DOWN: state.timestamp < state.unlock_at,
        Reason.INSUFFICIENT_SHARES: shares > state.share_balance,
        Reason.ZERO_ASSETS: assets == 0,
    }
    return Preview(_refusals(rules), assets, shares, fee=0)


def _require_uint256(amount: int) -> None:
    if not isinstance(amount, int) or not 0 <= amount < 2**256:
        raise ValueError(f"An amount must be an integer from 0 to 2**256 - 1, not {amount!r}.")


def _refusals(rules: dict[Reason, bool]) -> tuple[Reason, ...]:
    return tuple(reason for reason, refuses in rules.items() if refuses)


def _exceeds_cap(state: VaultState, assets: int) -> bool:
    """Multiplies where the vault divides, so that a price of zero needs no special case."""
    return (state.total_assets + assets) * state.price > state.cap * state.asset_unit


def _fee_up(state: VaultState, assets: int) -> int:
    return (assets * state.fee_bps + _BPS - 1) // _BPS


def _to_shares_down(state: VaultState, assets: int) -> int:
    return assets * (state.total_shares + _VIRTUAL_SHARES) // (state.total_assets + _VIRTUAL_ASSETS)


def _to_assets_down(state: VaultState, shares: int) -> int:
    return shares * (state.total_assets + _VIRTUAL_ASSETS) // (state.total_shares + _VIRTUAL_SHARES)
