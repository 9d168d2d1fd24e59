"""The example's registers hold, and the plain engine agrees with the fast ones on every mutant."""

from mutation.helpers import assert_engines_agree
from support import Repo


def test_the_registers_are_what_either_engine_measures(tmp_path):
    repo = Repo.example(tmp_path / "example")
    assert repo.invoke("mutation.check").returncode == 0
    repo.write({"pyproject.toml": repo.read("pyproject.toml") + "\n[tool.gatewright.mutation]\n"})
    assert assert_engines_agree(repo) > 140
    assert repo.receipt("mutation.run")["outcome"] == "passed"
    assert repo.git("status", "--porcelain") == " M pyproject.toml"


def test_a_pull_request_that_weakens_a_test_is_stopped(tmp_path):
    repo = Repo.example(tmp_path / "example")
    repo.git("switch", "-qc", "weaker")
    repo.edit("packages/contracts/test/Vault.t.sol", "vm.expectRevert(refused);\n        vault.unpause();", "").commit()
    result = repo.invoke("mutation.run", "--changed")
    assert (result.returncode, "-    function unpause() external onlyOwner {" in result.stdout) == (1, True)
    checks = repo.receipt("mutation.run")["checks"]
    assert {check["package"] for check in checks} == {"contracts"}
    assert [check["data"]["scope"] for check in checks if check["outcome"] == "failed"] == ["Vault.unpause"]
