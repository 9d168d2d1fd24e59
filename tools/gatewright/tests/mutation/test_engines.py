"""What is and is not a catch, on real runners. Each project has traps for its language's fast engine."""

import os
import signal
import tempfile
from contextlib import closing

import pytest
from fork.fake_endpoint import FakeEndpoint
from gatewright.core.options import Shard
from gatewright.engines.mutation import warm
from gatewright.engines.mutation.plain import Plain
from gatewright.engines.mutation.sandbox import Sandbox
from gatewright.engines.tier_rules import as_tier
from gatewright.gates import built, jobs
from gatewright.gates.mutation import inventory
from mutation.helpers import GAP, by_change, entries, failures, lend_vitest, perform, python_project, revise
from support import FOUNDRY_TOML, PRAGMA, is_gone, wait_until


def results(verdict):
    engines = by_change(verdict, "engine")
    return {change: f"{fate} {engines[change]}" for change, fate in by_change(verdict).items()}


def test_python_mutants_act_at_import_time_and_an_order_dependent_test_is_no_witness(repo):
    source = """\
        def scaled(amount):
            return amount + amount

        TABLE = [scaled(1)]

        def unused(amount):
            return not amount
    """
    tests = """\
        import fees
        seen = []

        def test_table():
            seen.append(True)
            assert fees.TABLE == [2]

        def test_needs_the_one_before():
            assert seen
    """
    python_project(repo, source, tests)
    assert results(perform(repo, "update")) == {GAP: "caught fast", "not amount -> amount": "survived fast"}
    claim = {"status": "caught", "tier": "unit", "by": "tests/test_fees.py::test_needs_the_one_before"}
    revise(repo, "not amount -> amount", **claim)
    assert results(perform(repo, "run"))["not amount -> amount"] == "survived fast"


def test_a_hang_is_bounded_and_labelled_and_a_crash_is_a_catch(repo):
    source = "def count(n):\n    while n:\n        n -= 1\n    return n\n\nLOADED = [].pop() if not True else None\n"
    python_project(repo, source, "def test_it(count):\n    assert count(1) == 0\n")
    fixture = "import fees, pytest\n\n@pytest.fixture\ndef count():\n    return fees.count\n"
    repo.write({"tests/conftest.py": fixture}).configure("[tool.gatewright.mutation]\ntimeout = 0.5")
    found = by_change(perform(repo, "update"))
    assert (found["n -= 1 -> n += 1"], found["not True -> True"]) == ("timeout", "caught")
    assert entries(repo)["n -= 1 -> n += 1"]["status"] == "timeout"


def test_a_copy_has_what_tests_need_and_no_link_to_the_real_sources(repo, monkeypatch):
    names = ["out/built", "data/huge", ".env", "sdk/index.js", "node_modules/dep/index.js", "tmp/keep"]
    repo.write(dict.fromkeys(names, "")).configure('mutation.leave-out = ["/data/"]')
    (repo.root / "node_modules/sdk").symlink_to(repo.root / "sdk")
    monkeypatch.setattr(tempfile, "tempdir", str(repo.root / "tmp"))
    with repo.run() as run:
        copy = Sandbox(run).root
        assert [name for name in names if not (copy / name).exists()] == ["data/huge"]
        assert (copy / "node_modules/sdk").resolve() == copy / "sdk"
        assert (copy / "node_modules/dep").is_symlink() and (copy / ".env").is_symlink()
    assert not copy.exists()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_leaves_the_tree_as_it_was_and_no_process(repo, tmp_path, number):
    flag = tmp_path / "pid"
    tests = f"""\
        import os, pathlib, time, fees

        def test_it():
            if not fees.ok(1):
                pathlib.Path({str(flag)!r}).write_text(str(os.getpid()))
                time.sleep(600)
    """
    python_project(repo, "def ok(a):\n    return a >= 1\n", tests).commit()
    with repo.start("invoke", "mutation.run", env={"TMPDIR": str(tmp_path)}) as child:
        pid = int(wait_until(lambda: flag.exists() and flag.read_text()))
        os.kill(child.pid, number)
        assert "Traceback" not in child.communicate()[0]
    wait_until(lambda: is_gone(pid))
    assert repo.git("status", "--porcelain") == ""
    assert repo.receipt("mutation.run")["outcome"] == "interrupted"


