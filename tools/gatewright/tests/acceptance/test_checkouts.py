"""Every stage of `verify`, in the checkouts that CI and developers really have."""

import shutil

import pytest
from support import BIN, Repo


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    return Repo.example(tmp_path_factory.mktemp("checkouts") / "origin").commit("a second commit")


def worktree(origin, folder):
    origin.git("worktree", "add", "-q", "-b", "topic", folder)


def shallow_and_detached(origin, folder):
    origin.git("clone", "-q", "--depth=1", origin.root.as_uri(), folder)
    Repo(folder).git("switch", "-q", "--detach")


def no_commit_yet(origin, folder):
    shutil.copytree(origin.root, folder, ignore=shutil.ignore_patterns(".git"))
    Repo(folder).git("init", "-q", "-b", "main")


def outcomes(repo):
    return set(repo.outcomes("verify").values())


@pytest.mark.parametrize("check_out", [worktree, shallow_and_detached, no_commit_yet])
def test_every_stage_runs_and_passes(origin, tmp_path, check_out):
    check_out(origin, tmp_path / "my répo")
    repo = Repo(tmp_path / "my répo")
    before = repo.git("status", "--porcelain", "--untracked-files=all")
    assert repo.invoke("verify").returncode == 0
    assert outcomes(repo) == {"passed"}
    assert repo.git("status", "--porcelain", "--untracked-files=all") == before


def test_two_runs_at_once_share_a_cold_checkout(tmp_path):
    repo = Repo.example(tmp_path / "my répo")
    logs = [tmp_path / "first.log", tmp_path / "second.log"]  # files: a full pipe would hold one run, and its locks
    runs = [repo.start("sh", "-c", '"$0" verify > "$1" 2>&1', BIN / "invoke", log) for log in logs]
    for run in runs:
        run.communicate()
    print(*(log.read_text() for log in logs))
    assert [run.returncode for run in runs] == [0, 0]
    assert outcomes(repo) == {"passed"}
    assert repo.git("status", "--porcelain") == ""
