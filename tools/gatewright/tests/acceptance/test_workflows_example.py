"""A pull request on the example, with the real uv."""

import re

from acceptance.standin.github import GitHub
from support import Repo


def test_a_pull_request_without_secrets_passes_on_the_example(tmp_path):
    repo = Repo.example(tmp_path / "origin")
    # One leg for each language: the others would show nothing new about the workflow.
    legs = re.sub(r'(?m)^(NODES|PYTHONS) = \[("[\d.]+").*', r"\1 = [\2]", repo.read("noxfile.py"))
    repo.write({"noxfile.py": legs}).commit().git("switch", "-qc", "topic")
    repo.write({"packages/sdk-py/README.md": repo.read("packages/sdk-py/README.md") + "\nOne more line.\n"}).commit()
    github = GitHub(repo, tmp_path / "github", real_uv=True)

    run = github.pull_request(1, "topic", from_fork=True)

    assert run.failed == []
    passed = {check["id"] for check in run.receipt("evidence.check")["checks"] if check["outcome"] == "passed"}
    assert passed >= {"lint", "unit", "gas.check", "integration", "fork", "coverage.check", "package.gate"}
    assert sum(name.startswith("matrix-") for name in passed) == 2
    assert not run.receipt("evidence.check")["git"]["dirty"]
    assert len(github.cache.keys("gatewright/fork/")) == 1
    deployed = [
        entry for entry in github.cache.entries if any(entry.folder.glob(".gatewright/chain/deployments/*.json"))
    ]
    assert deployed
