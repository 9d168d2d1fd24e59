import pytest
from gatewright.core.config.gas import Gas
from gatewright.gates.gas import judge, snapshots
from gatewright.gates.gas.compare import compare, guessed
from gatewright.gates.gas.entry import Entry
from gatewright.gates.gas.policy import Keys, Policy
from gatewright.gates.gas.update import entries_after
from hypothesis import given
from hypothesis import strategies as st


def ran(gas, name="t()", file="A.t.sol", twin=False):
    return Entry("test", "C", name, gas, file, twin, f"gas: {gas}")


def changes(baseline, *measured, why=None):
    return compare(snapshots.parse_tests(baseline, ""), measured, lambda _: why)


def outcomes(baseline, *measured, **config):
    checks = judge.checks("pkg", changes(baseline, *measured), Policy(Gas(**config)))
    return {check.id: (check.outcome, check.data["status"]) for check in checks}


@pytest.mark.parametrize(
    ("before", "after", "limit", "outcome"),
    [
        (1000, 1050, 5, "passed"),
        (1000, 1051, 5, "failed"),
        (1000, 710, 5, "passed"),
        (1000, 1003, 0.3, "passed"),
        (1000, 1004, 0.3, "failed"),
        (100_000, 104_100, 4.1, "passed"),
        (1000, 1000, 0, "passed"),
        (10**18, 10**18 + 1, 0, "failed"),
        (0, 1, 5, "failed"),
    ],
)
def test_exactly_the_limit_passes(before, after, limit, outcome):
    assert outcomes(f"C:t() (gas: {before})", ran(after), max_increase_percent=limit)["C:t()"][0] == outcome


def test_an_entry_that_was_compared_with_nothing_does_not_count_as_passed():
    found = outcomes("C:t() (gas: 100)", ran(100), ran(5, "u()"), ran(5, "v()"), budgets={"C:v": 5})
    assert found == {"C:t()": ("passed", "same"), "C:u()": ("skipped", "new"), "C:v()": ("passed", "new")}


@given(st.integers(0, 10**12), st.integers(0, 10**12), st.integers(0, 2000))
def test_the_verdict_is_that_of_whole_number_arithmetic(before, after, hundredths):
    found = outcomes(f"C:t() (gas: {before})", ran(after), max_increase_percent=hundredths / 100)
    assert (found["C:t()"][0] == "failed") == (after * 10_000 > before * (10_000 + hundredths))


def test_the_most_specific_limit_applies():
    baseline = "C:a() (gas: 100)\nC:ab() (gas: 100)\nC:b() (gas: 100)"
    found = outcomes(baseline, *(ran(110, name) for name in ("a()", "ab()", "b()")), limits={"C:a*": 10, "C:ab": 0})
    assert [outcome for outcome, _ in found.values()] == ["passed", "failed", "failed"]


@pytest.mark.parametrize("key", ["C:t()", "C:t", "A.t.sol:C:t()", "pkg:C:t()", "pkg:A.t.sol:C:t", "C:*", "*"])
def test_a_budget_holds_a_new_entry_too(key):
    assert outcomes("", ran(100), budgets={key: 100}) == {"C:t()": ("passed", "new")}
    assert outcomes("", ran(101), budgets={key: 100}) == {"C:t()": ("failed", "over budget")}


def test_only_the_star_is_special_in_a_key():
    entries = [("pkg", Entry("named", "G", "swap [1]?"))]
    assert Keys(dict.fromkeys(["G:* [1]?", "G:* [12]?", "G:s?ap*"], 1)).unmatched(entries) == ["G:* [12]?", "G:s?ap*"]


def test_added_and_removed_are_classes_of_their_own():
    assert outcomes("C:a() (gas: 1)\nC:b() (gas: 1)", ran(1, "a()"), ran(1, "c()")) == {
        "C:a()": ("passed", "same"),
        "C:b()": ("failed", "vanished"),
        "C:c()": ("skipped", "new"),
    }


def test_varying_rows_are_never_gated():
    baseline = "C:f(uint8) (runs: 9, μ: 100, ~: 100)\nC:gone(uint8) (runs: 9, μ: 1, ~: 1)"
    fuzzed = Entry("varying", "C", "f(uint8)", figures="runs: 9, μ: 121, ~: 900")
    assert [change.status for change in changes(baseline, fuzzed)] == ["not gated", "not gated"]
    assert outcomes(baseline, fuzzed) == {}


def test_a_test_that_was_skipped_in_the_baseline_may_stay_skipped():
    assert outcomes("C:t() (gas: 0)", ran(None)) == {}
    assert outcomes("C:t() (gas: 7)", ran(None)) == {"C:t()": ("failed", "now skipped")}


def test_rows_of_an_old_snapshot_find_their_tests():
    assert outcomes("a (gas: 100)\nC:b (gas: 100)", ran(200, "a()"), ran(100, "b()")) == {
        "C:a()": ("failed", "over limit"),
        "C:b()": ("passed", "same"),
    }


def twins(*figures):
    return [ran(gas, file=f"{file}.t.sol", twin=True) for file, gas in zip("ABC", figures, strict=False)]


def test_contracts_of_one_name_cannot_hide_behind_each_other():
    baseline = "A.t.sol:C:t() (gas: 100)\nB.t.sol:C:t() (gas: 200)"
    assert outcomes(baseline, *twins(200, 100)) == {
        "A.t.sol:C:t()": ("failed", "over limit"),
        "B.t.sol:C:t()": ("passed", "lower"),
    }


def test_twins_in_a_snapshot_that_forge_wrote_pair_by_size_and_say_so():
    baseline = "C:t() (gas: 100)\nC:t() (gas: 104)"
    assert {outcome for outcome, _ in outcomes(baseline, *twins(108, 104)).values()} == {"passed"}
    assert outcomes(baseline, *twins(200, 100))["A.t.sol:C:t()"][0] == "failed"
    assert guessed(changes(baseline, *twins(104, 100))) == ["C:t()"]


def test_a_new_twin_is_new_and_does_not_cover_a_rise():
    assert outcomes("C:t() (gas: 100)", *twins(100, 900))["B.t.sol:C:t()"] == ("skipped", "new")
    assert outcomes("C:t() (gas: 100)", *twins(200, 50))["A.t.sol:C:t()"] == ("failed", "over limit")


rows = st.lists(st.tuples(st.sampled_from(["", "C:", "A.t.sol:C:"]), st.sampled_from("ab"), st.integers(1, 4)))
runs = st.dictionaries(
    st.tuples(st.sampled_from(["a()", "b()"]), st.sampled_from(["A.t.sol", "B.t.sol"])), st.integers(1, 4)
)


@given(rows, runs)
def test_every_row_is_accounted_for_once_and_an_update_settles_them_all(rows, run):
    baseline = "\n".join(f"{owner}{name}() (gas: {gas})" for owner, name, gas in rows)
    measured = [ran(gas, *test, twin=True) for test, gas in run.items()]
    found = changes(baseline, *measured)
    assert sum(change.old is not None for change in found) == len(rows)
    assert sorted(change.entry.id for change in found if change.after) == sorted(each.id for each in measured)
    updated = snapshots.render_tests(entries_after(found, measured))
    assert [change.status for change in changes(updated, *measured)] == ["same"] * len(measured)
