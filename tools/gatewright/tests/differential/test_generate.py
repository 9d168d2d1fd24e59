"""Dealing, scheduling and shrinking, with no chain."""

import subprocess
import sys
from collections import Counter

import pytest
from gatewright.differential import Amount, Known, Mode
from gatewright.engines.differential.generate import deal, draw
from gatewright.engines.differential.records import Outline
from gatewright.engines.differential.schedule import Schedule
from gatewright.engines.differential.shrink import simplest
from hypothesis import given
from hypothesis import strategies as st
from support import CHECKOUT

WEIGHTS = {"boundary": 60, "extreme": 20, "middle": 20}
AMOUNTS = {"assets": Amount((10**3, 10**20), {"minimum": 100, "cap": 10**24}), "wait": Amount((5, 9), most=2**32)}
OUTLINES = [Outline("pay", {"normal": 5, "paused": 1}, [], [], []), Outline("sweep", {"normal": 1}, [], [], ["b"])]
seeds = st.integers(0, 2**63 - 1)


@given(seeds)
def test_ten_cases_hold_the_weights_and_every_side_of_every_boundary(seed):
    drawn = [draw(AMOUNTS, WEIGHTS, number, seed) for number in range(10)]
    assert Counter(each.band for each in drawn) == {"boundary": 6, "extreme": 2, "middle": 2}
    edges = {each.inputs["assets"] for each in drawn if each.band == "boundary"}
    assert edges == {99, 100, 101, 10**24 - 1, 10**24, 10**24 + 1}


def test_a_case_is_the_same_everywhere_and_another_seed_changes_it():
    assert draw(AMOUNTS, WEIGHTS, 17, 1, "pay") == (
        {"assets": 1000000000000000000000000, "wait": 9},
        "boundary",
        "assets at cap",
    )
    assert [draw(AMOUNTS, WEIGHTS, n, 1) for n in range(5)] != [draw(AMOUNTS, WEIGHTS, n, 2) for n in range(5)]


@given(st.lists(st.integers(-(2**255), 2**256), min_size=5, max_size=5).map(sorted), st.integers(0, 10**9))
def test_every_value_is_within_its_bounds(values, number):
    least, low, boundary, high, most = values
    drawn = draw({"x": Amount((low, high), {"edge": boundary}, least, most)}, WEIGHTS, number)
    assert (low if drawn.band == "middle" else least) <= drawn.inputs["x"] <= (high if drawn.band == "middle" else most)


def test_what_runs_in_a_packages_environment_needs_only_the_standard_library():
    code = "import gatewright.differential, gatewright.engines.differential.worker"
    subprocess.run([sys.executable, "-S", "-c", code], cwd=CHECKOUT / "tools/gatewright/src", check=True)


def test_without_boundaries_no_case_is_counted_as_at_one():
    assert {draw({"x": Amount((1, 9))}, WEIGHTS, number).band for number in range(10)} == {"middle", "extreme"}


@given(st.lists(st.integers(0, 100), min_size=1, max_size=4).filter(any), seeds)
def test_a_card_knows_how_many_like_it_came_before(weights, seed):
    seen = Counter()
    for number in range(2 * sum(weights)):
        card, earlier = deal(dict(enumerate(weights)), number, seed)
        assert earlier == seen[card]
        seen[card] += 1
    assert [seen[card] for card in range(len(weights))] == [2 * weight for weight in weights]


@given(seeds, st.integers(1, 60), st.integers(1, 7))
def test_filters_and_shards_never_change_the_case_behind_an_index(seed, count, shards):
    schedule = Schedule(OUTLINES, ["a", "b"], seed)
    assert schedule.lanes == [("pay", "a"), ("pay", "b"), ("sweep", "b")]
    whole = schedule.first(count, schedule.lanes)
    assert [order.serial for order in whole] == list(range(count))
    parts = [order for number in range(1, shards + 1) for order in schedule.share(whole, number, shards)]
    assert sorted(parts, key=lambda order: order.serial) == whole
    filtered = schedule.first(count + 1, [("pay", "b")])
    assert all(order == schedule.at(order.serial) and order.lane == ("pay", "b") for order in filtered)
    assert {order.mode for order in filtered[:2]} == {"normal", "paused"}


@pytest.mark.parametrize(
    ("shows", "simple"),
    [
        (lambda x: True, 0),
        (lambda x: x >= 100 and x % 10, 101),
        (lambda x: x > 7_777, 10_000),
        (lambda x: x > 12 * 10**7, 123 * 10**6),
    ],
)
def test_shrinking_ends_at_a_boundary_or_a_round_number(shows, simple):
    shrunk = simplest({"assets": 123_456_789, "wait": 7}, AMOUNTS, lambda case: shows(case["assets"]))
    assert shrunk == {"assets": simple, "wait": 0}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Amount((1, 1e18)), "whole numbers"),
        (lambda: Amount((9, 1)), "low, high"),
        (lambda: Amount((1, 9), {"cap": -5}), "`cap` is not within"),
        (lambda: Mode("rare", weight=0), "from 1 to 100"),
        (lambda: Known("NUMBERS", " ", example={}), "needs a reason"),
        (lambda: Known("WRONG", "why", example={}), "FALSE_VIABLE"),
    ],
)
def test_a_wrong_declaration_says_what_is_wrong(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
