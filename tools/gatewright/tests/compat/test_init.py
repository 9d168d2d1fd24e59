"""`gatewright init` on two real Foundry projects, as their authors ship them."""

import tomllib

from compat import projects
from support import Repo


def adopted(name, parent):
    repo = Repo(projects.unpack(name, parent / name))
    repo.git("init", "-q", "-b", "main")
    assert repo.commit().call("gatewright", "init", ".").returncode == 0
    changed = repo.git("diff", "--numstat").splitlines()
    assert all(
        line.split("\t")[1:] in (["0", ".gitignore"], ["1", ".prettierignore"], ["0", ".prettierignore"])
        for line in changed
    )
    assert "needs no change" in repo.commit().call("gatewright", "init", ".").stdout
    return repo, tomllib.loads(repo.read("pyproject.toml"))["tool"]["gatewright"]["packages"]["root"]


def test_solmate(tmp_path):
    repo, settings = adopted("solmate", tmp_path)
    assert settings == {"exclude-tests": ["testFail*"]}
    assert repo.call("uv", "run", "nox", "-s", "unit").returncode == 0
    assert repo.receipt("unit")["counts"]["passed"] > 250
    assert repo.call("uv", "run", "invoke", "gas.check").returncode == 0
    assert repo.receipt("gas.check")["counts"]["passed"] >= 154 and repo.git("status", "--porcelain") == ""


def test_v4_core(tmp_path):
    """Three of its test files run: the whole suite takes far longer to compile, and needs its `ffi` scripts built."""
    repo, settings = adopted("v4-core", tmp_path)
    assert settings == {"isolate": True, "exclude-paths": ["/test/PoolManager.gas.spec.ts"]}
    paths = [f"--path=test/libraries/{name}.t.sol" for name in ("BitMath", "SwapMath", "TickBitmap")]
    assert repo.call("uv", "run", "nox", "-s", "unit", "--", *paths).returncode == 0
    assert repo.call("uv", "run", "invoke", "gas.check", *paths).returncode == 0
    assert repo.receipt("gas.check")["counts"]["passed"] == 23
