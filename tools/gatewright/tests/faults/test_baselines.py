"""Baselines meet a full disk, a second run, damage, and checkouts with little history."""

import errno
import shutil
import sys
from pathlib import Path

import pytest
from gatewright.core import git
from gatewright.core.errors import CouldNotRun
from gatewright.faces.tasks import namespace
from invoke import Context, Exit
from support import BIN, FOUNDRY_TOML, PRAGMA, Repo

STORE = f"{PRAGMA}contract Store {{ uint256 a; uint256 b; function put() external {{ a = 1; }} }}"
TEST = (
    f"{PRAGMA}import '../src/Store.sol';\ncontract StoreTest {{ function test_put() public {{ new Store().put(); }} }}"
)
LIMITED = """
import os, resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
os.execv(sys.argv[2], sys.argv[2:])
"""


@pytest.fixture(scope="module")
def _measured(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("faults") / "repo")
    repo.write({"foundry.toml": FOUNDRY_TOML, "src/Store.sol": STORE, "test/Store.t.sol": TEST})
    assert repo.invoke("gas.update").returncode == 0
    return repo.commit()


@pytest.fixture
def project(_measured, tmp_path):
    return Repo(shutil.copytree(_measured.root, tmp_path / "my répo", symlinks=True))


def baseline(repo):
    return {path.name: path.read_bytes() for path in (repo.root / ".gas-snapshot", *repo.root.glob("baselines/*"))}


def on_a_full_disk(repo, size, *args):
    """No file that the command or its children write can grow past `size` bytes."""
    quiet = {"PYTHONDONTWRITEBYTECODE": "1", "COVERAGE_PROCESS_START": ""}  # neither could write its own files
    return repo.call(sys.executable, "-B", "-c", LIMITED, size, BIN / "invoke", *args, env=quiet)


@pytest.mark.parametrize("size", [0, 100, 2000])
def test_a_full_disk_is_an_error_and_the_next_run_recovers(project, size):
    before = baseline(project)
    result = on_a_full_disk(project, size, "gas.update")
    assert result.returncode == 3
    assert "Traceback" not in result.stdout
    assert baseline(project) == before
    assert project.git("status", "--porcelain") == ""
    assert project.invoke("gas.check").returncode == 0


def test_a_baseline_too_large_for_the_disk_stays_as_it_was(project):
    rows = "".join(f"OtherTest:test_{number}{'x' * 200}() (gas: 1)\n" for number in range(2000))
    before = baseline(project.write({".gas-snapshot": f"{rows}StoreTest:test_put() (gas: 1)\n"}))
    result = on_a_full_disk(project, len(rows) - 1, "gas.update", "--", "--match-test", "test_put")
    assert result.returncode == 3
    assert ".gas-snapshot: File too large" in " ".join(result.stdout.split())
    assert baseline(project) == before
    assert not list(project.root.rglob("*.tmp"))


