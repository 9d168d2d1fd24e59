"""The coverage gate on a fresh copy of the example."""

import pytest
from support import Repo

TS, PY, SOL = "packages/sdk-ts/src", "packages/sdk-py/src/vault_sdk", "packages/contracts/src"


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    return Repo.example(tmp_path_factory.mktemp("coverage") / "my répo")


@pytest.fixture
def example(copy):
    yield copy
    copy.git("checkout", "-q", "--", ".")
    copy.git("clean", "-fdq")


def figures(repo):
    return repo.receipt("coverage.check")["details"]["figures"]


def test_the_floors_hold_and_shards_add_up_to_the_same_figures(example):
    assert example.invoke("verify", "--only", "coverage.check", "--seed", "77").returncode == 0
    whole, tests = figures(example), example.receipt("coverage.check")["details"]["tests"]
    assert {row["code"] for row in whole} >= {"solidity", "typescript", "python"}
    assert all(tests[tier] for tier in ("unit", "integration", "fork"))
    assert example.git("status", "--porcelain") == ""

    for shard in ("1/2", "2/2"):
        assert example.invoke("coverage.check", "--merge").returncode == 1
        assert example.invoke("coverage.check", "--shard", shard).returncode == 0
    assert example.invoke("coverage.check", "--merge").returncode == 0
    assert figures(example) == whole


def test_untested_code_in_each_language_fails_and_is_pointed_at(example):
    solidity = "library Extra {\n    function f() internal pure returns (uint256) {\n        return 1;\n    }\n}\n"
    planted = {
        f"{SOL}/Extra.sol": f"// SPDX-License-Identifier: MIT\npragma solidity 0.8.30;\n{solidity}",
        f"{TS}/extra.ts": "export function f() {\n  return 1;\n}\n",
        f"{PY}/extra.py": "def f():\n    return 1\n",
    }
    result = example.write(planted).invoke("coverage.check")
    assert result.returncode == 1
    assert all(f"{path}: " in result.stdout for path in planted)


def test_the_clients_are_covered_by_the_chain_tiers_alone(example):
    example.write({"pyproject.toml": example.read("pyproject.toml") + '[tool.gatewright.coverage]\ntiers = ["unit"]\n'})
    result = example.invoke("coverage.check")
    assert result.returncode == 1
    assert f"{TS}/client.ts: " in result.stdout and f"{PY}/client.py: " in result.stdout