VAULT = f"""{PRAGMA}
contract Vault {{
    uint256 public constant LIMIT = 100;
    address immutable owner = msg.sender;
    error TooMuch();

    modifier onlyOwner() {{ if (msg.sender != owner) revert(); _; }}

    function take(uint256 amount) external view onlyOwner returns (uint256) {{
        if (amount > LIMIT) revert TooMuch();
        uint256 half = amount / LIMIT;
        return half;
    }}
    function metered(uint256 a) external pure returns (bool) {{ return a >= 1; }}
    function fuzzed(uint256 a) external pure returns (uint256) {{ return a | a; }}
    function only(uint256 a) external pure returns (uint256) {{ return a ^ a; }}
    function broken(uint256 a) external pure returns (uint256) {{ return mulUp(a); }}
    function mulUp(uint256 a) private pure returns (uint256) {{ return a; }}
}}
"""
VAULT_TESTS = f"""{PRAGMA}
import {{Vault}} from "../src/Vault.sol";
contract Stranger {{ function take(Vault vault) external view {{ vault.take(0); }} }}
contract VaultTest {{
    Vault vault = new Vault();

    function test_limit() public view {{
        require(vault.take(100) == 1 && vault.take(99) == 0);
        try vault.take(101) {{ revert(); }}
        catch (bytes memory why) {{ require(bytes4(why) == Vault.TooMuch.selector); }}
    }}
    function test_owner() public {{ try new Stranger().take(vault) {{ revert(); }} catch {{}} }}
    function test_gas() public view {{ require(vault.metered{{gas: 5000}}(1)); }}
    function testFuzz_only(uint256 a) public view {{ require(vault.only(a) == 0); }}
}}
"""


def test_solidity_switches_cover_constants_and_modifiers_and_leave_the_rest_to_the_plain_engine(repo):
    repo.write({"foundry.toml": FOUNDRY_TOML, "src/Vault.sol": VAULT, "test/Vault.t.sol": VAULT_TESTS})
    assert results(perform(repo, "update")) == {
        "100 -> 101": "caught fast",
        "msg.sender != owner -> false": "caught fast",
        "msg.sender != owner -> msg.sender == owner": "caught fast",
        "onlyOwner -> (removed)": "caught fast",
        "amount > LIMIT -> false": "caught fast",
        "amount > LIMIT -> amount >= LIMIT": "caught fast",
        "revert TooMuch(); -> revert();": "caught fast",
        "amount / LIMIT -> ((amount) + LIMIT - 1) / LIMIT": "caught fast",
        "a >= 1 -> a > 1": "caught plain",  # its test depends on gas
        "a | a -> a & a": "survived plain",
        "a ^ a -> a & a": "caught plain",  # its test is fuzzed
        "mulUp(a) -> mulDown(a)": "invalid plain",
    }
    assert not (repo.root / "out").exists()