@pytest.mark.parametrize(
    ("fault", "code"),
    [(OSError(errno.ENOSPC, "No space left on device"), 3), (KeyboardInterrupt(), 130)],
    ids=["full", "stopped"],
)
@pytest.mark.parametrize("gate", ["gas", "contracts", "coverage", "mutation"])
def test_an_update_that_gets_half_of_a_file_written_changes_nothing(project, monkeypatch, gate, fault, code):
    write = Path.write_bytes

    def write_half(path, content):
        if path.parent != project.root / "baselines":
            return write(path, content)
        write(path, content[: len(content) // 2])
        raise fault

    # With another setting, the gas record changes together with the snapshot.
    project.write({"foundry.toml": f"{FOUNDRY_TOML}optimizer = true\n"})
    project.edit("test/Store.t.sol", "new Store().put();", "Store s = new Store(); s.put(); require(s.a() == 1);")
    project.edit("src/Store.sol", "uint256 a;", "uint256 public a;").edit("src/Store.sol", "= 1", "= b + 1").commit()
    monkeypatch.chdir(project.root)
    monkeypatch.setattr(sys, "argv", ["invoke"])
    monkeypatch.setattr(Path, "write_bytes", write_half)
    with pytest.raises(Exit) as ended:
        namespace()[f"{gate}.update"](Context())
    assert ended.value.code == code
    assert project.git("status", "--porcelain") == ""
    assert project.receipt(f"{gate}.update")["outcome"] != "passed"


def test_an_update_and_a_check_at_once_share_a_cold_checkout(project):
    before = baseline(project)
    project.git("clean", "-xdfq")
    with project.start("invoke", "gas.update") as update, project.start("invoke", "gas.check") as check:
        print(update.communicate()[0], check.communicate()[0])
    assert (update.returncode, check.returncode) == (0, 0)
    assert project.receipt("gas.check")["counts"]["passed"] == 1
    assert baseline(project) == before


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        (".gas-snapshot", lambda text: text[:-4]),
        (".gas-snapshot", lambda text: ""),
        ("baselines/gas.json", lambda text: text[: len(text) // 2]),
        ("baselines/gas.json", lambda text: f"<<<<<<< ours\n{text}=======\n{text}>>>>>>> theirs\n"),
    ],
    ids=["cut", "emptied", "record-cut", "record-in-conflict"],
)
def test_a_damaged_baseline_is_red_and_is_left_alone(project, file, damage):
    before = baseline(project.write({file: damage(project.read(file))}))
    result = project.invoke("gas.check")
    assert result.returncode in (1, 2)
    assert "Traceback" not in result.stdout
    assert baseline(project) == before


def test_a_worktree_is_judged_by_its_own_files(project, tmp_path):
    project.git("worktree", "add", "-q", "-b", "topic", tmp_path / "a wörktree")
    tree = Repo(tmp_path / "a wörktree").edit("src/Store.sol", "a = 1;", "a = 1; b = 1;").commit()
    assert tree.invoke("gas.check", "--changed").returncode == 1
    receipt = tree.receipt("gas.check")
    assert (receipt["git"]["commit"], receipt["git"]["dirty"]) == (tree.git("rev-parse", "HEAD"), False)
    assert not (project.root / ".gatewright/receipts/gas.check.json").exists()


def test_a_shallow_clone_checks_everything_and_has_no_base_to_diff_with(project, tmp_path):
    project.git("switch", "-qc", "topic")
    project.edit("src/Store.sol", "a = 1;", "a = 1; b = 1;").commit().commit("nothing")
    project.git("clone", "-q", "--depth=1", "--no-single-branch", project.root.as_uri(), tmp_path / "shallow")
    clone = Repo(tmp_path / "shallow")
    assert clone.invoke("gas.check", "--changed", "--base", "main").returncode == 1
    result = clone.invoke("gas.diff", "--base", "main")
    assert result.returncode == 3
    assert "--unshallow" in result.stdout


def test_a_clone_of_a_branch_is_not_its_own_base(project, tmp_path):
    project.git("switch", "-qc", "topic")
    project.edit("src/Store.sol", "a = 1;", "a = 1; b = 1;").commit()
    project.git("switch", "-q", "main")
    project.git("clone", "-q", "--depth=1", "--branch=topic", project.root.as_uri(), tmp_path / "shallow")
    assert git.base(tmp_path / "shallow", None) is None


def test_before_the_first_commit_everything_is_checked(project):
    shutil.rmtree(project.root / ".git")
    project.git("init", "-q", "-b", "main")
    assert project.invoke("gas.check", "--changed").returncode == 0
    receipt = project.receipt("gas.check")
    assert (receipt["git"]["commit"], receipt["counts"]["passed"]) == (None, 1)


def test_a_baseline_that_git_cannot_read_is_not_taken_for_one_that_never_was(project):
    blob = project.git("rev-parse", "HEAD:.gas-snapshot")
    (project.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert git.show(project.root, "HEAD", "never.json") is None
    with pytest.raises(CouldNotRun, match=r"\.gas-snapshot"):
        git.show(project.root, "HEAD", ".gas-snapshot")
