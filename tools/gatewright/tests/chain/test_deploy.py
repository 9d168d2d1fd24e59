import json
import sys

import pytest
from gatewright.core.errors import CouldNotRun, GateFailed, UsageError
from gatewright.engines.chain import hook, pool
from support import FOUNDRY_TOML, PRAGMA, VM

FIRST = "0x5FbDB2315678afecb367f032d93F642f64180aa3"
SCRIPT = (
    PRAGMA
    + f"""
import {{Box}} from "../src/Box.sol";
interface Vm {{
    function startBroadcast() external;
    function readFile(string calldata) external returns (string memory);
}}
contract Deploy {{
    function run() external returns (Box box) {{
        {VM}.startBroadcast();
        box = new Box();
    }}
}}
"""
)
# Funds an address with the number in amount.txt, and counts its own runs.
COMMAND = f"""
import json, os, pathlib, subprocess, sys
with open("runs.log", "a") as log:
    log.write("ran\\n")
amount = pathlib.Path("config/amount.txt").read_text()
assert sys.argv[1] == os.environ["ETH_RPC_URL"]
subprocess.run(["cast", "rpc", "anvil_setBalance", "{FIRST}", hex(int(amount))], check=True)
pathlib.Path(os.environ["GATEWRIGHT_DEPLOYMENT_FILE"]).write_text("\\ufeff" + json.dumps({{"box": "{FIRST.lower()}"}}))
"""


@pytest.fixture
def scripted(repo):
    return repo.configure('chain.deploy.script = "my contracts/script/Deploy.s.sol"').write(
        {
            "my contracts/foundry.toml": FOUNDRY_TOML,
            "my contracts/script/Deploy.s.sol": SCRIPT,
            "my contracts/src/Box.sol": PRAGMA + 'import "dep/N.sol"; contract Box { uint public n = N; }',
            "my contracts/lib/dep/N.sol": PRAGMA + "uint constant N = 1;",
            "my contracts/test/Box.t.sol": PRAGMA,
        }
    )


def commanded(repo, inputs):
    command = [sys.executable, "deploy.py", "{rpc_url}"]
    repo.configure(f"chain.deploy = {{ command = {json.dumps(command)}, inputs = {json.dumps(inputs)} }}")
    return repo.write({"deploy.py": COMMAND, "config/amount.txt": "5", ".gitignore": "config/\n"})


def deployed(repo, *question, workers=1):
    """What each worker's chain answers."""
    with repo.run() as run, pool.serve(run) as served:
        leases = [run.cleanup.enter_context(served.lease()) for _ in range(workers)]
        assert all(lease.deployment in ({"box": FIRST}, {"Box": FIRST}) for lease in leases)
        [answer] = {int(lease.call(question[0], FIRST, *question[1:], "latest"), 16) for lease in leases}
        return answer


def input_hash(repo):
    with repo.run() as run:
        return hook.input_hash(run, run.config.chain.deploy)


def runs(repo):
    return repo.read("runs.log").count("ran")


def test_a_script_runs_again_only_after_a_change_and_leaves_the_project_alone(scripted, caplog):
    caplog.set_level("INFO", "gatewright")
    scripted.commit()
    assert [deployed(scripted, "eth_getStorageAt", "0x0", workers=2) for _ in range(2)] == [1, 1]
    assert caplog.text.count("deploying") == 1
    assert scripted.git("status", "--porcelain", "--ignored") == "!! .gatewright/"

    scripted.edit("my contracts/lib/dep/N.sol", "N = 1", "N = 2")
    # Without named return values, the addresses go by their contracts' names.
    scripted.edit("my contracts/script/Deploy.s.sol", "returns (Box box)", "").edit(
        "my contracts/script/Deploy.s.sol", "box = ", ""
    )
    assert deployed(scripted, "eth_getStorageAt", "0x0") == 2


@pytest.mark.parametrize(
    ("file", "addition", "matters"),
    [
        ("my contracts/lib/dep/N.sol", " ", True),
        ("my contracts/src/Box.sol", " ", True),
        ("my contracts/foundry.toml", "optimizer = true\n", True),
        ("pyproject.toml", '\nenv.CAP = "5"', True),
        ("pyproject.toml", '\nchain.deploy.args = ["--sig", "other()"]', True),
        ("my contracts/test/Box.t.sol", " ", False),
        ("pyproject.toml", "\nseed = 9", False),
    ],
)
def test_a_scripts_hash_follows_what_it_depends_on(scripted, file, addition, matters):
    before = input_hash(scripted)
    scripted.write({file: scripted.read(file) + addition})
    assert before and (input_hash(scripted) != before) == matters


