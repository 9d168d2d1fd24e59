"""Each rule at its edge and one step past it, with the answer written out.

Agreement cannot see a mistake that all three implementations share. These figures can.
"""

import pytest
from kit.contract import REASONS
from kit.model import CAP, DOLLAR, EMPTY, HOUR, MINIMUM, NOW, SHARE, Moved, State

SMALLEST = Moved(assets=MINIMUM, shares=9_970_000_000, fee=30_000)
ONE_SHARE = Moved(assets=DOLLAR, shares=SHARE)
# A share is worth exactly three times what it cost, counting the virtual asset and the virtual shares.
TRIPLED = State(total_assets=3 * 1_994 * DOLLAR + 2)

CORPUS = {
    "the minimum": (State(), "deposit", MINIMUM, SMALLEST),
    "under the minimum": (State(), "deposit", MINIMUM - 1, "BELOW_MINIMUM"),
    "the fee rounds up": (State(), "deposit", MINIMUM + 1, Moved(MINIMUM + 1, 9_970_000_000, 30_001)),
    "shares round down": (TRIPLED, "deposit", MINIMUM, Moved(MINIMUM, 3_323_333_333, 30_000)),
    "the cap": (EMPTY, "deposit", CAP, Moved(CAP, 997_000 * SHARE, 3_000 * DOLLAR)),
    "over the cap": (EMPTY, "deposit", CAP + 1, "CAP_EXCEEDED"),
    "the cap at three dollars": (
        EMPTY._replace(price=3 * 10**8),
        "deposit",
        333_333_333_333,
        Moved(333_333_333_333, 332_333_333_333_000, 1_000 * DOLLAR),
    ),
    "over the cap at three dollars": (EMPTY._replace(price=3 * 10**8), "deposit", 333_333_333_334, "CAP_EXCEEDED"),
    "the lowest price": (State(price=1), "deposit", MINIMUM, SMALLEST),
    "a price of zero": (State(price=0), "deposit", MINIMUM, "INVALID_PRICE"),
    "the oldest price": (State(price_updated_at=NOW - HOUR), "deposit", MINIMUM, SMALLEST),
    "a second older": (State(price_updated_at=NOW - HOUR - 1), "deposit", MINIMUM, "STALE_PRICE"),
    "a price from the future": (State(price_updated_at=NOW + 1), "deposit", MINIMUM, SMALLEST),
    "the least share": (EMPTY._replace(total_assets=9_969_999_999), "deposit", MINIMUM, Moved(MINIMUM, 1, 30_000)),
    "no share": (EMPTY._replace(total_assets=9_970_000_000), "deposit", MINIMUM, "ZERO_SHARES"),
    "just enough funds": (State(allowance=MINIMUM, asset_balance=MINIMUM), "deposit", MINIMUM, SMALLEST),
    "one short of allowance": (State(allowance=MINIMUM - 1), "deposit", MINIMUM, "INSUFFICIENT_ALLOWANCE"),
    "one short of balance": (State(asset_balance=MINIMUM - 1), "deposit", MINIMUM, "INSUFFICIENT_BALANCE"),
    "a pause stops entering": (State(paused=True), "deposit", MINIMUM, "PAUSED"),
    "a pause stops leaving": (State(paused=True), "redeem", SHARE, "PAUSED"),
    "the cooldown's end": (State(unlock_at=NOW), "redeem", SHARE, ONE_SHARE),
    "a second before it": (State(unlock_at=NOW + 1), "redeem", SHARE, "COOLING_DOWN"),
    "a broken feed traps nobody": (State(price=-1, price_updated_at=1), "redeem", SHARE, ONE_SHARE),
    "every share": (State(), "redeem", 997 * SHARE, Moved(997 * DOLLAR, 997 * SHARE)),
    "one share too many": (State(), "redeem", 997 * SHARE + 1, "INSUFFICIENT_SHARES"),
    "the least asset": (State(), "redeem", 1_000, Moved(1, 1_000)),
    "no asset": (State(), "redeem", 999, "ZERO_ASSETS"),
    "assets round down": (TRIPLED, "redeem", 1_333, Moved(3, 1_333)),
}


@pytest.fixture(params=["contract", "sdk_py", "sdk_ts"])
def implementation(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(("state", "operation", "amount", "expected"), CORPUS.values(), ids=CORPUS)
def test_boundary(implementation, state, operation, amount, expected):
    assert implementation.answers(state, [(operation, amount)]) == [expected]


def test_the_corpus_has_not_shrunk_and_holds_every_refusal():
    assert len(set(CORPUS.values())) == 28
    assert {answer for *_, answer in CORPUS.values() if isinstance(answer, str)} == set(REASONS.values())
