import json
import subprocess
from hashlib import sha256

import pytest
from gatewright.core import environment
from gatewright.core.errors import CouldNotRun, GateFailed
from gatewright.core.toolchain import foundry, solc

STAND_IN = b"#!/bin/sh\necho 'Version: 0.8.30+commit.73712a01.Linux.g++'\n"


def contract(name, pragma, imports=""):
    return f"// SPDX-License-Identifier: MIT\npragma solidity {pragma};\n{imports}\ncontract {name} {{}}\n"


def build(project, **variables):
    """Builds with the real forge; returns the compiler of each contract, and the receipt's entry."""
    run = project.run()
    forge, env = foundry.tool(run, "forge").path, environment.for_tests(run) | variables
    config = json.loads(subprocess.check_output([forge, "config", "--json"], cwd=project.root, env=env))
    env |= solc.forge_env(run, project.root, config, env)
    subprocess.run([forge, "build"], cwd=project.root, env=env, check=True)
    built = {path.stem: json.loads(path.read_text()) for path in project.root.glob("out/*.sol/*.json")}
    versions = {name: each["metadata"]["compiler"]["version"].partition("+")[0] for name, each in built.items()}
    return versions, run.tools.get("solc")


def test_the_pin_of_the_chosen_profile_compiles(project, empty_home):
    settings = '[profile.default]\nsolc = "0.8.30"\n[profile.old]\nsolc_version = "0.8.15"'
    project.write({"foundry.toml": settings, "src/A.sol": contract("A", "^0.8.0")})
    assert build(project, FOUNDRY_PROFILE="old") == ({"A": "0.8.15"}, "0.8.15 (wasm)")


def test_pragmas_choose_several_versions_and_the_users_home_is_untouched(project, empty_home):
    project.write(
        {
            "foundry.toml": "[profile.default]\noffline = true",
            "src/New.sol": contract("New", "=0.8.30"),
            "src/Range.sol": contract("Range", ">=0.8.4 <0.9.0", 'import "dep/Old.sol";'),
            "lib/dep/src/Old.sol": contract("Old", "0.8.15"),
            "lib/dep/src/Unused.sol": contract("Unused", "0.6.12"),
        }
    )
    expected = {"New": "0.8.30", "Range": "0.8.15", "Old": "0.8.15"}
    assert build(project) == (expected, "0.8.15 (wasm), 0.8.30 (wasm)")
    assert not list(empty_home.rglob("*svm*"))


@pytest.mark.parametrize("path", ["@dep/Old.sol", "dep/Old.sol", "vendor/dep/Old.sol", "../vendor/dep/Old.sol"])
def test_a_pragma_counts_however_its_file_is_imported(project, empty_home, path):
    settings = 'src = "contracts"\nlibs = ["vendor"]\nremappings = ["@dep/=vendor/dep/"]'
    project.write(
        {
            "foundry.toml": f"[profile.default]\n{settings}",
            "contracts/A.sol": contract("A", "^0.8.0", f'import "{path}";'),
            "vendor/dep/Old.sol": contract("Old", "0.8.15"),
        }
    )
    assert build(project) == ({"A": "0.8.15", "Old": "0.8.15"}, "0.8.15 (wasm)")


def test_a_file_that_the_build_skips_asks_for_no_compiler(project, empty_home):
    project.write(
        {
            "foundry.toml": '[profile.default]\nskip = ["src/legacy/**"]',
            "src/A.sol": contract("A", "0.8.30"),
            "src/legacy/B.sol": contract("B", "0.8.15"),
        }
    )
    assert build(project) == ({"A": "0.8.30"}, "0.8.30 (wasm)")


def test_pragmas_that_exclude_each_other_name_the_file(project, empty_home):
    sources = {
        "src/A.sol": contract("A", "0.8.30", 'import "./B.sol";'),
        "src/B.sol": contract("B", "0.8.15"),
    }
    with pytest.raises(GateFailed, match="pin `solc`") as raised:
        build(project.write({"foundry.toml": "", **sources}))
    assert "B.sol" in raised.value.output


def test_a_project_without_sources_needs_no_compiler(project):
    assert build(project.write({"foundry.toml": ""})) == ({}, None)


