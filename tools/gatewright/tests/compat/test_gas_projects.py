"""`gas.check` reproduces the figures that two real projects committed."""

import json

from compat import projects


def test_solmate(tmp_path):
    repo = projects.solmate(tmp_path)
    result = repo.invoke("gas.check")
    assert (result.returncode, "no recorded settings" in result.stdout) == (0, True)
    assert repo.receipt("gas.check")["details"]["entries"] == {"same": 154}

    def gated():
        return {line for line in repo.read(".gas-snapshot").splitlines() if "(gas: " in line}

    before = gated()
    assert repo.invoke("gas.update").returncode == 0
    assert gated() == before

    repo.edit(".gas-snapshot", "testCallFunctionAsOwner() (gas: 29784)", "testCallFunctionAsOwner() (gas: 28365)")
    assert repo.invoke("gas.check").returncode == 1
    assert repo.receipt("gas.check")["details"]["entries"] == {"over limit": 1, "same": 153}


def test_v4_core(tmp_path):
    repo = projects.v4_core(tmp_path)
    assert repo.invoke("gas.check").returncode == 0
    receipt = repo.receipt("gas.check")
    committed = sum(len(json.loads(path.read_text())) for path in repo.root.glob("snapshots/*.json"))
    assert receipt["details"]["entries"] == {"new": 64, "same": 23}
    assert len(receipt["not_run"]) == committed - 23

    assert repo.invoke("gas.update").returncode == 0
    assert repo.git("status", "--porcelain", "snapshots") == ""
