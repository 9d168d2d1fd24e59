"""The helper under the example's own vitest and tsc, in a repository whose manifests do not mention it."""

import json
import subprocess

import pytest
from gatewright.core.run import Run
from gatewright.core.toolchain import node
from gatewright.engines.chain import helper, pool
from support import BIN, CHECKOUT, is_gone

HEAD = """
import { useChain } from "gatewright";
import * as vitest from "vitest";
const { beforeAll, afterAll, afterEach, describe, expect, test, vi } = vitest;

const chain = useChain(vitest);
const address = (n: number) => `0x${String(n).padStart(40, "0")}`;
const pay = (n: number) => ["eth_sendTransaction", { from: chain.accounts[0], to: address(n), value: "0x1" }] as const;
const fund = (n: number) => chain.rpc(...pay(n));
async function fundByUrl(n: number) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "eth_sendTransactionSync", params: [pay(n)[1]] });
  await fetch(chain.url, { method: "POST", body, headers: { "content-type": "application/json" } });
}
async function funded() {
  const numbers = [101, 102, 103, 104, 105];
  const balances = await Promise.all(numbers.map((n) => chain.rpc("eth_getBalance", address(n), "latest")));
  return numbers.filter((_, index) => balances[index] !== "0x0");
}
function sees(...expected: number[]) {
  test.for([1, 2])(`sees ${expected} %s`, async () => {
    expect(await funded()).toEqual(expected);
    expect(await chain.blockNumber()).toBe(BigInt(expected.length));
    void fund(105).then(() => fund(105));
  });
}
"""
NESTED = """
beforeAll(() => fundByUrl(101));
afterEach(() => chain.automine(false));
sees(101);
describe("provider", () => {
  beforeAll(async () => void (await fund(102)));
  afterAll(async () => expect(await funded()).toEqual([101, 102]));
  sees(101, 102);
  describe("deeper", () => {
    beforeAll(async () => void (await fund(103)));
    sees(101, 102, 103);
  });
});
describe("url", () => {
  beforeAll(() => chain.scope().then(() => fundByUrl(104)));
  sees(101, 104);
});
describe("no hooks", () => sees(101));
"""
CONTROLS = """
test.extend({ own: 1 })("controls, with the timers faked", async ({ own }) => {
  vi.useFakeTimers();
  const start = await chain.timestamp();
  await chain.warp(100);
  expect(await chain.timestamp()).toBe(start + 100n);
  await chain.fund(address(101), 10n ** 18n);
  const from = await chain.impersonate(address(101));
  const sent = await chain.rpc("eth_sendTransaction", { from, to: address(102), value: "0x1" });
  expect(await chain.rpc("eth_getTransactionReceipt", sent)).toMatchObject({ status: "0x1" });
  await chain.isolated(async () => {
    await chain.setStorage(from, own, "0xff");
    expect(BigInt(await chain.rpc<string>("eth_getStorageAt", from, "0x1", "latest"))).toBe(255n);
  });
  expect(BigInt(await chain.rpc<string>("eth_getStorageAt", from, "0x1", "latest"))).toBe(0n);
  await chain.setCode(from, "0x63deadbeef60e01b5f5260045ffd");
  await expect(chain.rpc("eth_call", { to: from }, "latest")).rejects.toMatchObject({ code: 3, data: "0xdeadbeef" });
  expect(await chain.privateKey(chain.accounts[0])).toMatch(/^0xac0974/);
  expect(chain.deployment).toEqual({});
  expect(() => chain.deployment.vault).toThrow("no `vault`");
});

describe("a setting that anvil cannot read back", () => {
  beforeAll(async () => void (await chain.rpc("anvil_setBlockTimestampInterval", 500)));
  test.for([1, 2])("holds for each test %s", async () => {
    const start = await chain.timestamp();
    await chain.mine();
    expect(await chain.timestamp()).toBe(start + 500n);
  });
});
"""


@pytest.fixture(scope="module")
def tools():
    with Run(CHECKOUT) as run:
        return node.environment(run, run.workspace.named("sdk-ts", "this test"))


@pytest.fixture
def sdk(repo, tools):
    repo.write({"sdk/package.json": {"name": "sdk"}})
    modules = repo.root / "sdk/node_modules"
    modules.mkdir()
    for name in ("vitest", "@types"):
        (modules / name).symlink_to((tools.folder / "node_modules" / name).resolve())
    helper.link(repo.root)
    return repo