def test_typescript_state_that_a_mutant_leaves_behind_catches_no_other(repo):
    source = """\
        const LIMIT = 100;
        export const allowed = (a: number) => a <= LIMIT;
        export const leaks = (a: number) => a > 0;
        export const loose = (a: number) => a + a;
        export const named = (a: number) => { const b = a; const c = b; return c; };
    """
    tests = """\
        import { describe, expect, test } from "vitest";
        import { allowed, leaks } from "../src/fees";
        describe("fees", () => test("limit", () => expect([allowed(100), allowed(101)]).toEqual([true, false])));
        test("leak", () => {
          globalThis.spoiled ||= leaks(0);
          expect(globalThis.spoiled).toBe(false);
        });
    """
    repo.write({"vitest.config.js": "export default {};"})  # so that vitest's root is above the package
    lend_vitest(repo, "sdk").write({"sdk/src/fees.ts": source, "sdk/test/a.test.ts": tests})
    assert results(perform(repo, "update")) == {
        "LIMIT = 100 -> LIMIT = 101": "caught fast",
        "a <= LIMIT -> a < LIMIT": "caught fast",
        "a > 0 -> a >= 0": "caught plain",
        "a + a -> a - a": "survived fast",
    }
    assert entries(repo, "sdk/")["a <= LIMIT -> a < LIMIT"]["by"] == "test/a.test.ts > fees > limit"

    # Only Vite can tell that this does not compile.
    defect = 'defects.D = { file = "sdk/src/fees.ts", scope = "named", find = "const c", replace = "const b" '
    refusal = failures(perform(repo.configure(f"mutation.{defect}}}"), "check"))[0]
    repo.configure(f"mutation.{defect}, {refusal.split('`')[-2]} }}")
    alone = next(shard for shard in (Shard(number, 999) for number in range(1, 1000)) if shard.holds("D"))
    assert by_change(perform(repo, "run", shard=alone)) == {"const c -> const b": "invalid"}


def test_a_typescript_survivor_is_confirmed_by_every_file_that_could_notice_it(repo):
    source = """\
        "use client";
        export const remembered = (a: number) => a + a;
        export function late(a: number) { if (a) return; Promise.reject(new Error()); }
        export const quoted = () => 7;
        export function unreached(a: number) { "use strict"; return !a; }
    """
    head = 'import { expect, test } from "vitest";\nimport * as fees from "../src/fees";\n'
    reads = """\
        import { expect, test } from "vitest";
        import { read } from "./read";
        test("text", () => expect(read()).toMatch(/7\\)?;/));
    """
    files = {
        "src/fees.ts": source,
        # In a worker that is used again, the unmutated run's value hides the mutant's.
        "test/a.test.ts": head + 'test("a", () => expect((globalThis.memo ??= fees.remembered(1))).toBe(2));',
        "test/b.test.ts": head + 'test("b", async () => { fees.late(1); await new Promise((r) => setTimeout(r)); });',
        "test/c.test.ts": reads,
        "test/read.ts": 'import fs from "node:fs";\nexport const read = () => fs.readFileSync("src/fees.ts", "utf8");',
        "test/d.test.ts": head + 'test("d", () => void fees.quoted());',
    }
    lend_vitest(repo, "sdk").write({f"sdk/{name}": text for name, text in files.items()})
    with repo.run(jobs=1) as run:
        package = run.workspace.named("sdk", "")
        [job], mutants = jobs.plan(as_tier(run, "unit"), "unit"), inventory.of(run, package).mutants
        sandbox = Sandbox(run)
        baseline = Plain(run, built.for_job).baseline(sandbox, job)
        with closing(warm.Engine(run, sandbox, job, baseline, mutants)) as engine:
            survives = {mutant.scope: engine.survives(mutant) for mutant in mutants}
        reach = run.once(("reach", job), None)
    assert survives == {"remembered": False, "late": False, "quoted": False, "unreached": True}
    tried = {mutant.scope: "".join(file[5] for file in reach.files_for(mutant)) for mutant in mutants}
    assert tried == {"remembered": "ac", "late": "bc", "quoted": "cd", "unreached": "ac"}


def test_a_python_survivor_is_confirmed_with_nothing_loaded_and_to_the_end_of_its_process(repo):
    source = """\
        import atexit, os

        def load(wanted):
            if wanted:
                import wave

        def leave(code):
            atexit.register(lambda: code > 0 and os._exit(1))
    """
    tests = """\
        import sys, fees

        def test_it():
            fees.load(True)
            fees.leave(0)
            assert "wave" in sys.modules
    """
    found = results(perform(python_project(repo, source, tests), "update"))
    assert (found["wanted -> False"], found["code > 0 -> code >= 0"]) == ("caught plain", "caught plain")


