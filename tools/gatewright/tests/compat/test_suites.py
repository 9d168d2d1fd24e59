"""The first two recipes of docs/suites.md, with the real tools."""

import re

from support import CHECKOUT, Repo

PROOF = """\
// SPDX-License-Identifier: MIT
pragma solidity ^0.8.30;

import {FeeMath} from "../src/FeeMath.sol";

contract FeeMathProof {
    function check_noDepositIsFree(uint128 gross) public pure {
        if (gross > 0) assert(FeeMath.feeUp(gross, 30) > 0);
    }

    function check_aFractionOfAUnitCostsOne(uint8 gross) public pure {
        assert(FeeMath.feeUp(gross, 30) == (gross == 0 ? 0 : 1));
    }
}
"""


def recipe(name):
    return re.search(rf"\[tool\.gatewright\.suites\.{name}\].*?\n\n", (CHECKOUT / "docs/suites.md").read_text(), re.S)[
        0
    ]


def test_halmos_proves_the_vaults_rounding_and_finds_a_planted_fault(tmp_path):
    repo = Repo.example(tmp_path / "example")
    repo.write(
        {"pyproject.toml": repo.read("pyproject.toml") + recipe("proofs"), "packages/contracts/test/Proof.sol": PROOF}
    )
    assert repo.invoke("suites.run", "--suite", "proofs").returncode == 0
    repo.edit("packages/contracts/src/FeeMath.sol", "Math.Rounding.Ceil", "Math.Rounding.Floor")
    result = repo.invoke("suites.run", "--suite", "proofs")
    assert (result.returncode, "Counterexample" in result.stdout) == (1, True)


def test_bun_runs_as_a_suite(repo):
    test = 'import { expect, test } from "bun:test";\ntest("sum", () => expect(1 + 1).toBe(2));\n'
    test += 'test("no key", () => expect(process.env.PRIVATE_KEY).toBeFalsy());\n'
    manifest = {"name": "bot", "packageManager": "bun@1.3.3", "scripts": {"test": "bun test"}}
    repo.write(
        {
            "packages/bot/package.json": manifest,
            "packages/bot/a.test.ts": test,
            "packages/bot/.env": "PRIVATE_KEY=made-up",
        }
    )
    assert repo.configure(recipe("bun")).invoke("suites.run", "suites.check").returncode == 0
    assert repo.receipt("bun")["counts"] == {"passed": 2, "failed": 0, "skipped": 0}
    assert repo.edit("packages/bot/a.test.ts", "toBe(2)", "toBe(3)").invoke("suites.run").returncode == 1