def test_a_scripts_hash_is_the_same_in_another_clone(scripted, tmp_path):
    scripted.commit().git("clone", "-q", ".", str(tmp_path / "clone"))
    assert input_hash(type(scripted)(tmp_path / "clone")) == input_hash(scripted)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("foundry.toml", "solc", "ffi = true\nsolc"),
        ("foundry.toml", "solc", 'fs_permissions = [{ access = "read", path = "./config" }]\nsolc'),
        ("script/Deploy.s.sol", "box = ", f'{VM}.readFile("out/x"); box = '),
    ],
)
def test_a_script_that_can_read_other_files_is_kept_only_with_inputs(scripted, file, old, new):
    assert input_hash(scripted.edit(f"my contracts/{file}", old, new)) is None
    scripted.write({"pyproject.toml": scripted.read("pyproject.toml") + '\nchain.deploy.inputs = ["*.toml"]'})
    assert input_hash(scripted)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(f"{VM}.startBroadcast();", "", "sent no transaction"), ("box = new Box();", 'revert("no owner");', "no owner")],
)
def test_a_script_that_deploys_nothing_is_a_fault(scripted, old, new, message):
    scripted.edit("my contracts/script/Deploy.s.sol", old, new)
    with scripted.run() as run, pool.serve(run) as served, pytest.raises(GateFailed), served.lease():
        pass
    assert message in served.faults()[0]
    assert not list(scripted.root.glob(".gatewright/chain/deployments/*.json"))


def test_a_command_without_inputs_runs_once_in_every_run(repo):
    commanded(repo, [])
    assert [deployed(repo, "eth_getBalance", workers=3), deployed(repo, "eth_getBalance"), runs(repo)] == [5, 5, 2]


def test_a_command_with_inputs_follows_them_even_if_git_ignores_them(repo):
    commanded(repo, ["config/*.txt"])
    assert [deployed(repo, "eth_getBalance"), deployed(repo, "eth_getBalance"), runs(repo)] == [5, 5, 1]
    assert deployed(repo.write({"config/amount.txt": "6"}), "eth_getBalance") == 6
    assert deployed(repo.edit("deploy.py", "int(amount)", "int(amount) + 1"), "eth_getBalance") == 7


@pytest.mark.parametrize("damage", [lambda text: text[:100], lambda text: text[:-40] + "0123abcd" + text[-32:]])
def test_a_damaged_deployment_is_named_and_made_again(repo, caplog, damage):
    deployed(commanded(repo, ["config/"]), "eth_getBalance")
    [stored] = repo.root.glob(".gatewright/chain/deployments/*.json")
    stored.write_text(damage(stored.read_text()))
    assert (deployed(repo, "eth_getBalance"), runs(repo)) == (5, 2)
    assert f"{stored.name} is damaged" in caplog.text


def writing(repo, text):
    command = ["sh", "-c", 'cp named.json "$GATEWRIGHT_DEPLOYMENT_FILE"']
    return repo.configure(f"chain.deploy.command = {json.dumps(command)}").write({"named.json": text.encode()})


@pytest.mark.parametrize("address", [f" {FIRST.lower()}\r\n", FIRST.upper()])
def test_an_address_as_a_shell_leaves_it_is_the_same_address(repo, address):
    assert deployed(writing(repo, json.dumps({"box": address})), "eth_getBalance") == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "cannot be read"),
        ("[]", "Expected `object`, got `array`"),
        ('{"box": "\\n"}', "gives `box` the value"),
        ('{"box": {"address": null}}', 'gives `box` the value {"address": null}'),
    ],
)
def test_a_bad_deployment_file_names_the_fault_and_the_shape_that_is_wanted(repo, text, message):
    refused = pytest.raises(UsageError, match=f"GATEWRIGHT_DEPLOYMENT_FILE .*{message}.*object of strings")
    with refused, writing(repo, text).run() as run, pool.serve(run) as served, served.lease():
        pass


def test_a_folder_that_cannot_be_written_is_a_fault(repo):
    commanded(repo, ["config/"]).write({".gatewright/chain": "a file in the way"})
    with repo.run() as run, pool.serve(run) as served, pytest.raises(CouldNotRun), served.lease():
        pass
    assert "Check free space and permissions" in served.faults()[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('deploy.script = "script/Gone.s.sol"', "not a file in a Foundry project. In `deploy.script` of"),
        ('deploy = { command = ["true"], inputs = ["cofnig/"] }', "`cofnig/`.*matches no file"),
        ('deploy = { command = ["true"], script = "a.sol" }', "either `script`"),
        ('anvil-args = ["--port=1"]', "Take --port out"),
        ('deploy.command = ["true"]\ndeploy-on-forks = ["base"]', "`base`, which is no chain"),
    ],
)
def test_bad_settings_name_the_remedy(repo, table, message):
    repo.configure(f"[tool.gatewright.chain]\n{table}")
    with pytest.raises(UsageError, match=message), repo.run() as run, pool.serve(run) as served, served.lease():
        pass
