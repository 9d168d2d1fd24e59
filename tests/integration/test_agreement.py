"""The contract, the TypeScript SDK and the Python SDK give the same answer to every cell of one matrix."""

from collections import Counter

import pytest
from kit.model import CAP, DOLLAR, EMPTY, HOUR, MINIMUM, MOST, NOW, SHARE, Moved, State

STATES = {
    "empty": EMPTY,
    "empty, with a donation": EMPTY._replace(total_assets=20_000 * DOLLAR),
    "in use": State(),
    "after yield": State(total_assets=2_345_678_901),
    "after a loss": State(total_assets=1_234_567_891),
    "nearly full": State(total_assets=CAP - 100 * DOLLAR),
    "dear asset": State(price=300_000_007),
    "short of funds": State(asset_balance=50 * DOLLAR, allowance=100 * DOLLAR),
    "no price": State(price=0),
    "stale price": State(price_updated_at=NOW - HOUR - 1),
    "cooling down": State(unlock_at=NOW + 1),
    "all wrong at once": State(paused=True, price=-1, price_updated_at=1, allowance=0, unlock_at=NOW + HOUR),
}
DEPOSITS = [0, MINIMUM - 1, MINIMUM, MINIMUM + 1, 100 * DOLLAR, 333_333_333, CAP // 2, CAP, CAP + 1, MOST]
REDEMPTIONS = [0, 1, 1_000, 123_456_789_123, 997 * SHARE, 997 * SHARE + 1, MOST]
REQUESTS = [*(("deposit", assets) for assets in DEPOSITS), *(("redeem", shares) for shares in REDEMPTIONS)]

# How often the matrix reaches each answer. Losing a row or a column changes this, and so does an edit after
# which one early refusal hides the cells behind it. Update it when you extend the matrix.
REACHED = {
    "deposit": 38,
    "CAP_EXCEEDED": 29,
    "INSUFFICIENT_SHARES": 28,
    "redeem": 23,
    "BELOW_MINIMUM": 22,
    "ZERO_ASSETS": 19,
    "PAUSED": 17,
    "INVALID_PRICE": 8,
    "STALE_PRICE": 8,
    "COOLING_DOWN": 7,
    "ZERO_SHARES": 2,
    "INSUFFICIENT_ALLOWANCE": 2,
    "INSUFFICIENT_BALANCE": 1,
}


@pytest.mark.parametrize("state", STATES.values(), ids=STATES)
def test_an_sdk_agrees_with_the_contract(sdk, contract, state):
    assert labelled(sdk.answers(state, REQUESTS)) == labelled(contract.answers(state, REQUESTS))


@pytest.mark.parametrize("state", STATES.values(), ids=STATES)
def test_the_sdks_agree_on_every_reason_and_number_even_of_a_refusal(sdk_py, sdk_ts, state):
    python, typescript = ([sdk.preview(state, *request) for request in REQUESTS] for sdk in (sdk_py, sdk_ts))
    assert labelled(python) == labelled(typescript)


def test_the_matrix_has_not_shrunk(sdk):
    cells = {(state, request) for state in STATES.values() for request in REQUESTS}
    answers = [(request[0], sdk.preview(state, *request).answer) for state, request in cells]
    assert Counter(operation if isinstance(answer, Moved) else answer for operation, answer in answers) == REACHED


def labelled(answers):
    return dict(zip(REQUESTS, answers, strict=True))
