"""Packages built and packed from a workspace, as they would be published."""

import hashlib
import json

import pytest
from gatewright.core.errors import GateFailed
from gatewright.engines import build
from gatewright.gates import package
from gatewright.gates.package.npm.consumer import PNPM
from support import FOUNDRY_TOML, PRAGMA

ROOT = {
    "package.json": {"private": True, "packageManager": f"pnpm@{PNPM}"},
    "pnpm-workspace.yaml": "packages: [kit, core]\n",
}
COPY = "mkdir -p dist && cp src/* dist/"


def node_package(name, script=COPY, code="exports.one = 1;", **manifest):
    defaults = {"version": "1.0.0", "main": "dist/index.js", "files": ["dist"]}
    scripts = {"build": script} if script else {}
    return {
        f"{name}/package.json": {"name": name, **defaults, "scripts": scripts, **manifest},
        f"{name}/src/index.js": code,
        f"{name}/src/index.d.ts": "export const one: 1;",
    }


def test_siblings_are_built_first_and_installed_from_their_tarballs(repo, gate, registry):
    needs_core = {"code": 'exports.one = require("core").one;', "dependencies": {"core": "workspace:^"}}
    kit = node_package("kit", f"test -f ../core/dist/index.js && {COPY}", **needs_core)
    repo.write({**ROOT, **kit, **node_package("core")})
    assert gate().verdict.outcome == "passed"
    repo.write(node_package("core", files=["src"], main="dist/other.js"))
    assert gate(label="kit").red["require"] == "MODULE_NOT_FOUND"
    repo.write(node_package("core", private=True))
    assert "private workspace package" in gate(label="kit")["cjs-node16"].output
    assert "/core" not in registry.asked


def test_publish_config_decides_what_is_checked(repo, gate):
    sources = {"exports": "./src/index.ts", "files": ["dist", "src"]}
    repo.write({**ROOT, **node_package("kit", **sources, publishConfig={"exports": "./dist/index.js"})})
    assert gate().red == {}
    repo.write(node_package("kit", **sources))
    assert "require" in gate().red


@pytest.mark.parametrize("root", [ROOT, {}], ids=["pnpm", "npm"])
def test_a_package_published_from_its_build_folder(repo, gate, root):
    inner = {"kit/src/manifest": {"name": "kit", "version": "2.0.0", "main": "index.js"}}
    script = f"{COPY} && mv dist/manifest dist/package.json"
    repo.write({**root, **inner, **node_package("kit", script, publishConfig={"directory": "dist"})})
    rows = gate()
    assert (rows.red, rows.verdict.details["artifacts"][0]["file"]) == ({}, "kit-2.0.0.tgz")


@pytest.mark.parametrize("script", ["true", None], ids=["a build that makes nothing", "no build"])
def test_stale_output_cannot_pass_and_is_not_lost(repo, gate, script):
    stale = {"kit/dist/index.js": "exports.one = 1;", "kit/dist/index.d.ts": "export const one: 1;"}
    repo.write({**ROOT, **node_package("kit", script), **stale})
    assert gate().red["contents"] == "missing-file"
    assert repo.read("kit/dist/index.js") == "exports.one = 1;"


def test_stale_output_among_sources_cannot_pass(repo, gate):
    stale = {"kit/src/built.js": "exports.one = 1;", "kit/.gitignore": "built.js"}
    repo.write({**ROOT, **node_package("kit", "true", main="src/built.js", files=["src"]), **stale})
    assert gate().red["require"] == "MODULE_NOT_FOUND"


def test_a_foundry_project_ships_fresh_artifacts_and_sources_that_compile(repo, gate):
    manifest = {"name": "kit", "version": "1.0.0", "files": ["src", "out/Kit.sol/Kit.json"]}
    source = {"kit/src/Kit.sol": PRAGMA + "contract Kit {}", "kit/foundry.toml": FOUNDRY_TOML}
    repo.write({**ROOT, **source, "kit/package.json": manifest})
    rows = gate()
    assert (rows.red, rows["solidity"].outcome) == ({}, "passed")
    assert rows["contents"].data["configuration"].startswith("3 files")
    repo.write({"kit/src/Kit.sol": PRAGMA + 'import "../lib/Base.sol";', "kit/lib/Base.sol": PRAGMA})
    assert gate().red == {"solidity": "import-not-found"}