@pytest.fixture
def vitest(sdk, tools):
    def call(files, *args, **env):
        """The exit code, the output, and each test's first failure, or else its status."""
        sdk.write({f"sdk/{name}": HEAD + body for name, body in files.items()})
        reports = ("--reporter=dot", "--reporter=json", "--outputFile.json=report.json")
        settings = {"GATEWRIGHT_PYTHON": str(BIN / "python"), "NO_COLOR": "1", **env}
        done = sdk.call(*tools.command("vitest"), "run", "--root=sdk", *reports, *args, env=settings)
        tests = [
            each for file in json.loads(sdk.read("sdk/report.json"))["testResults"] for each in file["assertionResults"]
        ]
        return done.returncode, done.stdout, [(each["failureMessages"] or [each["status"]])[0] for each in tests]

    return call


def test_hooks_stack_in_any_order_and_files_share_nodes_one_at_a_time(sdk, vitest):
    files = {**{f"{name}.test.ts": NESTED for name in "abc"}, "controls.test.ts": CONTROLS}
    with sdk.run() as run, pool.serve(run) as served:
        code, _, tests = vitest(files, "--sequence.shuffle", "--sequence.seed=3", "--maxWorkers=2", **served.env)
        assert 1 <= len(served._nodes) <= 2
    assert (code, tests, served.faults()) == (0, ["passed"] * 33, [])


def test_bare_vitest_starts_its_own_pool_reports_a_dead_node_and_leaves_nothing(sdk, vitest):
    body = """
        import { execFileSync } from "node:child_process";
        import { writeFileSync } from "node:fs";
        test("swallows the death", async () => {
          const family = `__import__("psutil").Process(${process.pid}).children(True)`;
          const find = `print(*(each.pid for each in ${family} if each.name() == "anvil"))`;
          const anvil = () => Number(execFileSync(process.env.GATEWRIGHT_PYTHON!, ["-c", find]));
          process.kill(anvil(), "SIGKILL");
          await expect(chain.mine()).rejects.toThrow("killed by SIGKILL");
          afterwards = anvil;
        });
        let afterwards: () => number;
        test("has a new node", async () => {
          expect(await chain.blockNumber()).toBe(0n);
          writeFileSync(new URL("pid", import.meta.url), String(afterwards()));
        });
    """
    code, output, tests = vitest({"a.test.ts": body})
    assert (code, tests) == (1, ["passed", "passed"])
    assert "Could not run.\nanvil was killed by SIGKILL" in output
    assert is_gone(int(sdk.read("sdk/pid")))


def test_what_would_break_isolation_is_refused_with_the_remedy(sdk, vitest):
    body = """
        sees();
        describe("unseen", () => { beforeAll(() => fundByUrl(101)); test("t", () => {}); });
        test.concurrent("concurrent", () => {});
        describe("later", () => sees());
    """
    _, _, tests = vitest({"a.test.ts": body})
    assert "await chain.scope()" in tests[2] and "cannot be `concurrent`" in tests[3]
    assert tests[:2] + tests[4:] == ["passed"] * 4


def test_the_unit_tier_has_no_chain(vitest):
    code, output, _ = vitest({"a.test.ts": "sees();"}, GATEWRIGHT_TIER="unit")
    assert code == 1 and "the unit tier has none. Name it *.integration.test.ts" in output


@pytest.mark.parametrize("module", ["nodenext", "preserve"])
def test_its_types_reach_both_kinds_of_package(sdk, tools, module):
    wrong = "// @ts-expect-error\nchain.warp('soon');\n// @ts-expect-error\nuseChain<'a'>(vitest).deployment.b;\n"
    common = 'import { useChain } from "gatewright";\n// @ts-expect-error\nuseChain(1);'
    options = {
        "module": module,
        "target": "es2022",
        "strict": True,
        "noEmit": True,
        "skipLibCheck": True,
        "types": ["node"],
    }
    sdk.write(
        {
            "sdk/a.mts": HEAD + NESTED + CONTROLS + wrong,
            "sdk/b.cts": common,
            "sdk/tsconfig.json": {"compilerOptions": options},
        }
    )
    assert sdk.call(*tools.command("tsc"), "-p", "sdk").returncode == 0


def test_its_javascript_passes_the_type_checker(tools):
    source = CHECKOUT / "tools/gatewright/src/gatewright/faces/vitest"
    subprocess.run(
        [*tools.command("tsc"), "-p", source, "--typeRoots", tools.folder / "node_modules/@types"], check=True
    )


def test_the_link_leaves_git_clean_and_mends_itself(repo):
    repo.write({".gitignore": ""}).commit()
    helper.link(repo.root, repo.root / "gone")
    helper.link(repo.root)
    assert json.loads(repo.read("node_modules/gatewright/package.json"))["private"]
    assert repo.git("status", "--porcelain") == ""
