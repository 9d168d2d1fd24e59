import subprocess

import pytest
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.toolchain import Missing, node, node_runtime
from gatewright.core.toolchain.tool import satisfies


@pytest.mark.parametrize(
    ("contents", "pin"),
    [
        ({}, None),
        ({".nvmrc": "\ufeff# the team's\r\n\r\n v22.12.0 \r\n"}, "22.12.0"),
        ({".nvmrc": "lts/Jod\n"}, "22"),
        ({".nvmrc": "lts/*\n"}, None),
        ({".nvmrc": "20", ".node-version": "24.x"}, "24"),
        ({".node-version": "24", "pyproject.toml": '[tool.gatewright.toolchain]\nnode = "20"'}, "20"),
    ],
)
def test_the_pin(project, contents, pin):
    assert node_runtime.pin(project.write(contents).run()) == pin


def test_a_pin_that_is_no_version_names_its_file(project):
    with pytest.raises(UsageError, match=r"\.nvmrc is `>=20`"):
        node.runtime(project.write({".nvmrc": ">=20"}).run())


@pytest.mark.parametrize(
    ("version", "wanted", "matches"),
    [
        ("22.1.0", "22", True),
        ("22.10.0", "22.1", False),
        ("22.1.0", "2", False),
        ("3.14.0rc1", "3.14", False),
    ],
)
def test_matching(version, wanted, matches):
    assert satisfies(version, wanted) is matches


def test_the_receipt_has_the_version_that_runs(project):
    run = project.run()
    path = node.runtime(run).path
    assert subprocess.check_output([path, "--version"], text=True) == f"v{run.tools['node']}\n"


def test_a_leg_overrides_the_pin_and_never_falls_back(project, empty_home, empty_cache):
    here = node.runtime(project.run()).version
    project.write({".node-version": here})
    with pytest.raises(Missing, match="Node 99 is not installed"):
        node.runtime(project.run(node="99", offline=True))


def test_a_shim_is_seen_through_and_a_broken_one_passed_over(project, on_path):
    real = node.runtime(project.run())
    on_path("node", f'exec "{real.path}" "$@"')
    assert node.runtime(project.run()) == real
    on_path("node", "exit 127")
    assert node.runtime(project.run()) == real


def test_without_node_the_error_says_what_to_install(project, monkeypatch):
    monkeypatch.setenv("PATH", str(project.root))
    with pytest.raises(CouldNotRun, match="Install Node 20"):
        node.runtime(project.run())
