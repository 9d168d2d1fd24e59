"""The plugin and the helper among other versions and libraries than the example's."""

import sys
from pathlib import Path

import gatewright
import pytest
from support import BIN

PYTEST = """
import importlib.util, pytest

@pytest.fixture(scope="session")
def paid(w3, accounts):
    return w3.eth.send_transaction({"from": accounts[0], "to": accounts[1], "value": 1})

@pytest.mark.parametrize("round", range(2))
class TestRounds:
    def test_with(self, w3, paid, round):
        assert w3.eth.get_transaction_receipt(paid).blockNumber == w3.eth.block_number == 1

    def test_without(self, w3, chain, accounts, round):
        assert importlib.util.find_spec("msgspec") is None and w3.eth.block_number == 0
        w3.eth.default_account = accounts[0]
        chain.warp(5)
"""
ETHERS = """
import { BrowserProvider, Wallet } from "ethers";
import { useChain } from "gatewright";
import * as vitest from "vitest";

const chain = useChain(vitest);
const provider = new BrowserProvider(chain.provider, undefined, { cacheTimeout: -1 });

vitest.describe("with a funded account", () => {
  const to = "0x" + "12".repeat(20);
  vitest.beforeAll(() => chain.fund(to, 5));
  vitest.test.each([1, 2, 3])("pays %s", async (value) => {
    const wallet = new Wallet(await chain.privateKey(chain.accounts[0]), provider);
    const receipt = await (await wallet.sendTransaction({ to, value })).wait();
    vitest.expect([receipt?.blockNumber, await provider.getBalance(to)]).toEqual([1, BigInt(5 + value)]);
  });
});
"""


@pytest.mark.parametrize(
    ("project", "pins"),
    [(".", ("pytest==7.4.*", "web3==7.0.*")), ("tools/gatewright", ("pytest==8.0.*", "web3==7.*"))],
)
def test_bare_pytest_in_a_packages_own_environment_finds_the_roots(repo, tmp_path, project, pins):
    own = tmp_path / "own"
    assert repo.call("uv", "venv", "-q", "--python", sys.executable, own).returncode == 0
    assert repo.call("uv", "pip", "install", "-q", "--python", own, *pins).returncode == 0
    repo.write({f"{project}/uv.lock": ""})
    (repo.root / project / ".venv").symlink_to(BIN.parent)
    repo.write({"sdk/pyproject.toml": "[tool.pytest.ini_options]", "sdk/test_it.py": PYTEST})
    env = {"PYTHONPATH": str(Path(gatewright.__file__).parents[1])}
    done = repo.call(str(own / "bin/pytest"), "-q", "-p", "gatewright.faces.pytest_plugin", "sdk", env=env)
    assert "4 passed" in done.stdout


@pytest.mark.parametrize(
    ("manager", "vitest"),
    [("npm@10.9.4", "~3.0"), ("pnpm@10.18.3", "^3.2"), ("yarn@1.22.22", "^3.2"), ("bun@1.5.0", "~4.1")],
)
def test_ethers_gets_a_clean_chain_with_no_mention_in_any_manifest(repo, manager, vitest):
    needs = {"ethers": "^6.13", "vitest": vitest, "vite": "^6.3"}
    root = {"private": True, "packageManager": manager, "workspaces": ["sdk"]}
    sdk = {"name": "sdk", "version": "1.0.0", "devDependencies": needs}
    repo.write({"package.json": root, "sdk/package.json": sdk, "sdk/pay.integration.test.ts": ETHERS})
    if manager.startswith("pnpm"):
        repo.write({"pnpm-workspace.yaml": "packages: [sdk]"})
    assert repo.nox("integration").returncode == 0
    assert repo.receipt("integration")["counts"]["passed"] == 3
