"""The workflow files themselves: two linters, and the rules that neither knows."""

import re
import shutil

import pytest
import yaml
from gatewright.core.toolchain import conda
from support import CHECKOUT

FILES = sorted((CHECKOUT / ".github").rglob("*.yml"))
WORKFLOWS = {path.name: yaml.safe_load(path.read_text()) for path in FILES if path.parent.name == "workflows"}
ON = True  # what YAML 1.1 makes of the key `on`


@pytest.fixture
def copy(repo):
    shutil.copytree(CHECKOUT / ".github", repo.root / ".github")
    return repo


def test_actionlint_passes_and_notices_a_planted_fault(copy):
    with copy.run() as run:
        actionlint, shellcheck = (
            str(conda.install(run, name, version, name, f"bin/{name}"))
            for name, version in (("actionlint", "1.7.12"), ("shellcheck", "0.11.0"))
        )
    assert copy.call(actionlint, "-shellcheck", shellcheck).returncode == 0
    copy.edit(".github/workflows/pipeline.yml", "if: matrix.forks", "if: secrets.GATEWRIGHT_SECRET_ENV")
    assert 'context "secrets" is not allowed' in copy.call(actionlint).stdout


def test_zizmor_passes_and_notices_a_planted_fault(copy):
    command = ("zizmor", "--offline", "--persona=pedantic", "--strict-collection", ".github")
    assert copy.call(*command).returncode == 0
    copy.edit(".github/workflows/pipeline.yml", '"$JOB"', "${{ github.head_ref }}")
    assert "template-injection" in copy.call(*command).stdout


def test_each_can_be_started_by_hand_and_only_the_comment_can_write():
    assert [name for name, each in WORKFLOWS.items() if "workflow_dispatch" not in each[ON]] == ["pipeline.yml"]
    assert all(each["permissions"] == {} for each in WORKFLOWS.values())
    grants = [(name, job["permissions"]) for name, each in WORKFLOWS.items() for job in each["jobs"].values()]
    assert [name for name, granted in grants if "write" in granted.values()] == ["comment.yml"]


def test_the_comment_follows_the_pull_request_workflow_and_checks_out_none_of_its_code():
    comment = WORKFLOWS["comment.yml"]
    assert comment[ON]["workflow_run"]["workflows"] == [WORKFLOWS["ci.yml"]["name"]]
    checkout, setup, download, _ = (step.get("with") for step in comment["jobs"]["comment"]["steps"])
    assert not {"ref", "repository"} & checkout.keys() and setup == {"cache": "false"}
    assert download["path"].startswith("${{ runner.temp }}")


def test_they_name_no_package_or_endpoint_of_the_example():
    assert not [path.name for path in FILES if re.search(r"packages/|sdk-|[Vv]ault|_RPC_URL", path.read_text())]