def test_a_path_in_foundry_toml_is_used_and_recorded(project, empty_home):
    project.write({"foundry.toml": '[profile.default]\nsolc = "bin/solc"', "src/A.sol": contract("A", "^0.8.0")})
    with pytest.raises(CouldNotRun, match="neither a version nor a program"):
        solc.forge_env(project.run(), project.root, {"solc": "bin/solc"})
    (project.root / "bin").mkdir()
    (project.root / "bin/solc").symlink_to(solc.compiler(project.run(), "0.8.30").path)
    assert build(project) == ({"A": "0.8.30"}, "0.8.30 (wasm)")


@pytest.mark.parametrize("version", ["0.8.15", "0.8.30"])
def test_megabytes_of_text_go_in_and_come_out_whole(project, empty_home, version):
    notice = "é✓ " * 400_000 + "end"
    request = {
        "language": "Solidity",
        "sources": {"A.sol": {"content": f"/// @notice {notice}\ncontract A {{}}"}},
        "settings": {"outputSelection": {"*": {"*": ["userdoc"]}}},
    }
    argv = [solc.compiler(project.run(), version).path, "--base-path", ".", "--standard-json"]
    answer = json.loads(subprocess.check_output(argv, input=json.dumps(request, ensure_ascii=False).encode()))
    assert answer["contracts"]["A.sol"]["A"]["userdoc"]["notice"] == notice


def test_a_warm_pin_starts_no_child(project, empty_home, no_children):
    cold = solc.forge_env(project.run(), project.root, {"solc": "0.8.30"})
    run = project.run()
    no_children()
    assert solc.forge_env(run, project.root, {"solc": "0.8.30"}) == cold


def test_the_users_native_solc_is_preferred_if_it_is_what_its_name_says(project, empty_home):
    for version in ("0.8.30", "0.8.15"):
        path = empty_home / ".svm" / version / f"solc-{version}"
        path.parent.mkdir(parents=True)
        path.write_bytes(STAND_IN)
        path.chmod(0o755)
    run = project.run()
    assert solc.compiler(run, "0.8.30").path == empty_home / ".svm/0.8.30/solc-0.8.30"
    assert solc.compiler(run, "0.8.15").source == "npm (wasm)"
    assert run.tools["solc"] == "0.8.15 (wasm), 0.8.30"


class TestNativeDownload:
    @pytest.fixture(autouse=True)
    def mirror(self, project, server, empty_home, empty_cache, monkeypatch):
        project.write({"pyproject.toml": f'[tool.gatewright.toolchain]\nsolc-mirror = "{server.url}"'})
        monkeypatch.delenv("GATEWRIGHT_REGISTRIES_ONLY", raising=False)

    def publish(self, server, program, digest_of):
        builds = [{"path": "solc-v0.8.30", "sha256": f"0x{sha256(digest_of).hexdigest()}"}]
        listing = json.dumps({"builds": builds, "releases": {"0.8.30": "solc-v0.8.30"}}).encode()
        for platform in ("linux-amd64", "linux-arm64", "macosx-amd64"):
            server.files |= {f"/{platform}/list.json": listing, f"/{platform}/solc-v0.8.30": program}

    def test_it_is_fetched_once_into_the_cache(self, project, server, empty_cache):
        self.publish(server, STAND_IN, STAND_IN)
        for run in (project.run(), project.run(offline=True)):
            assert solc.compiler(run, "0.8.30").path == empty_cache / "solc/0.8.30/solc"
            assert run.tools == {"solc": "0.8.30"}
        assert len(server.asked) == 2

    def test_a_wrong_digest_is_an_error(self, project, server, empty_cache):
        self.publish(server, STAND_IN + b"# changed", STAND_IN)
        with pytest.raises(CouldNotRun, match="SHA-256"):
            solc.compiler(project.run(), "0.8.30")
        assert not (empty_cache / "solc/0.8.30").exists()

    def test_a_host_that_fails_is_not_asked_again_at_once(self, project, server):
        assert [solc.solc_native.find(project.run(), "0.8.30") for _ in range(2)] == [None, None]
        assert len(server.asked) == 1

    def test_a_build_that_does_not_run_here_leaves_it_to_npm(self, project, server):
        self.publish(server, b"for another system", b"for another system")
        assert solc.solc_native.find(project.run(), "0.8.30") is None

    def test_registries_only_asks_nothing(self, project, server, monkeypatch):
        self.publish(server, STAND_IN, STAND_IN)
        monkeypatch.setenv("GATEWRIGHT_REGISTRIES_ONLY", "1")
        assert solc.solc_native.find(project.run(), "0.8.30") is None
        assert server.asked == []
