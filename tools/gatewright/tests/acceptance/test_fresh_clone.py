"""The README's main command on a fresh clone with empty caches, and its four main stages going red."""

import pytest
from support import Repo


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    repo = Repo.example(tmp_path_factory.mktemp("fresh") / "a clône")
    caches = {name: str(home / name) for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME", "npm_config_cache")}
    env = {**caches, "VIRTUAL_ENV": "", "GATEWRIGHT_CACHE_DIR": str(home / "gatewright")}
    repo.uv_run = lambda *args: repo.call("uv", "run", *args, env=env)
    repo.first = repo.uv_run("invoke", "verify")
    return repo


def test_verify_passes_with_real_runs_and_leaves_the_tree_clean(clone):
    assert clone.first.returncode == 0
    outcomes = clone.outcomes("verify")
    assert {outcomes[stage] for stage in ("unit", "fork", "gas.check", "package.gate")} == {"passed"}
    assert {check["package"] for check in clone.receipt("fork")["checks"]} >= {"contracts", "sdk-ts", "sdk-py"}
    assert {use["origin"] for use in clone.receipt("fork")["fork"]} == {"local"}
    assert clone.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("command", "file", "old", "new"),
    [
        ("nox -s unit", "packages/contracts/src/Vault.sol", "assets < MIN_DEPOSIT", "assets <= MIN_DEPOSIT"),
        ("nox -s fork", "packages/contracts/src/Vault.sol", "FEE_BPS = 30", "FEE_BPS = 300"),
        (
            "invoke gas.check",
            "packages/contracts/src/Vault.sol",
            "if (shares == 0)",
            "unlockAt[TREASURY] = 1; if (shares == 0)",
        ),
        ("invoke package.gate", "packages/sdk-ts/package.json", '"./dist/cjs/preview.js"', '"./dist/cjs/gone.js"'),
    ],
)
def test_each_stage_goes_red_on_a_planted_defect(clone, command, file, old, new):
    try:
        assert clone.edit(file, old, new).uv_run(*command.split()).returncode == 1
        assert clone.receipt(command.split()[-1])["outcome"] == "failed"
    finally:
        clone.git("checkout", "--", file)


def test_every_leg_of_the_matrix_proves_its_version(clone):
    assert clone.uv_run("nox", "-s", "matrix").returncode == 0
    for name, version in [
        *(("node", each) for each in (20, 22, 24)),
        *(("python", f"3.{each}") for each in range(11, 15)),
    ]:
        assert any(id.startswith(f"ran on {name} {version}.") for id in clone.outcomes(f"matrix-{name}{version}"))
