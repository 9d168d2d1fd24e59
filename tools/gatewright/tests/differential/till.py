"""A small protocol: payments from 100 to 10**24, with a fee of 1% that is rounded up."""

import json

from gatewright.engines.forge import Forge
from support import FOUNDRY_TOML, PRAGMA

CONTRACT = """
contract Till {
    bool public paused;
    uint public fees;
    uint public touched;
    uint public accrued;

    function pause() external { paused = true; }
    function touch() external { touched = block.timestamp; }
    function pair(uint a, int8[] calldata b) external pure returns (uint, int8) { return (a, b[1]); }

    function pay(uint amount) external {
        require(!paused, "paused");
        require(amount >= 100 && amount <= 1e24, "amount");
        require(block.timestamp < touched + 30 days, "closed");
        if (block.timestamp > touched) accrued = block.timestamp - touched;
        fees += (amount + 99) / 100;
    }
}
"""

OPERATIONS = """
from gatewright.differential import *

TILL = "0x" + "77" * 20

class Pay(Operation):
    modes = (
        Mode("normal", weight=3),
        Mode("paused", lambda w: w.send(TILL, "pause()"), holds=lambda w: w.read(TILL, "paused()(bool)")),
    )

    def scene(self, world):
        world.set_code(TILL, "CODE")
        world.send(TILL, "touch()")

    def inputs(self, world):
        return {"amount": Amount((1_000, 10**20), {"minimum": 100})}

    def numbers(self, world, case, done):
        return {"fee": world.read(TILL, "fees()(uint256)")}
"""

PYTHON = """
from gatewright.differential import *

TILL = "0x" + "77" * 20

class Pay:
    def preview(self, world, case):
        amount, paused = case["amount"], world.read(TILL, "paused()(bool)")
        return Preview(not paused and 100 <= amount <= 10**24, {"fee": (amount + 99) // 100})

    def execute(self, world, case):
        world.send(TILL, "pay(uint256)", case["amount"])
"""

NODE_SDK = """
const to = "0x" + "77".repeat(20);

export async function preview(provider, amount) {
  const paused = BigInt(await provider.request({ method: "eth_call", params: [{ to, data: "0x5c975abb" }] }));
  return { viable: !paused && 100n <= amount && amount <= 10n ** 24n, numbers: { fee: (amount + 99n) / 100n } };
}

export async function pay(provider, from, amount) {
  const call = { from, to, data: "0xc290d691" + amount.toString(16).padStart(64, "0") };
  const gas = await provider.request({ method: "eth_estimateGas", params: [call, "pending"] });
  await provider.request({ method: "eth_sendTransaction", params: [{ ...call, gas }] });
}
"""

NODE_ADAPTER = """
import { pay, preview } from "till-js";

export const Pay = {
  preview: (world, { amount }) => preview(world.provider, amount),
  execute: (world, { amount }) => pay(world.provider, world.accounts[0], amount),
};
"""

TABLE = """
[tool.gatewright.differential]
sdks = { root = "tests/differential/py.py", js = "tests/differential/js.mjs" }
cases = 40
"""

OPERATIONS_FILE = "tests/differential/operations.py"
ADAPTERS = {"root": "tests/differential/py.py", "js": "tests/differential/js.mjs"}
SOURCES = {"root": ADAPTERS["root"], "js": "packages/js/index.js"}


def compiled(repo):
    repo.write({"foundry.toml": FOUNDRY_TOML, "src/Till.sol": PRAGMA + CONTRACT})
    with repo.run() as run:
        Forge(run, run.workspace.owner_of("")).build()
    return json.loads(repo.read("out/Till.sol/Till.json"))["deployedBytecode"]["object"]


def write(repo, code):
    files = {
        OPERATIONS_FILE: OPERATIONS.replace("CODE", code),
        ADAPTERS["root"]: PYTHON,
        ADAPTERS["js"]: NODE_ADAPTER,
        SOURCES["js"]: NODE_SDK,
        "packages/js/package.json": {"name": "till-js", "type": "module", "main": "index.js"},
    }
    return repo.write(files).configure(TABLE)


def add(repo, member):
    """Give the operation another attribute or method, in place of any that it has of that name."""
    return repo.write({OPERATIONS_FILE: f"{repo.read(OPERATIONS_FILE)}\n    {member}\n"})
