import os
import re
import tomllib

import pytest
from gatewright.core import config
from gatewright.scaffold import gather, lockfile
from gatewright.scaffold.gather import File
from gatewright.scaffold.template import Template
from support import Repo


def test_it_commits_the_template_without_what_only_the_library_needs(tmp_path, script, unlocked, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    repo = Repo(tmp_path / "my répo")
    assert script("new", repo.root).returncode == 0
    tracked = repo.git("ls-tree", "-r", "--name-only", "HEAD").splitlines()
    assert {"packages/contracts/src/Vault.sol", "tools/gatewright/docs/toolchain.md", "uv.lock"} <= {*tracked}
    ours = ("tools/gatewright/tests", "tools/gatewright/benchmarks", ".ci", "docs", ".github/workflows/selftest")
    assert not [name for name in tracked if name.startswith((*ours, "CHANGELOG", "CONTRIBUTING", "LICENSE"))]
    for name in ("noxfile.py", "pyproject.toml", "biome.json"):
        assert not [
            word for word in ("selftest", "importlinter", "gatewright/src", "semantic") if word in repo.read(name)
        ]
    assert "hatch" not in tomllib.loads(repo.read("tools/gatewright/pyproject.toml"))["tool"]
    assert config.load(repo.root).chain.deploy and repo.git("status", "--porcelain") == ""
    assert repo.invoke("docs.check").returncode == 0
    assert "No unedited file differs" in script("upgrade", repo.root).stdout


def test_an_empty_repository_has_the_tooling_and_no_word_of_the_example(tmp_path, script, unlocked):
    repo = Repo(tmp_path / "mine")
    assert script("new", repo.root, "--empty").returncode == 0
    tracked = repo.git("ls-files").splitlines()
    assert {"package.json", "biome.json", ".github/workflows/ci.yml"} <= {*tracked}
    assert not [name for name in tracked if name.startswith(("packages/", "tests/"))]
    assert not re.search("vault|sdk-py|example", repo.read("pyproject.toml") + repo.read("README.md"))
    assert tomllib.loads(repo.read("pyproject.toml"))["tool"]["gatewright"].keys() == {"toolchain"}
    assert repo.invoke("docs.check").returncode == 0


def test_a_folder_with_files_is_refused(theirs, script):
    result = script("new", theirs.write({"notes.txt": "mine"}).root)
    assert result.returncode == 2 and "gatewright init" in result.stdout
    assert script("new", theirs.root / "notes.txt").returncode == 2 and theirs.read("notes.txt") == "mine"


@pytest.mark.parametrize("exists", [True, False])
def test_a_failure_leaves_the_folder_as_it_was(theirs, script, monkeypatch, exists):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(lockfile, "lock", fail)
    assert script("new", theirs.root if exists else theirs.root / "new").returncode == 3
    assert [path.name for path in theirs.root.iterdir()] == [".git"]


def test_no_stray_or_ignored_file_of_a_clone_gets_into_the_template(theirs):
    theirs.write({".gitignore": ".env\n", "packages/a/run.sh": "a", "README.md": "ours"})
    (theirs.root / "packages/a/run.sh").chmod(0o755)
    theirs.commit().write({"keystore.json": "secret", "packages/a/.env": "secret"})
    gather.pack(gather.collect(theirs.root), theirs.root / "t.zip")
    assert gather.unpack(theirs.root / "t.zip") == {
        ".gitignore": File(b".env\n"),
        "packages/a/run.sh": File(b"a", True),
    }


def test_a_download_without_history_is_a_template_too(tmp_path):
    Repo(tmp_path).write({".gitignore": "out/\n", "packages/a.sol": "a", "packages/out/a.json": "{}"})
    assert gather.collect(tmp_path).keys() == {".gitignore", "packages/a.sol"}


def test_the_manuals_links_follow_it_into_the_library(source):
    source["docs/gas.md"] = File(b"[a](forks.md) [b](../noxfile.py)")
    assert Template(source).library["tools/gatewright/docs/gas.md"].content == b"[a](forks.md) [b](../../../noxfile.py)"