def test_a_build_runs_once_without_secrets_or_an_incremental_memory(repo, monkeypatch):
    monkeypatch.setenv("DEPLOYER_KEY", "made-up-for-this-test")
    script = 'test ! -e a.tsbuildinfo && echo "built$DEPLOYER_KEY" >> ../count'
    repo.write({**ROOT, **node_package("kit", script), "kit/a.tsbuildinfo": ""})
    with repo.run() as run:
        for stage in (run.for_stage("live", "live"), run.for_stage("typecheck")):
            build.node_package(stage, run.workspace.named("kit", "the test"))
            assert "pnpm" in stage.tools
    assert repo.read("count") == "built\n"


@pytest.mark.parametrize(("script", "why"), [("echo x > src/index.js", "tracked"), ("rm -r src; false", "exited")])
def test_a_build_never_changes_a_tracked_file(repo, script, why):
    repo.write({**ROOT, **node_package("kit", script)}).commit()
    with repo.run() as run, pytest.raises(GateFailed, match=why):
        build.node_package(run, run.workspace.named("kit", "the test"))
    assert repo.git("status", "--porcelain", "--untracked-files=no") == ""


def test_python_siblings_come_from_their_wheels_and_an_old_file_list_is_ignored(repo, gate):
    def project(name, needs):
        return (
            f'[project]\nname = "{name}"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = {needs}\n'
            '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
        )

    repo.write(
        {
            "kit/pyproject.toml": project("kit", ["kit_core_sibling>=1"]),
            "kit/kit/__init__.py": "import kit_core",
            "kit/kit/abi.json": "[]",
            "kit/kit.egg-info/SOURCES.txt": "kit/abi.json\n",
            "core/pyproject.toml": project("kit-core-sibling", []),
            "core/kit_core.py": "",
        }
    ).commit()
    with repo.configure('package.packages.kit.typed = false\npackage.newest-python = "3.11"').run(
        package=("kit",)
    ) as run:
        verdict = package.check(run)
    assert [check.outcome for check in verdict.checks] == [*["passed"] * 3, "skipped", "failed"]
    assert "kit/abi.json" in verdict.checks[-1].reason
    assert not (repo.root / "core/kit_core_sibling.egg-info").exists()
    assert repo.read("kit/kit.egg-info/SOURCES.txt") == "kit/abi.json\n"


def test_the_command_writes_a_receipt_with_the_digest_of_what_it_kept(repo):
    repo.write({**ROOT, **node_package("kit"), **node_package("core", private=True)}).commit()
    assert repo.invoke("package.gate").returncode == 0
    receipt, kept = repo.receipt("package.gate"), repo.root / ".gatewright/artifacts/kit/npm/kit-1.0.0.tgz"
    assert hashlib.sha256(kept.read_bytes()).hexdigest() in json.dumps(receipt)
    assert receipt["not_run"] == [{"id": "core", "reason": "private in package.json"}]
    assert receipt["complete"]
    assert {"node", "pnpm", "typescript"} <= receipt["tools"].keys()
    assert repo.git("status", "--porcelain") == ""


def test_with_nothing_publishable_only_an_artifact_can_pass(repo, make):
    assert repo.invoke("package.gate").returncode == 1
    assert repo.invoke("package.gate", "--artifact", make.tarball()).returncode == 0
    for flags in (("--artifact", "tasks.py"), ("--published", "kit"), ("--published", "pypi:gatewright@1")):
        done = repo.invoke("package.gate", *flags)
        assert (done.returncode, "Traceback" in done.stdout) == (2, False)
