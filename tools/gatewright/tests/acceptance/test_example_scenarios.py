"""The example's root tests and its facts page: green as shipped, and red for a defect in any of the three packages."""

import shutil
from contextlib import contextmanager

import pytest
import tomlkit
from support import Repo

TIERS = ("integration", "e2e")
PYTHON = "packages/sdk-py/src/vault_sdk/preview.py"
TYPESCRIPT = "packages/sdk-ts/src/preview.ts"
VAULT = "packages/contracts/src/Vault.sol"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return Repo.example(tmp_path_factory.mktemp("an example"))


@contextmanager
def planted(repo, file, old, new):
    saved = repo.read(file)
    try:
        yield repo.edit(file, old, new)
    finally:
        (repo.root / file).write_text(saved)


def run(repo, *tiers):
    return repo.invoke("verify", "--only", ",".join(tiers), "--package", "root").returncode


def named(repo, tier, outcome):
    return [test.partition("::")[2] for test, found in repo.outcomes(tier).items() if found == outcome]


def test_as_shipped_everything_runs_and_nothing_is_skipped(example):
    assert run(example, *TIERS) == 0
    assert [named(example, tier, "skipped") for tier in TIERS] == [[], []]
    assert sum("own_books" in test for test in named(example, "e2e", "passed")) == 5
    assert example.invoke("fork.facts", "--check").returncode == 0
    assert example.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("file", "old", "new", "disagree"),
    [
        (PYTHON, "state.fee_bps + _BPS - 1)", "state.fee_bps)", {"sdk_py"}),
        (TYPESCRIPT, "state.feeBps + BPS - 1n)", "state.feeBps)", {"sdk_ts"}),
        (
            VAULT,
            "TREASURY, FeeMath.feeUp(assets, FEE_BPS))",
            "TREASURY, assets * FEE_BPS / 10_000)",
            {"sdk_py", "sdk_ts"},
        ),
    ],
    ids=["sdk-py", "sdk-ts", "vault"],
)
def test_a_fee_that_rounds_down_fails_agreement_and_the_agents(example, file, old, new, disagree):
    with planted(example, file, old, new):
        assert run(example, *TIERS) == 1
    failed = [test for test in named(example, "integration", "failed") if "agrees_with_the_contract" in test]
    assert {test.partition("[")[2].partition("-")[0] for test in failed} == disagree
    assert named(example, "e2e", "failed") == ["test_the_treasury_got_the_previewed_fees"]


def test_the_agents_use_the_wheel_so_a_file_that_it_lacks_is_noticed(example):
    table = "[tool.hatch.build.targets.sdist]\n"
    with planted(example, "packages/sdk-py/pyproject.toml", table, f'{table}exclude = ["*.json"]\n'):
        assert run(example, "e2e") == 1
    assert "test_an_agent_loads_the_built_sdk_and_not_its_sources[sdk-py]" in named(example, "e2e", "failed")


def test_a_matrix_that_lost_a_state_is_red(example):
    with planted(example, "tests/integration/test_agreement.py", '    "after a loss"', '    # "after a loss"'):
        assert run(example, "integration") == 1
    assert {test.partition("[")[0] for test in named(example, "integration", "failed")} == {
        "test_the_matrix_has_not_shrunk"
    }


def test_a_change_to_the_origin_makes_the_facts_stale_despite_the_cache(example):
    assert example.invoke("fork.facts", "--check").returncode == 0
    with planted(example, "packages/contracts/script/Origin.s.sol", "mint(vault, 500e6)", "mint(vault, 501e6)"):
        done = example.invoke("fork.facts", "--check")
    assert (done.returncode, "+| Total assets | 250,748 " in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("package", "marks"),
    [
        ("sdk-py", ("sdk_py", "sdk-py", "the_sdks_agree", "trader", "nibbler", "prober")),
        ("sdk-ts", ("sdk_ts", "sdk-ts", "the_sdks_agree", "saver", "whale")),
        ("contracts", None),
    ],
    ids=["sdk-py", "sdk-ts", "contracts"],
)
def test_without_a_package_only_the_tests_that_need_it_are_skipped(tmp_path, package, marks):
    repo = Repo.example(tmp_path / "example")
    shutil.rmtree(repo.root / "packages" / package)
    if package == "sdk-py":
        assert repo.call("uv", "remove", "--dev", "--no-sync", "vault-sdk").returncode == 0
    if package == "contracts":
        manifest = tomlkit.parse(repo.read("pyproject.toml"))
        for table in ("chain", "fork", "gas", "differential"):
            del manifest["tool"]["gatewright"][table]
        repo.write({"pyproject.toml": tomlkit.dumps(manifest)})
    assert run(repo.commit(), *TIERS) == 0
    for tier in TIERS:
        skipped = named(repo, tier, "skipped")
        assert skipped
        assert not marks or [test for test in skipped if not any(mark in test for mark in marks)] == []
