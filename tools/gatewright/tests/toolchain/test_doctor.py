import pytest
from gatewright.gates import doctor

CONTRACTS = {"contracts/foundry.toml": '[profile.default]\nsolc = "0.8.30"\n[profile.old]\nsolc = "0.8.15"'}


def rows(verdict):
    return {(name, version): rest for name, version, *rest in verdict.tables[0].rows}


@pytest.fixture
def bare_machine(empty_home, empty_cache, monkeypatch):
    monkeypatch.setattr("gatewright.core.toolchain.foundry._find", lambda *_: None)
    return empty_cache


def test_it_names_what_is_missing_and_installs_nothing(project, bare_machine):
    manifests = {"app/package.json": '{"dependencies": {"ms": "2.1.3"}}', "py/pyproject.toml": "[project]"}
    project.edit("noxfile.py", "RUNTIMES = ", 'RUNTIMES = ["node99"] or ')
    verdict = doctor.check(project.write(CONTRACTS | manifests).run())
    assert verdict.exit_code == 0
    assert {check.id for check in verdict.checks if check.outcome == "skipped"} == {
        *("forge", "anvil", "cast", "solc 0.8.30 for contracts", "solc 0.8.15 for contracts"),
        *("node 99 for the matrix", "node_modules of app", "environment of py"),
    }
    assert rows(verdict)["forge", ""] == [
        "missing",
        "forge 1.7.1 is not installed yet. Run `invoke doctor --install`.",
    ]
    assert [path.name for path in bare_machine.iterdir()] == ["answers"]
    assert not list(project.root.rglob("node_modules")) + list(project.root.rglob("envs"))


def test_a_missing_tool_that_no_run_may_fetch_is_red(project, bare_machine):
    project.write(CONTRACTS).configure("toolchain.downloads = false")
    done = project.invoke("doctor", "--no-matrix")
    assert done.returncode == 3
    assert "error: solc 0.8.15 is not installed, and `downloads = false`" in done.stdout


def test_the_pragmas_of_an_unpinned_project_are_followed(project, empty_home):
    project.write({"foundry.toml": "", "src/A.sol": "pragma solidity 0.8.15;", ".env": "FOUNDRY_SOLC=/absent"})
    verdict = doctor.check(project.run(), install=True, matrix=False)
    assert rows(verdict)["solc for the pragmas of root", "0.8.15"][0] == "npm (wasm)"


def test_one_bad_pin_hides_no_other_tool(project):
    verdict = doctor.check(project.write({"package.json": "{}", ".nvmrc": "newest"}).run())
    assert verdict.exit_code == 3
    assert {check.id: check.outcome for check in verdict.checks}["npm for root"] == "passed"


def test_install_leaves_nothing_missing(project, empty_home):
    assert doctor.check(project.write(CONTRACTS).run(), install=True, matrix=False).counts["skipped"] == 0
    verdict = doctor.check(project.run(offline=True), matrix=False)
    assert verdict.exit_code == 0
    assert rows(verdict)["solc 0.8.15 for contracts", "0.8.15"][0] == "npm (wasm)"
