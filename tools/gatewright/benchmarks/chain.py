"""Isolated transaction tests on the pool, against web3.py's defaults, Ape, and prool with vitest.

Every contender runs the same suite on the same anvil, in four files: each test sends one transaction to a deployed
contract, waits for its receipt and reads the value back. The rivals isolate by snapshot and revert, and deploy
prebuilt bytecode; ours loads a stored deployment after checking its sources. prool's client polls every 10 ms,
not at viem's default of 4 s. Times are of whole commands, warm. The rivals are installed into throwaway folders.
"""

import json
import os
import sys
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

from gatewright.core.toolchain import foundry, node
from gatewright.engines.forge import Forge
from tests.support import BIN, FOUNDRY_TOML, PRAGMA, VM, Repo

from benchmarks.harness import Row, side_by_side

SIZES, WORKERS, FILES = (200, 400), (1, 4), 4
APE = ("eth-ape>=0.8,<0.9", "ape-foundry>=0.8.12,<0.9", "pytest-xdist")
NODE_PACKAGES = {"prool": "^0.2", "viem": "^2.21", "vitest": "~4.1"}

PROJECT = {
    ".node-version": "22",  # prool needs it
    "foundry.toml": FOUNDRY_TOML,
    "src/Tally.sol": PRAGMA + "contract Tally { uint public total; function add(uint n) external { total += n; } }",
    "script/Deploy.s.sol": f"""{PRAGMA}import "../src/Tally.sol";
        interface Vm {{ function startBroadcast() external; }}
        contract Deploy {{
            function run() external returns (Tally tally) {{ {VM}.startBroadcast(); tally = new Tally(); }}
        }}
    """,
}

PYTEST = """
    import os, pytest

    @pytest.mark.parametrize("amount", range(1, int(os.environ["EACH"]) + 1))
    def test_add(w3, accounts, tally, amount):
        sent = tally.functions.add(amount).transact({"from": accounts[0]})
        assert w3.eth.wait_for_transaction_receipt(sent).status == 1
        assert tally.functions.total().call() == amount
"""
OUR_FIXTURES = """
    import json, pathlib, pytest

    @pytest.fixture(scope="session")
    def tally(w3, deployment):
        return w3.eth.contract(deployment["tally"], abi=json.loads(pathlib.Path("Tally.json").read_text())["abi"])
"""
WEB3_FIXTURES = """
    import json, pathlib, subprocess, pytest

    @pytest.fixture(scope="session")
    def w3():
        from web3 import Web3

        with subprocess.Popen(["anvil", "--port", "0"], stdout=subprocess.PIPE, text=True) as anvil:
            address = next(line.split()[-1] for line in anvil.stdout if line.startswith("Listening on"))
            w3 = Web3(Web3.HTTPProvider(f"http://{address}"))
            w3.provider.make_request("anvil_setLoggingEnabled", [False])
            yield w3
            anvil.terminate()

    @pytest.fixture(scope="session")
    def accounts(w3):
        return w3.eth.accounts

    @pytest.fixture(scope="session")
    def tally(w3, accounts):
        built = json.loads(pathlib.Path("Tally.json").read_text())
        sent = w3.eth.send_transaction({"from": accounts[0], "data": built["bytecode"]})
        return w3.eth.contract(w3.eth.wait_for_transaction_receipt(sent).contractAddress, abi=built["abi"])

    @pytest.fixture(autouse=True)
    def isolated(w3, tally):
        snapshot = w3.provider.make_request("evm_snapshot", [])["result"]
        yield
        w3.provider.make_request("evm_revert", [snapshot])
"""
APE_FIXTURES = """
    import os, socket, pytest

    # A free port for each worker. Left to itself, Ape would take over any node that it finds on 8545.
    with socket.create_server(("127.0.0.1", 0)) as free:
        os.environ["APE_FOUNDRY_HOST"] = f"http://127.0.0.1:{free.getsockname()[1]}"

    @pytest.fixture(scope="session")
    def tally(project, accounts):
        return accounts[0].deploy(project.Tally)
"""
APE_TEST = """
    import os, pytest

    @pytest.mark.parametrize("amount", range(1, int(os.environ["EACH"]) + 1))
    def test_add(accounts, tally, amount):
        assert not tally.add(amount, sender=accounts[0]).failed
        assert tally.total() == amount
"""
APE_CONFIG = "ethereum:\n  local:\n    default_provider: foundry\n"

