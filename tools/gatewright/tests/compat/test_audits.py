"""The audits on real projects. Each error that is expected here is a true one, as its line shows."""

import pytest
from compat import projects
from gatewright.gates import docs
from gatewright.gates.audit import quality, scope
from support import Repo

SCOPE = """
    [tool.gatewright.audit.scope.no-delegation]
    reason = "The code that runs is the code that was reviewed."
    paths = ["src/", "!src/test/"]
    names = ["delegatecall", "selfdestruct"]
    shapes.solidity = ["tx.origin"]
"""


def errors(repo, gate):
    """Each as its rule, its file and the text of its line."""
    with repo.run() as run:
        verdict = gate.check(run)
    assert verdict.counts["passed"]
    bad = [check for check in verdict.checks if check.bad]
    return [(each.data["rule"], each.file, repo.read(each.file).split("\n")[each.line - 1]) for each in bad]


@pytest.fixture(scope="module")
def v4_core(tmp_path_factory):
    return Repo.create(projects.unpack("v4-core", tmp_path_factory.mktemp("real") / "v4-core")).configure(SCOPE)


def test_solmate_is_clean(tmp_path):
    repo = Repo.create(projects.unpack("solmate", tmp_path / "solmate")).configure(SCOPE)
    assert errors(repo, quality) == errors(repo, scope) == errors(repo, docs) == []


def test_v4_core_ships_two_notes_of_unfinished_work(v4_core):
    found = errors(v4_core, quality)
    assert [file for _, file, _ in found] == ["src/libraries/Lock.sol", "src/libraries/NonzeroDeltaCount.sol"]
    assert all(rule == "unfinished" and "TODO:" in line for rule, _, line in found)


def test_v4_core_only_mentions_delegatecall(v4_core):
    assert "delegatecall" in v4_core.read("src/NoDelegateCall.sol")
    assert errors(v4_core, scope) == []


def test_v4_core_links_to_a_heading_that_it_lacks(v4_core):
    ((rule, file, line),) = errors(v4_core, docs)
    assert (rule, file) == ("broken-anchor", "CONTRIBUTING.md")
    assert "(#tests)" in line
    assert "# Tests" not in v4_core.read(file)
