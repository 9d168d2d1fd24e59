import json
import shutil

import pytest
from gatewright.engines.forge import Forge
from gatewright.gates.contracts import bindings, links, sizes
from support import FOUNDRY_TOML, PRAGMA, Repo

BOX, STORAGE = "core/src/Box.sol", "storage src/Box.sol:Box"
UPGRADEABLE = 'contracts.upgradeable = ["Box"]'
SOURCES = {
    "core/foundry.toml": FOUNDRY_TOML,
    BOX: f"{PRAGMA}interface IBox {{}}\ncontract Box {{ uint public a; uint b; }}",
    "core/src/Linked.sol": f"""{PRAGMA}library Lib {{ function f() external {{}} }}
        contract Linked {{ function g() external {{ Lib.f(); }} }}""",
    "core/src/mocks/Mock.sol": f"{PRAGMA}contract Mock {{}}",
    "core/test/Helper.sol": f"{PRAGMA}contract Helper {{}}",
    "ts/package.json": {"gatewright-bindings": {"abi/Box.ts": "core:Box"}},
    "py/pyproject.toml": '[tool.gatewright-bindings]\n"abi/Box.json" = "src/Box.sol:Box"\n',
}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("contracts") / "repo").write(SOURCES).configure(UPGRADEABLE)
    assert repo.invoke("contracts.update").returncode == 0
    repo.commit().git("switch", "-qc", "feature")
    return repo


@pytest.fixture
def project(recorded, tmp_path):
    return Repo(shutil.copytree(recorded.root, tmp_path / "my répo", symlinks=True))


def failed(project, *flags):
    code = project.invoke("contracts.check", *flags).returncode
    found = {c["id"]: c["reason"] for c in project.receipt("contracts.check")["checks"] if c["outcome"] != "passed"}
    assert code == (1 if found else 0)
    return found


def test_sizes_are_forges_and_the_check_leaves_its_build_alone(project):
    artifact = project.root / "core/out/Box.sol/Box.json"
    built = artifact.stat().st_mtime_ns
    assert failed(project) == {}
    assert (project.git("status", "--porcelain"), artifact.stat().st_mtime_ns) == ("", built)
    with project.run() as run:
        forge = Forge(run, run.workspace.named("core", ""))
        assert "No files changed" in forge.call("build").stdout
        theirs = json.loads(forge.call("build", "--sizes", "--json").stdout)
    receipt = project.receipt("contracts.check")
    ours = {row["id"].rpartition(":")[2]: row["after"] for row in receipt["details"]["sizes"]}
    assert ours == {
        name: {"runtime": theirs[name]["runtime_size"], "initcode": theirs[name]["init_size"]}
        for name in ("Box", "Lib", "Linked")
    }
    assert receipt["not_run"] == [{"id": "core/src/mocks/Mock.sol", "reason": "test, script or mock"}]


@pytest.mark.parametrize(("size", "outcome"), [((100, 200), "passed"), ((101, 200), "failed"), ((100, 201), "failed")])
def test_exactly_the_limit_passes(size, outcome):
    assert sizes.judge("", "C", sizes.Size(*size), sizes.Size(100, 200), None).outcome == outcome


def test_code_past_the_eip_limits_fails_unless_its_limit_is_raised(project):
    blob = 'hex"' + "ab" * 25_000 + '"'
    runtime = f"contract Fat {{ function f() external pure returns (bytes memory) {{ return {blob}; }} }}"
    initcode = f"contract Heavy {{ bytes a = {blob}; bytes b = {blob.replace('ab', 'cd')}; }}"
    found = failed(project.configure(UPGRADEABLE).write({"core/src/Big.sol": PRAGMA + runtime + initcode}))
    assert found.keys() == {"size src/Big.sol:Fat", "size src/Big.sol:Heavy"}
    assert "over the limit of 24,576" in found["size src/Big.sol:Fat"]
    assert "over the limit of 49,152" in found["size src/Big.sol:Heavy"]
    raised = "contracts.max-initcode-size = 60_000\ncontracts.limits.Fat.max-runtime-size = 30_000"
    assert failed(project.configure(f"{UPGRADEABLE}\n{raised}")) == {}


def test_a_deleted_contract_is_not_judged_by_its_old_artifact(project):
    (project.root / "core/src/Linked.sol").unlink()
    assert failed(project) == {}
    assert not [id for id in project.outcomes("contracts.check") if "Linked" in id]


def test_a_new_function_makes_the_bindings_stale_and_shows_in_the_size(project):
    project.edit(BOX, "uint b;", "uint public b; uint c;")
    assert failed(project).keys() == {"binding ts/abi/Box.ts", "binding py/abi/Box.json"}
    assert failed(project, "--package", "ts").keys() == project.outcomes("contracts.check").keys()
    assert project.invoke("contracts.update").returncode == 0
    assert failed(project) == {}
    assert [entry["name"] for entry in json.loads(project.read("py/abi/Box.json"))] == ["a", "b"]
    assert "export const boxAbi = [" in project.read("ts/abi/Box.ts")
    [row] = [row for row in project.receipt("contracts.check")["details"]["sizes"] if row["id"].endswith(":Box")]
    assert row["after"]["runtime"] > row["before"]["runtime"]


