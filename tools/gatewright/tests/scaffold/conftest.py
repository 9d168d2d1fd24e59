import subprocess

import pytest
from gatewright.faces import cli
from gatewright.scaffold import entry_points, lockfile
from gatewright.scaffold.gather import File, checkout, collect
from gatewright.scaffold.template import Template
from support import Repo


@pytest.fixture(scope="session")
def whole_source():
    return collect(checkout())


@pytest.fixture
def source(whole_source, monkeypatch):
    """The template, with a library and workflows small enough to write often. A test may change it."""
    kept = ("noxfile.py", "tasks.py", "uv.lock", "tools/gatewright/pyproject.toml")
    small = {name: whole_source[name] for name in kept} | {
        "tools/gatewright/src/gatewright/__init__.py": File(b"one = 1\n"),
        "tools/gatewright/src/gatewright/gates/docs/__init__.py": File(b"two = 2\n"),
        ".github/workflows/ci.yml": File(b"steps:\n  - uses: ./.github/actions/setup\n"),
        ".github/actions/setup/action.yml": File(b"name: setup\n"),
        "docs/gas.md": File(b"# Gas\n"),
    }
    monkeypatch.setattr(Template, "load", classmethod(lambda cls: cls(dict(small))))
    return small


@pytest.fixture
def unlocked(monkeypatch):
    """For tests that are not about uv or ruff."""
    monkeypatch.setattr(lockfile, "lock", lambda *_: None)
    monkeypatch.setattr(entry_points, "restyle", lambda *_: None)


@pytest.fixture
def theirs(tmp_path):
    """A git repository with nothing of Gatewright's."""
    repo = Repo(tmp_path / "their répo")
    repo.root.mkdir()
    repo.git("init", "-q", "-b", "main")
    return repo


@pytest.fixture
def script(capsys):
    """Calls the `gatewright` script in this process."""

    def call(*words):
        capsys.readouterr()
        code = cli.main(list(map(str, words)))
        output = "".join(capsys.readouterr())
        print(output)
        return subprocess.CompletedProcess(words, code, output)

    return call


@pytest.fixture
def tree():
    """Gives the content of every file under a folder, but git's."""
    return lambda root: {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in root.rglob("*")
        if path.is_file() and ".git" not in path.parts
    }