def test_another_packages_tests_count_when_it_is_named(repo):
    repo.write({"lib/pyproject.toml": "", "lib/src/fees.py": "FEE = 5\n"})
    repo.write({"tests/test_it.py": "import fees\n\ndef test_it():\n    assert fees.FEE == 5\n"})
    assert by_change(perform(repo, "update")) == {"FEE = 5 -> FEE = 6": "survived"}
    perform(repo.configure('mutation.tested-by.lib = ["root"]'), "update")
    [entry] = entries(repo, "lib/").values()
    assert (entry["status"], entry["package"], entry["by"]) == ("caught", "root", "tests/test_it.py::test_it")
    assert perform(repo.commit(), "check").outcome == "passed"
    assert perform(repo.edit("tests/test_it.py", "== 5", "> 0"), "run", changed=True).outcome == "failed"
    assert "Did you mean `root`?" in perform(repo.configure('mutation.tested-by.lib = ["roo"]'), "check").reason


FORK = """
    [tool.gatewright.fork.base]
    chain-id = 8453
    block = 900
    url-env = ["BASE_RPC_URL"]
    required = false
"""
FORK_TEST = """\
    import json, os, pathlib, urllib.request, fees

    def read(slot):
        params = ["0x" + "11" * 20, hex(slot), "0x384"]
        call = {"jsonrpc": "2.0", "id": 1, "method": "eth_getStorageAt", "params": params}
        request = urllib.request.Request(os.environ["BASE_RPC_URL"], json.dumps(call).encode())
        return json.load(urllib.request.urlopen(request))["result"]

    def test_it():
        BODY
"""


@pytest.fixture
def forked(repo, monkeypatch):
    def project(body):
        repo.configure("[tool.gatewright.mutation]\n" + FORK.replace("    ", ""))
        test = FORK_TEST.replace("BODY", body)
        return repo.write({"src/fees.py": "SLOT = 5\n", "tests/fork/test_it.py": test})

    with FakeEndpoint() as endpoint:
        monkeypatch.setenv("BASE_RPC_URL", endpoint.url)
        yield project


def test_a_catch_by_a_chain_tier_is_labelled_and_kept_while_the_fork_is_unavailable(forked, monkeypatch):
    repo = forked("assert fees.SLOT == 5")
    perform(repo, "update")
    [entry] = entries(repo).values()
    assert (entry["status"], entry["tier"]) == ("chain", "fork")
    monkeypatch.delenv("BASE_RPC_URL")
    (repo.root / ".gatewright/fork").rename(repo.root / ".gatewright/gone")
    assert perform(repo, "run").outcome == "skipped"
    perform(repo, "update")
    assert list(entries(repo).values()) == [entry]


def test_a_catch_on_a_fork_must_happen_twice(forked, tmp_path):
    once = f"pathlib.Path({str(tmp_path / 'failed')!r})"
    repo = forked(f"assert fees.SLOT == 5 or {once}.exists() or {once}.touch()")
    assert by_change(perform(repo, "run")) == {"SLOT = 5 -> SLOT = 6": "survived"}
    assert (tmp_path / "failed").exists()


def test_an_endpoints_failure_is_no_catch(forked):
    repo = forked("assert read(fees.SLOT)")
    assert by_change(perform(repo.edit("src/fees.py", "5", "4"), "run")) == {"SLOT = 4 -> SLOT = 5": "survived"}
    repo.edit("src/fees.py", "4", "5")
    verdict = perform(repo, "update", offline=True)  # only the mutant reads a slot that is not in the cache
    assert (verdict.exit_code, by_change(verdict)) == (3, {"SLOT = 5 -> SLOT = 6": "error"})
    assert not (repo.root / "baselines").exists()