VITEST = """
    import { readFileSync } from "node:fs";
    import { createTestClient, custom, http, publicActions, walletActions } from "viem";
    import { afterAll, afterEach, beforeAll, beforeEach, expect, inject, test } from "vitest";
    const { abi, bytecode } = JSON.parse(readFileSync("Tally.json", "utf8"));
    const account = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266";
    const connect = (transport) =>
      createTestClient({ mode: "anvil", account, transport, pollingInterval: 10, cacheTime: 0 })
        .extend(publicActions).extend(walletActions);
    let address;
    SETUP
    test.for(Array.from({ length: Number(process.env.EACH) }, (_, n) => BigInt(n + 1)))("adds %s", async (amount) => {
      const hash = await client.writeContract({ abi, address, functionName: "add", args: [amount], chain: null });
      expect((await client.waitForTransactionReceipt({ hash })).status).toBe("success");
      expect(await client.readContract({ abi, address, functionName: "total" })).toBe(amount);
    });
"""
OUR_SETUP = """import { useChain } from "gatewright";
    const chain = useChain({ beforeAll, beforeEach, afterAll });
    const client = connect(custom(chain.provider, { retryCount: 0 }));
    beforeAll(() => void (address = chain.deployment.tally));
"""
PROOL_SETUP = """const client = connect(http(`${inject("url")}/${process.env.VITEST_POOL_ID}`));
    beforeAll(async () => {
      const hash = await client.deployContract({ abi, bytecode, chain: null });
      address = (await client.waitForTransactionReceipt({ hash })).contractAddress;
    });
    let id;
    beforeEach(async () => void (id = await client.snapshot()));
    afterEach(() => client.revert({ id }));
"""
PROOL_SERVER = """
    import { Instance, Server } from "prool";
    export default async function ({ provide }) {
      const server = Server.create({ instance: Instance.anvil({ host: "127.0.0.1" }), host: "127.0.0.1" });
      const stop = await server.start();
      provide("url", `http://127.0.0.1:${server.address().port}`);
      return stop;
    }
"""

Command = Callable[[int, int], None]


def rows(folder: Path) -> Iterator[Row]:
    contenders = _contenders(folder)
    for command in contenders.values():
        command(FILES, 1)  # compiles, deploys and fills every cache
    for size, workers in product(SIZES, WORKERS):
        rounds = 3 if (size, workers) == (SIZES[0], 1) else 1
        runs = [lambda each=each, at=(size, workers): each(*at) for each in contenders.values()]
        took = dict(zip(contenders, side_by_side(*runs, rounds=rounds), strict=True))
        work = f"{size} isolated transaction tests, {workers} worker{'s' * (workers > 1)}"
        yield Row(f"{work}: `pytest`", "web3.py defaults", took["pytest"], took["web3"], 3)
        yield Row(f"{work}: `pytest`", "Ape", took["pytest"], took["ape"], 5)
        yield Row(f"{work}: `nox -s integration`, vitest", "prool + vitest", took["vitest"], took["prool"], 2)


