import json

import pytest
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.gates.gas import snapshots
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("line", "id", "gas"),
    [
        ("C:t() (gas: 12)", "C:t()", 12),
        ("t() (gas: 12)", "t()", 12),
        ("C:t (gas: 12)", "C:t()", 12),
        ("t (gas: 12)", "t()", 12),
        ("  C:t()\t(gas:12)  ", "C:t()", 12),
        ("test/my dir (old)/Ä.t.sol:C$:t$() (gas: 0)", "test/my dir (old)/Ä.t.sol:C$:t$()", 0),
        ("C:t((uint8,(bytes,bool)[2])[]) (runs: 256, μ: 3, ~: 4)", "C:t((uint8,(bytes,bool)[2])[])", None),
        ("C:t(uint8) (runs: 1, μ: 3, ~: 4, failed corpus replays: 2)", "C:t(uint8)", None),
        ("C:i() (runs: 256, calls: 3840, reverts: 2)", "C:i()", None),
        ("C:i() (best: -5, runs: 256, calls: 3840)", "C:i()", None),
    ],
)
def test_every_form_of_line_is_read(line, id, gas):
    [entry] = snapshots.parse_tests(f"\n{line}\n\n", "file")
    assert (entry.id, entry.gas, entry.kind) == (id, gas, "varying" if gas is None else "test")


@pytest.mark.parametrize(
    "line", ["C:t() (gas: 12", "C:t() (gas: -1)", "C:t() (gas: 1,200)", "C:t()", "(gas: 1)", "C:t() (cost: 1)", "=" * 7]
)
def test_a_line_of_unknown_shape_is_named(line):
    with pytest.raises(UsageError, match="file:2 is not a line"):
        snapshots.parse_tests(f"C:ok() (gas: 1)\n{line}", "file")


def test_conflict_markers_are_named():
    with pytest.raises(UsageError, match="file:1 has merge-conflict"):
        snapshots.parse_tests("<<<<<<< ours\nC:t() (gas: 1)", "file")


@pytest.mark.parametrize("text", ["", "[]", '{"a": "1.5"}', '{"a": -1}', '{"a": {"b": "1"}}', '{"a": true}'])
def test_a_group_of_unknown_shape_is_refused(text):
    with pytest.raises(UsageError, match=r"G\.json"):
        snapshots.parse_group(text, "G.json")


def test_a_named_value_may_fill_a_word():
    assert snapshots.parse_group(json.dumps({"a": str(2**256 - 1), "b": 7}), "") == {"a": 2**256 - 1, "b": 7}


@pytest.mark.parametrize("kind", [{}, {"Symbolic": {"paths": 1}}, {"Unit": {}}])
def test_a_report_of_unknown_shape_is_an_error(kind):
    with pytest.raises(CouldNotRun, match="unknown shape"):
        snapshots.figures(kind)


names = st.text("abC_$9", min_size=1, max_size=6)


@given(st.lists(st.builds("{}:{}() (gas: {})".format, names, names, st.integers(0, 2**64 - 1))))
def test_a_snapshot_is_written_as_it_was_read_but_sorted(lines):
    assert snapshots.render_tests(snapshots.parse_tests("\n".join(lines), "")) == "\n".join(sorted(lines))


@given(st.text("Ct:() gas1,runμ~\n", max_size=40))
def test_any_text_is_read_line_for_line_or_refused(text):
    try:
        entries = snapshots.parse_tests(text, "")
    except UsageError:
        return
    assert len(entries) == len([line for line in text.split("\n") if line.strip()])
