"""The harness on the example: planted SDK bugs, a removed SDK, and a long run."""

import re
import shutil
import time

import psutil
import pytest
from support import Repo

PREVIEWS = {"sdk-py": "packages/sdk-py/src/vault_sdk/preview.py", "sdk-ts": "packages/sdk-ts/src/preview.ts"}
BUGS = {
    "minimum": (
        {
            "sdk-py": ("assets < state.min", "assets <= state.min"),
            "sdk-ts": ("assets < state.min", "assets <= state.min"),
        },
        "FALSE_BLOCKED at normal:assets=10000000 (assets at minimum)",
    ),
    "pause": (
        {"sdk-py": ("PAUSED: state.paused", "PAUSED: False"), "sdk-ts": ('"PAUSED", state.paused', '"PAUSED", false')},
        "FALSE_VIABLE at paused:assets=10000000 (assets at minimum)",
    ),
    "rounding": (
        {"sdk-py": (" + _BPS - 1)", ")"), "sdk-ts": (" + BPS - 1n)", ")")},
        "NUMBERS at normal:assets=10000001 (assets at minimum + 1)",
    ),
}
SUBSET = ("fork", "--path", "tests/differential")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return Repo.example(tmp_path_factory.mktemp("example"))


@pytest.fixture
def example(shared):
    yield shared
    shared.git("checkout", ".")


def test_the_subset_passes_and_replays_offline(example):
    assert example.nox(*SUBSET).returncode == 0
    assert example.nox(*SUBSET, "--offline", "--seed", 77).returncode == 0
    receipt = example.receipt("fork")
    assert (receipt["counts"]["passed"], receipt["fork"][0]["upstream_calls"]) == (2, 0)


@pytest.mark.parametrize("bug", BUGS)
def test_the_subset_finds_and_classes_a_bug_in_each_sdk(example, bug):
    edits, told = BUGS[bug]
    for sdk, edit in edits.items():
        example.edit(PREVIEWS[sdk], *edit)
    result = example.nox(*SUBSET)
    assert example.receipt("fork")["counts"] == {"passed": 0, "failed": 2, "skipped": 0}
    assert result.stdout.count(f"deposit: {told}") == 2
    assert set(re.findall("FALSE_VIABLE|FALSE_BLOCKED|NUMBERS", result.stdout)) == {told.split()[0]}


def test_the_sweep_blames_only_the_sdk_that_is_wrong(example):
    example.edit(PREVIEWS["sdk-ts"], *BUGS["minimum"][0]["sdk-ts"])
    result = example.invoke("differential.run", "--cases", 120)
    checks = example.receipt("differential.run")["checks"]
    assert {(c["package"], c["data"]["kind"]) for c in checks if c["outcome"] == "failed"} == {
        ("sdk-ts", "FALSE_BLOCKED")
    }
    assert (result.returncode, example.rerun(result).returncode) == (1, 1)


def test_memory_is_flat_over_ten_thousand_cases(example):
    """Of every process together, once both SDKs are loaded."""
    sizes = []
    with example.start("invoke", "differential.run", "--cases", 10_000, "--jobs", 2) as child:
        while child.poll() is None:
            sizes.append(_memory(child.pid))
            time.sleep(0.25)
    assert example.receipt("differential.run")["counts"]["passed"] == 10_000
    half = len(sizes) // 2
    assert max(sizes[half:]) < 1.25 * max(sizes[:half]), [size // 2**20 for size in sizes]


def test_a_removed_sdk_is_named_and_the_other_still_runs(example):
    shutil.rmtree(example.root / "packages/sdk-py")
    manifest = example.read("pyproject.toml").replace('"vault-sdk", ', "")
    example.write({"pyproject.toml": re.sub(r".*(vault-sdk = |members = ).*\n", "", manifest)})
    assert example.invoke("differential.run", "--cases", 40).returncode == 0
    assert example.receipt("differential.run")["not_run"] == [{"id": "sdk-py", "reason": "its package is gone"}]


def _memory(pid):
    try:
        top = psutil.Process(pid)
        return sum(each.memory_info().rss for each in (top, *top.children(recursive=True)))
    except psutil.Error:
        return 0