def our_repository(root: Path, files: int) -> Repo:
    """Both suites, in `files` files each. The variable EACH says how many tests a file has."""
    repo = Repo.create(root).write(PROJECT)
    repo.configure('stages.integration.pass-env = ["EACH"]\nchain.deploy.script = "script/Deploy.s.sol"')
    repo.write({"sdk/package.json": {"name": "sdk", "private": True, "devDependencies": NODE_PACKAGES}})
    with repo.run() as run:
        (forge := Forge(run, run.workspace.owner_of(""))).build()
        artifact = json.loads((forge.out / "Tally.sol/Tally.json").read_text())
    built = {"abi": artifact["abi"], "bytecode": artifact["bytecode"]["object"]}
    repo.write({"Tally.json": built, "sdk/Tally.json": built, "tests/integration/conftest.py": OUR_FIXTURES})
    repo.write(_suite("tests/integration/test_{}.py", PYTEST, files))
    return repo.write(_suite("sdk/{}.integration.test.mjs", VITEST.replace("SETUP", OUR_SETUP), files))


def _contenders(folder: Path) -> dict[str, Command]:
    ours = our_repository(folder / "ours", FILES)
    built = json.loads(ours.read("Tally.json"))
    with ours.run() as run:
        tools = node.environment(run, run.workspace.named("sdk", "the benchmark"))
        env = node.path_with(tools.env(dict(os.environ)), foundry.tool(run, "anvil"))
    web3 = Repo.create(folder / "web3").write({"Tally.json": built, "conftest.py": WEB3_FIXTURES})
    web3.write(_suite("test_{}.py", PYTEST))
    prool = _prool(folder / "prool", built, ours.root / "sdk/node_modules")
    ape = _ape(folder / "ape", built)
    ape_env = {**env, "APE_DATA_FOLDER": str(folder / "ape-data"), "HOME": str(folder)}
    plain = ("pytest", "-q", "-p", "no:gatewright.faces.pytest_plugin")
    return {
        "pytest": _command(ours, env, ("pytest", "-q", "tests"), _xdist),
        "web3": _command(web3, env, plain, _xdist),
        "ape": _command(ape, ape_env, (ape.root / "venv/bin/ape", "test", "-q"), _xdist),
        "vitest": _command(ours, {}, ("nox", "-s", "integration", "--", "--package=sdk"), "--jobs={}".format),
        "prool": _command(prool, env, (*tools.command("vitest"), "run", "--reporter=dot"), "--maxWorkers={}".format),
    }


def _prool(root: Path, built: dict[str, object], modules: Path) -> Repo:
    config = 'export default { test: { globalSetup: "./server.mjs" } };'
    repo = Repo.create(root).write({"Tally.json": built, "server.mjs": PROOL_SERVER, "vitest.config.mjs": config})
    (root / "node_modules").symlink_to(modules)
    return repo.write(_suite("{}.test.mjs", VITEST.replace("SETUP", PROOL_SETUP)))


def _ape(root: Path, built: dict[str, object]) -> Repo:
    contract = {"contractName": "Tally", "abi": built["abi"], "deploymentBytecode": {"bytecode": built["bytecode"]}}
    repo = Repo.create(root).write({"ape-config.yaml": APE_CONFIG, "contracts/Tally.json": contract})
    _succeed(repo, BIN / "uv", "venv", "-q", "--python", sys.executable, "venv")
    _succeed(repo, BIN / "uv", "pip", "install", "-q", "--compile-bytecode", "--python", "venv", *APE)
    return repo.write({"tests/conftest.py": APE_FIXTURES, **_suite("tests/test_{}.py", APE_TEST)})


def _suite(pattern: str, text: str, files: int = FILES) -> dict[str, str]:
    return {pattern.format(number): text for number in range(files)}


def _xdist(workers: int) -> str:
    return f"-n{workers if workers > 1 else 0}"


def _command(repo: Repo, env: dict[str, str], argv: tuple[object, ...], spread: Callable[[int], str]) -> Command:
    def run(size: int, workers: int) -> None:
        output = _succeed(repo, *argv, spread(workers), env={**env, "EACH": str(size // FILES), "NO_COLOR": "1"})
        assert f"{size} passed" in output, output

    return run


def _succeed(repo: Repo, program: object, *args: object, env: dict[str, str] | None = None) -> str:
    done = repo.call(str(program), *args, env=env)
    assert done.returncode == 0, done.stdout
    return done.stdout
