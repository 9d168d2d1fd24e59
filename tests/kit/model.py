"""The words in which the contract and the SDKs are compared. An answer is a `Moved`, or the reason of a refusal."""

from typing import NamedTuple

DOLLAR = 10**6
SHARE = 10**9
HOUR = 3_600
DAY = 86_400
NOW = 1_900_000_000
MINIMUM = 10 * DOLLAR
CAP = 1_000_000 * DOLLAR  # at a price of one dollar
MOST = 2**256 - 1


class State(NamedTuple):
    """`IVault.State`. By default the account and one other have each deposited 1,000 dollars, a day ago."""

    timestamp: int = NOW
    paused: bool = False
    total_assets: int = 2 * 997 * DOLLAR
    total_shares: int = 2 * 997 * SHARE
    min_deposit: int = MINIMUM
    fee_bps: int = 30
    cap: int = 1_000_000 * 10**8
    asset_unit: int = DOLLAR
    price: int = 10**8
    price_updated_at: int = NOW
    max_price_age: int = HOUR
    asset_balance: int = 2 * CAP
    allowance: int = 2 * CAP
    share_balance: int = 997 * SHARE
    unlock_at: int = NOW


EMPTY = State(total_assets=0, total_shares=0, share_balance=0, unlock_at=0)


class Moved(NamedTuple):
    assets: int
    shares: int
    fee: int = 0


class Preview(NamedTuple):
    viable: bool
    reasons: list[str]
    assets: int
    shares: int
    fee: int

    @property
    def answer(self):
        """What the vault should do: it reverts with the first reason."""
        return Moved(self.assets, self.shares, self.fee) if self.viable else self.reasons[0]
