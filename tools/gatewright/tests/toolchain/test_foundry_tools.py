import re
import subprocess

import pytest
from gatewright.core.errors import UsageError
from gatewright.core.toolchain import Missing, foundry, machine
from support import FOUNDRY_TOML, PRAGMA, Repo


def test_forge_is_the_pinned_binary_and_its_failures_show(project):
    run = project.run()
    forge = foundry.tool(run, "forge")
    assert f"Version: {forge.version}" in subprocess.check_output([forge.path, "--version"], text=True)
    assert subprocess.run([forge.path, "no-such-command"], capture_output=True).returncode != 0
    assert run.tools == {"forge": run.config.toolchain.foundry}


def test_every_stage_records_the_tool_and_a_warm_run_starts_no_child(project, no_children):
    foundry.tool(project.run(), "anvil")
    no_children()
    run = project.run()
    for stage in (run.for_stage("fork"), run.for_stage("e2e")):
        foundry.tool(stage, "anvil")
        assert list(stage.tools) == ["anvil"]


def test_a_matching_binary_on_path_is_taken_but_not_the_wrapper_before_it(project, on_path, monkeypatch):
    real = foundry.tool(project.run(), "forge")
    on_path("forge", f"echo forge Version: {real.version}")
    monkeypatch.setenv("PATH", f"{on_path.folder}:{real.path.parent}")
    assert foundry.tool(project.run(offline=True), "forge") == real._replace(source="machine")


def test_another_version_on_path_is_never_used(project, empty_home, monkeypatch):
    real = foundry.tool(project.run(), "forge")
    monkeypatch.setenv("PATH", str(real.path.parent))
    assert machine.on_path("forge")
    project.write({"pyproject.toml": '[tool.gatewright.toolchain]\nfoundry = "0.0.1"'})
    with pytest.raises(Missing, match=r"forge 0\.0\.1"):
        foundry.tool(project.run(offline=True), "forge")


@pytest.mark.parametrize(
    ("printed", "version"),
    [
        ("1.7.1", "1.7.1"),
        ("1.3.5-stable", "1.3.5"),
        ("1.4.0-v1.4.0", "1.4.0"),
        ("1.7.1-nightly", "1.7.1-nightly"),
    ],
)
def test_a_nightly_is_not_taken_for_the_release(printed, version):
    assert re.search(foundry._VERSION, f"forge Version: {printed}\nCommit SHA: 0")[1] == version


def test_a_pin_must_be_a_full_version(project):
    with pytest.raises(UsageError, match="foundry"):
        project.write({"pyproject.toml": '[tool.gatewright.toolchain]\nfoundry = "stable"'}).run()


def test_tool_runs_the_pinned_program_and_passes_on_its_failure(repo):
    assert repo.invoke("tool", "--", "cast", "from-utf8", "a b").stdout.endswith("0x612062\n")
    assert repo.invoke("tool", "--", "cast", "no-such-command").returncode == 1
    assert "Did you mean `forge`?" in repo.invoke("tool", "--", "froge").stdout
    assert repo.invoke("tool").returncode == 2


def test_an_empty_submodule_is_fetched_unless_offline_and_no_lockfile_is_written(repo, tmp_path):
    library = Repo.create(tmp_path / "library").write({"L.sol": f"{PRAGMA}library L {{}}"}).commit()
    repo.write({"foundry.toml": FOUNDRY_TOML, "src/A.sol": f"{PRAGMA}import '../lib/l/L.sol'; contract A {{}}"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib/l")
    assert repo.commit().invoke("forge.build").returncode == 0
    repo.git("submodule", "deinit", "-q", "--all")
    refused = repo.invoke("forge.build", "--offline")
    assert (refused.returncode, "is not checked out" in refused.stdout) == (3, True)
    assert not (repo.root / "lib/l/L.sol").exists()
    assert repo.invoke("forge.build").returncode == 0
    assert repo.git("status", "--porcelain") == ""
