import sys

import pytest
from gatewright.core import process
from gatewright.core.errors import CouldNotRun
from gatewright.engines.loan import Loan
from gatewright.engines.runners.job import Job, uninstrumented
from gatewright.engines.runners.pytest import run_job
from support import wait_until

OK = "def test_ok(): pass\n"


def test_each_test_runs_in_its_own_tier_only(repo):
    marked = "import pytest\n@pytest.mark.integration\ndef test_chain(): assert 0\n" + OK
    repo.write({"tests/test_a.py": marked, "tests/fork/test_b.py": "raise SystemExit('imported')"})
    assert repo.nox("unit").returncode == 0
    assert repo.outcomes("unit") == {"tests/test_a.py::test_ok": "passed"}


def test_a_withheld_name_is_pointed_out_unless_it_is_a_forks_own(repo):
    repo.write({"tests/test_a.py": OK, ".env": "DEV_RPC_URL=http://127.0.0.1:1/\nFLAVOUR=plain\n"})
    repo.configure('fork.dev = { chain-id = 1, block = 1, url-env = ["DEV_RPC_URL"] }')
    assert "Kept from the tests: FLAVOUR. " in repo.nox("unit").stdout


def test_the_receipt_has_the_documented_shape(repo):
    repo.write({"tests/test_a.py": OK + "import pytest\n@pytest.mark.skip\ndef test_no(): pass"}).commit()
    assert "seed 5" in repo.nox("unit", "--seed", "5", "--jobs", "2", "--receipt", "out/copy.json").stdout
    receipt = repo.receipt("unit")
    expected = {
        "schema": 1,
        "stage": "unit",
        "outcome": "passed",
        "reason": None,
        "complete": True,
        "seed": 5,
        "fork": [],
    }
    assert receipt.items() >= expected.items()
    assert receipt["counts"] == {"passed": 1, "failed": 0, "skipped": 1}
    assert receipt["git"] == {
        "commit": repo.git("rev-parse", "HEAD"),
        "index_tree": repo.git("write-tree"),
        "dirty": False,
    }
    assert receipt["details"]["runners"]["root:pytest"] == {"workers": 2}
    assert repo.read("out/copy.json") == repo.read(".gatewright/receipts/unit.json")
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("files", "code", "expected"),
    [
        ({"tests/test_a.py": "x = 1"}, 1, "pytest collected no unit test"),
        ({"tests/test_a.py": "import pytest\ndef test_a(): pytest.skip()"}, 1, "Every unit test was skipped"),
        ({"tests/test_a.py": OK, "tests/test_b.py": "import nope"}, 1, "No module named 'nope'"),
        (
            {"tests/test_a.py": "import os\n" + OK + "def test_b(): os._exit(0)"},
            3,
            "running tests/test_a.py::test_b, ex",
        ),
        (
            {"tests/test_a.py": "import pytest\n" + OK + "def test_b(): pytest.exit('x', 0)\ndef test_c(): pass"},
            1,
            "stopped after 2 of 3",
        ),
        ({"tests/test_a.py": OK + "def teardown_module(): 1 / 0"}, 1, "ZeroDivisionError"),
        (
            {"tests/test_a.py": OK, "tests/conftest.py": "def pytest_itemcollected(item): item.add_marker('fork')"},
            1,
            "marker at run time",
        ),
        ({"tests/test_a.py": OK, "web/package.json": {"scripts": {"test": "jest"}}}, 1, "no tier collects"),
        ({"tests/test_a.py": OK, "web/package.json": "{}", "web/a.test.js": ""}, 1, "no vitest"),
        ({"spec/test_a.py": OK}, 1, "No tier collects spec/test_a.py"),
        ({}, 1, "The repository has no unit test"),
    ],
    ids=[
        "empty",
        "skipped",
        "import",
        "crash",
        "early exit",
        "teardown",
        "late marker",
        "jest",
        "no vitest",
        "wrong folder",
        "none",
    ],
)
def test_a_run_that_proved_nothing_is_red(repo, files, code, expected):
    result = repo.write(files).invoke("verify", "--only", "unit")
    assert (result.returncode, expected in result.stdout) == (code, True)


@pytest.mark.parametrize("workers", ["1", "2"])
def test_what_pytests_configuration_deselects_is_named(repo, workers):
    repo.write({"tests/test_a.py": OK + "def test_slow(): assert 0", "pytest.ini": "[pytest]\naddopts = -k 'not slow'"})
    assert repo.nox("unit", "--jobs", workers).returncode == 0
    assert [entry["id"] for entry in repo.receipt("unit")["not_run"]] == ["tests/test_a.py::test_slow"]


