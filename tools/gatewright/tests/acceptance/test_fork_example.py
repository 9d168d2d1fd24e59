"""The example's fork tier, in all three languages, on its local origin."""

import shutil

import pytest
from support import Repo


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    repo = Repo.example(tmp_path_factory.mktemp("example"))
    assert repo.nox("fork").returncode == 0
    return repo


def pinned(repo):
    return next(use for use in repo.receipt("fork")["fork"] if use["block"] == 20)


def test_it_replays_offline_in_another_order_without_the_origin(example):
    done = example.nox("fork", "--offline", "--seed", "7")
    receipt = example.receipt("fork")
    assert (done.returncode, "building the local origin" in done.stdout) == (0, False)
    assert {check["package"] for check in receipt["checks"]} == {"root", "contracts", "sdk-py", "sdk-ts"}
    assert {(use["origin"], use["upstream_calls"]) for use in receipt["fork"]} == {("local", 0)}
    assert pinned(example)["shims"] == {"oracle": "price 0.9998"}
    assert example.git("status", "--porcelain") == ""


def test_its_origin_has_the_same_hash_in_another_folder(example, tmp_path):
    other = Repo.example(tmp_path / "an other")
    for repo in (example, other):
        assert repo.nox("fork", "--package", "contracts").returncode == 0
    assert pinned(other)["block_hash"] == pinned(example)["block_hash"]


@pytest.mark.parametrize(
    ("file", "old", "new", "test"),
    [
        ("pyproject.toml", "shims.oracle", "# shims.oracle", "ThroughTheOracle"),
        ("packages/contracts/script/Origin.s.sol", "mint(vault, 500e6)", "mint(vault, 0)", "WithItsYield"),
    ],
)
def test_a_planted_defect_goes_red_despite_the_warm_cache(example, file, old, new, test):
    assert example.nox("fork", "--package", "contracts").returncode == 0
    example.edit(file, old, new)
    try:
        assert example.nox("fork", "--package", "contracts").returncode == 1
    finally:
        example.edit(file, new, old)
    assert any(test in name and outcome == "failed" for name, outcome in example.outcomes("fork").items())


def test_offline_without_a_cache_is_an_error(example):
    shutil.rmtree(example.root / ".gatewright/fork")
    assert example.nox("fork", "--offline").returncode != 0
    assert example.receipt("fork")["outcome"] == "error"