def test_a_binding_may_have_other_line_ends_but_must_be_there(project):
    project.write({"ts/abi/Box.ts": ("\ufeff" + project.read("ts/abi/Box.ts")).replace("\n", "\r\n").encode()})
    (project.root / "py/abi/Box.json").unlink()
    assert failed(project).keys() == {"binding py/abi/Box.json"}


def test_an_update_does_not_replace_a_file_that_somebody_wrote(project):
    project.write({"ts/abi/Box.ts": "export const mine = 1;\n"})
    assert project.invoke("contracts.update").returncode == 1
    assert project.read("ts/abi/Box.ts") == "export const mine = 1;\n"


@pytest.mark.parametrize(("name", "constant"), [("Vault", "vaultAbi"), ("ERC20", "erc20Abi"), ("IVault", "iVaultAbi")])
def test_the_constant_is_named_for_its_contract(name, constant):
    assert bindings.constant(name) == constant


def test_a_link_goes_with_the_package_that_holds_it(project):
    with project.run() as run:
        assert [source.name for source in links.sources(run, run.workspace.named("ts", ""))] == ["core"]
    project.git("rm", "-rq", "ts")
    assert failed(project) == {}
    project.git("rm", "-rq", "core")
    project.invoke("verify", "--only", "contracts.check")
    assert "has no contract" in project.receipt("contracts.check")["reason"]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ({"abi/Box.ts": "gone:Box"}, "If it was removed, delete that line"),
        ({"abi/Box.ts": "Boxx"}, "Did you mean `Box`"),
        ({"../Box.ts": "Box"}, "outside its package"),
        ({"Box.rs": "Box"}, "unknown format"),
        (["Box"], "Map each file"),
    ],
)
def test_a_wrong_link_names_its_line(project, table, said):
    result = project.write({"ts/package.json": {"gatewright-bindings": table}}).invoke("contracts.check")
    assert (result.returncode, "ts/package.json" in result.stdout, said in result.stdout) == (2, True, True)


def test_a_break_cannot_be_updated_away_without_a_reason(project):
    project.edit(BOX, "uint public a; uint b;", "uint b; uint public a;")
    assert "`a` moved from slot 0 to slot 1" in failed(project)[STORAGE]
    (project.root / "core/baselines/storage.json").unlink()
    assert project.invoke("contracts.update").returncode == 1
    assert project.invoke("contracts.update", "--accept-break", "never deployed").returncode == 0
    result = project.commit().invoke("contracts.check")
    assert (result.returncode, "accepted: never deployed" in result.stdout) == (0, True)

    stored = json.loads(project.read("core/baselines/storage.json"))
    del stored["contracts"]["src/Box.sol:Box"]["accepted_breaks"]
    assert "does not fit the merge base" in failed(project.write({"core/baselines/storage.json": stored}))[STORAGE]


def test_what_only_this_branch_recorded_may_change_again(project):
    assert project.edit(BOX, "uint b;", "uint b; uint c;").invoke("contracts.update").returncode == 0
    assert "does not fit the baseline" in failed(project.commit().edit(BOX, "uint c;", "bool c;"))[STORAGE]
    assert project.invoke("contracts.update").returncode == 0


def test_a_moved_file_and_a_successor_keep_the_old_layout(project):
    project.git("rm", "-rq", "py", BOX)
    project.write({"core/src/v1/Box.sol": f"{PRAGMA}contract Box {{ uint public a; }} contract Next {{ bool a; }}"})
    found = failed(project.configure(f'{UPGRADEABLE}\ncontracts.upgrades-from.Next = "Box"'))
    assert "`b` was removed" in found["storage src/v1/Box.sol:Box"]
    assert "`a` changed its type" in found["storage src/v1/Box.sol:Next"]


def test_marks_and_recorded_layouts_must_agree(project):
    found = failed(project.configure('contracts.upgradeable = ["Linked"]'))
    assert "not marked `upgradeable`" in found[STORAGE]
    assert "no recorded storage layout" in found["storage src/Linked.sol:Linked"]


def test_protection_does_not_end_without_a_reason(project):
    (project.root / "core/baselines/storage.json").unlink()
    assert "not marked `upgradeable`" in failed(project.configure(""))[STORAGE]
    assert project.invoke("contracts.update").returncode == 1
    assert project.invoke("contracts.update", "--accept-break", "the proxy is gone").returncode == 0
    result = project.invoke("contracts.check")
    assert (result.returncode, "accepted: the proxy is gone" in result.stdout) == (0, True)


def test_a_successor_takes_over_from_a_contract_that_is_gone(project):
    project.git("rm", "-rq", "py", "ts")
    project.edit(BOX, "contract Box", "contract Next").configure('contracts.upgrades-from.Next = "Box"')
    assert project.invoke("contracts.update").returncode == 0
    assert failed(project) == {}


def test_without_history_only_ci_refuses(project):
    project.git("branch", "-qD", "main")
    assert "no history to compare with" in project.invoke("contracts.check").stdout
    assert project.invoke("contracts.check", env={"CI": "true"}).returncode == 3


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [('"schema": 1', '"schema": 9', "schema 9"), ('"type": "uint256"', '"type": "word"', "`word` is not described")],
)
def test_a_baseline_that_cannot_be_trusted_is_refused(project, old, new, said):
    result = project.edit("core/baselines/storage.json", old, new).invoke("contracts.update")
    assert (result.returncode, said in result.stdout) == (2, True)
    assert new in project.read("core/baselines/storage.json")