@pytest.mark.parametrize(
    ("hang", "workers", "place"),
    [
        ("def test_hangs(): hang()", "1", "tests/test_a.py::test_hangs"),
        ("def test_hangs(): hang()", "2", "tests/test_a.py::test_hangs"),
        ("hang()", "1", "tests/test_a.py"),
    ],
)
def test_a_test_past_the_deadline_is_an_error_that_names_it(repo, monkeypatch, hang, workers, place):
    def expire_at_the_hang(child, timeout, wait=process.Child.wait):
        if timeout == 77:
            wait_until((repo.root / "hanging").exists)
            timeout = 0
        return wait(child, timeout)

    monkeypatch.setattr(process.Child, "wait", expire_at_the_hang)
    helper = "import time\ndef hang(): open('hanging', 'w').close(); time.sleep(300)\n"
    repo.write({"tests/test_a.py": helper + hang}).configure("stages.unit.timeout = 77")
    with repo.run(jobs=int(workers)) as run, pytest.raises(CouldNotRun, match=f"running {place}, was stopped at its"):
        job = Job(run.workspace.owner_of(""), "pytest", "unit", ("tests/test_a.py",))
        run_job(run.for_stage("unit"), job, Loan(), uninstrumented)


def test_the_deadline_makes_the_stage_an_error(repo):
    repo.write({"tests/test_a.py": "import time\ndef test_a(): time.sleep(300)"}).configure("stages.unit.timeout = 1")
    assert "deadline" in repo.nox("unit").stdout
    assert repo.receipt("unit")["outcome"] == "error"


def test_the_rerun_command_runs_only_the_failed_test(repo):
    repo.write({"tests/test_a.py": OK + "class TestA:\n    def test_bad(self): assert 1 == 2"})
    result = repo.nox("unit")
    assert "assert 1 == 2" in result.stdout
    repo.rerun(result)
    assert repo.outcomes("unit") == {"tests/test_a.py::TestA::test_bad": "failed"}


def test_a_runners_filter_arrives_whole(repo):
    repo.write({"tests/test_a.py": OK + "def test_two(): pass\ndef test_bad(): assert 0"})
    assert repo.nox("unit", "-k", "test_ok or test_two").returncode == 0
    assert (repo.receipt("unit")["counts"]["passed"], repo.receipt("unit")["complete"]) == (2, False)
    assert "Did you mean `--package`" in repo.nox("unit", "--pakage", "root").stdout


def test_shards_cover_the_tier_without_overlap(repo):
    repo.write({f"tests/test_{name}.py": OK for name in "abc"})
    seen = []
    for number in range(1, 5):
        assert repo.nox("unit", "--shard", f"{number}/4").returncode == 0
        receipt = repo.receipt(f"unit-{number}of4")
        assert (receipt["complete"], receipt["outcome"]) == (False, "passed" if receipt["checks"] else "skipped")
        seen += repo.outcomes(f"unit-{number}of4")
    assert sorted(seen) == [f"tests/test_{name}.py::test_ok" for name in "abc"]


def test_hypothesis_is_not_imported_for_tests_that_do_not_use_it(repo):
    repo.write({"tests/test_a.py": "import sys\ndef test_a(): assert 'hypo' + 'thesis' not in sys.modules"})
    assert repo.nox("unit").returncode == 0


@pytest.mark.parametrize(
    "test",
    ["from draws import test_a", "def test_late():  # with hypothesis\n    import draws; draws.test_a()"],
    ids=["collected", "imported late"],
)
def test_hypothesis_follows_the_seed(repo, test):
    draws = "from hypothesis import *\n@given(strategies.integers())\ndef test_a(n): print(n, file=open('drawn', 'a'))"
    repo.write({"tests/test_a.py": test, "tests/draws.py": draws})

    def drawn(seed):
        repo.write({"drawn": ""}).nox("unit", "--seed", seed)
        return repo.read("drawn")

    assert drawn("3") == drawn("3") != drawn("4")


def test_lint_and_typecheck_go_red_on_planted_faults(repo):
    repo.write({"tool.py": "import os\n\nnumber: int = 'text'\n"})
    assert repo.call("nox", "-s", "lint", "typecheck").returncode == 1
    assert (repo.outcomes("lint")["ruff check"], repo.outcomes("typecheck")["mypy"]) == ("failed", "failed")


def test_a_matrix_leg_proves_its_runtime_and_fails_without_it(repo):
    version = "{}.{}".format(*sys.version_info)
    repo.write({"tests/test_a.py": OK}).configure("toolchain.downloads = false")
    assert repo.nox("unit", "--python", version).returncode == 0
    assert repo.receipt(f"unit-python{version}")["tools"]["python"].startswith(version)
    assert repo.invoke("verify", "--only", "matrix", "--python", "3.99").returncode == 3
    assert repo.receipt("matrix-python3.99")["outcome"] == "error"


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({"lint": "npm run tidy", "tidy": "node edit.js --write"}, "changes files"),
        ({"lint": "node edit.js"}, "they were put back"),
    ],
)
def test_a_lint_script_changes_no_file(repo, scripts, expected):
    editor = "require('fs').appendFileSync('edit.js', '\\n')"
    repo.write({"web/package.json": {"scripts": scripts}, "web/edit.js": editor}).commit()
    result = repo.nox("lint", "--package", "web")
    assert (result.returncode, expected in result.stdout, repo.git("status", "--porcelain")) == (1, True, "")
