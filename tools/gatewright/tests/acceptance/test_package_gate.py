"""Faults planted in the example's SDKs, each of which the workspace's own checks would miss."""

import pytest
from support import Repo

PY, TS = "packages/sdk-py", "packages/sdk-ts"
MODULES = f"{PY}/src/vault_sdk"
RUNNING = {"wheel", "sdist", "floors"}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    return Repo.example(tmp_path_factory.mktemp("example"))


@pytest.fixture
def example(clone):
    yield clone
    clone.git("reset", "-q", "--hard")
    clone.git("clean", "-qfdx", "--", MODULES)


def red_rows(example, package):
    assert example.invoke("package.gate", "--package", package).returncode == 1
    return {id for id, outcome in example.outcomes("package.gate").items() if outcome != "passed"}


def append(example, name, text):
    example.write({name: example.read(name) + text})


def test_the_example_passes_every_row_and_stays_clean(example):
    assert example.invoke("package.gate").returncode == 0
    assert example.receipt("package.gate")["counts"] == {"passed": 13, "failed": 0, "skipped": 0}
    assert example.git("status", "--porcelain") == ""


def test_no_py_typed(example):
    (example.root / MODULES / "py.typed").unlink()
    assert red_rows(example, "sdk-py") == {"typed"}


def test_a_floor_too_low(example):
    example.edit(f"{PY}/pyproject.toml", "web3>=7.12", "web3>=6.0")
    assert red_rows(example, "sdk-py") == {"floors"}


def test_syntax_newer_than_declared(example):
    example.write({f"{MODULES}/units.py": "type Wei = int\n"})
    assert red_rows(example, "sdk-py") - {"typed"} == {"sdist", "floors"}


def test_an_abi_missing_from_the_wheel(example):
    append(example, f"{PY}/pyproject.toml", '\n[tool.hatch.build.targets.wheel]\nexclude = ["*.json"]\n')
    assert red_rows(example, "sdk-py") >= {*RUNNING, "contents"}


def test_a_file_that_only_the_checkout_has(example):
    beside = "(__import__('pathlib').Path(__file__).parents[2] / 'README.md').read_text()\n"
    append(example, f"{MODULES}/preview.py", beside)
    assert red_rows(example, "sdk-py") >= RUNNING


def test_an_ignored_file_that_is_read_only_when_called(example):
    append(example, ".gitignore", "addresses.json\n")
    example.write({f"{MODULES}/addresses.json": "{}"})
    assert red_rows(example, "sdk-py") == {"contents"}


@pytest.mark.parametrize(("module", "red"), [("tomlkit", RUNNING), ("requests", {"wheel"})])
def test_an_undeclared_dependency(example, module, red):
    append(example, f"{MODULES}/preview.py", f"\ndef _later() -> None:\n    import {module}\n")
    assert red_rows(example, "sdk-py") == red


def test_a_broken_exports_map(example):
    example.edit(f"{TS}/package.json", "./dist/cjs/preview.js", "./dist/preview.js")
    assert red_rows(example, "sdk-ts") == {"require", "contents", "peer-floors"}


def test_a_peer_floor_too_low(example):
    example.edit(f"{TS}/package.json", '"viem": "^2.21.0"', '"viem": ">=0.1.0"')
    assert red_rows(example, "sdk-ts") == {"peer-floors"}
