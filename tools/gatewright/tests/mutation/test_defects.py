"""The project's own entries: their anchors, and the tests that must cite them."""

import re

import pytest
from gatewright.engines.mutation import defects
from gatewright.engines.report import Check
from mutation.helpers import entries, failures, perform, python_project

SOURCE = """\
    def owed(amount, paid):
        return abs(amount)


    def other(amount):
        return abs(amount)
"""
TESTS = """\
    from fees import owed


    def test_first():
        assert owed(-2, 0) == 2


    # FEE-7: a refund was billed as a negative amount.
    def test_refund():
        assert owed(-1, 0) == 1
"""
ENTRY = """
    [tool.gatewright.mutation.defects.FEE-7]
    file = "src/fees.py"
    scope = "owed"
    find = "abs(amount)"
    replace = "amount"
"""


@pytest.fixture
def anchored(repo):
    [problem] = failures(perform(python_project(repo, SOURCE, TESTS, ENTRY), "check"))
    fingerprint = re.search(r'needs a fingerprint.*`(fingerprint = "\w+")`', problem)[1]
    return repo.write({"pyproject.toml": f"{repo.read('pyproject.toml')}{fingerprint}\n"})


def test_the_test_that_cites_it_is_recorded_and_must_go_on_citing_it(anchored):
    assert perform(anchored, "update").outcome == "passed"
    assert entries(anchored)["abs(amount) -> amount"]["by"] == "tests/test_fees.py::test_refund"
    anchored.edit("src/fees.py", "paid):", "paid):  # a comment moves nothing")
    assert perform(anchored, "check").outcome == "passed"
    anchored.edit("tests/test_fees.py", "FEE-7", "FEE-70")
    assert failures(perform(anchored, "check"))[0].startswith("No test that cites FEE-7 is recorded as catching it.")


def test_a_catch_by_other_tests_is_not_enough(anchored):
    anchored.edit("tests/test_fees.py", "owed(-1, 0)", "owed(1, 0)")
    assert failures(perform(anchored, "run")) == [
        "No test that cites FEE-7 catches it. It is caught by tests/test_fees.py::test_first, which does not."
    ]


def test_a_defect_that_does_not_compile_is_no_catch(anchored):
    anchored.edit("pyproject.toml", 'replace = "amount"', 'replace = "amount)"')
    assert failures(perform(anchored, "run")) == ["The defect does not compile. Correct its `replace`."]


@pytest.mark.parametrize(
    ("file", "old", "new", "problem"),
    [
        ("src/fees.py", "amount, paid", "amount, paid, fee", "`owed` has changed since the entry was written."),
        ("src/fees.py", "abs(amount)", "abs(abs(amount), abs(amount))", "occurs 2 times in `owed`."),
        ("src/fees.py", "abs(amount)", "amount", "occurs 0 times in `owed`."),
        ("src/fees.py", "def owed", "def owes", "has no scope `owed`. Did you mean `owes`?"),
        ("pyproject.toml", "src/fees.py", "../fees.py", "is not a file of the repository."),
        ("pyproject.toml", 'replace = "amount"', 'replace = "abs(amount)"', "The entry changes nothing."),
    ],
)
def test_a_drifted_or_ambiguous_anchor_is_refused(anchored, file, old, new, problem):
    anchored.edit(file, old, new)
    for command in ("check", "run", "update"):
        [found] = failures(perform(anchored, command))
        assert problem in found


def test_a_test_cites_an_id_in_its_name_its_body_or_the_comment_above_it(tmp_path):
    lines = ["a() {", "}", "/// A-1", "b() {", "}", "c() {", "  // a_1", "}", "d() {", "  A-12", "}"]
    (tmp_path / "T.sol").write_text("\n".join(lines))
    starts = {"a()": 1, "b()": 4, "c()": 6, "d()": 9, "test_A_1()": None}
    tests = [Check("", f"T.sol:T:{name}", "passed", file="T.sol", line=line) for name, line in starts.items()]
    assert defects.citing(tmp_path, "A-1", tests) == {"T.sol:T:b()", "T.sol:T:c()", "T.sol:T:test_A_1()"}
