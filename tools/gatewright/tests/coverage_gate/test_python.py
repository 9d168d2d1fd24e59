"""The gate with the real pytest and coverage.py."""

import json
import shutil

from gatewright.core.options import Shard

SIGN = "def sign(x):\n    if x < 0:\n        return -1\n    return 1\n"


def case(module, argument, folder="src"):
    """A test that finds `module` in a folder of its package."""
    return (
        f"import pathlib, sys\nsys.path.insert(0, str(pathlib.Path(__file__).parents[1] / {folder!r}))\n"
        f"from {module} import sign\ndef test_it():\n    assert sign({argument})\n"
    )


def test_workers_children_root_tests_and_installed_copies_count_for_the_package(repo, coverage):
    child = "import subprocess, sys\ndef test_it():\n    subprocess.run([sys.executable, 'src/kit/cli.py'], check=True)"
    repo.write(
        {
            ".gitignore": "site-packages/\n__pycache__/\n",
            "sdk/pyproject.toml": '[tool.coverage.run]\nomit = ["*"]\n',
            "sdk/src/kit/sign.py": SIGN,
            "sdk/src/kit/stale.py": SIGN,
            "sdk/src/kit/cli.py": "print(1)\n",
            "sdk/src/kit/no_init/never.py": SIGN,
            "sdk/tests/test_positive.py": case("kit.sign", 1),
            "sdk/tests/test_child.py": child,
            "site-packages/kit/sign.py": SIGN,
            "site-packages/kit/stale.py": f"\n{SIGN}",
            "tests/test_negative.py": case("kit.sign", -1, "site-packages"),
            "tests/test_stale.py": case("kit.stale", -1, "site-packages"),
        }
    )
    verdict = coverage.update(jobs=2)
    covered = {path.removeprefix("sdk/src/kit/"): file for path, file in coverage.report().items()}
    assert all(covered["sign.py"]["branches"].values()) and all(covered["cli.py"]["lines"].values())
    assert not any(covered["stale.py"]["lines"].values()) and any("stale.py" in note for note in verdict.notes)
    assert coverage.figures(verdict) == {
        ("sdk", "lines"): (5, 13),
        ("sdk", "branches"): (2, 6),
        ("sdk", "functions"): (1, 3),
    }
    assert not list(repo.root.rglob(".coverage*"))


def test_the_commands_go_red_on_untested_code_and_on_a_failing_test(repo):
    repo.write({"sdk/pyproject.toml": "", "sdk/src/sign.py": SIGN, "sdk/tests/test_it.py": case("sign", 1)})
    updated = repo.invoke("coverage.update")
    assert updated.returncode == 0 and "1 file (src/)" in updated.stdout and "tests: 1" in updated.stdout
    floors = repo.commit().read("sdk/baselines/coverage.json")
    assert json.loads(floors)["floors"] == {"python": {"lines": 75, "branches": 50, "functions": 100}}

    repo.write({"sdk/src/sign.py": f"{SIGN}def untested():\n    x = 1\n    return x\n"})
    dropped = repo.invoke("coverage.check")
    assert dropped.returncode == 1 and "sdk/src/sign.py: 6-7" in dropped.stdout

    repo.write({"sdk/src/sign.py": SIGN, "sdk/tests/test_bad.py": case("sign", "-1) == (5")})
    failing = repo.invoke("coverage.update")
    assert failing.returncode == 1 and "1 test failed, so coverage was not judged" in failing.stdout
    assert repo.read("sdk/baselines/coverage.json") == floors
    assert not (repo.root / ".gatewright/coverage/lcov.info").exists()


def test_only_a_complete_merge_of_matching_shards_is_judged(repo, coverage):
    first, second = Shard(1, 2), Shard(2, 2)
    tests = [f"sdk/tests/test_{number}.py" for number in range(9)]
    repo.write({"sdk/pyproject.toml": "", "sdk/src/a.py": SIGN, "sdk/src/b.py": SIGN})
    for shard, module in ((first, "a"), (second, "b")):
        repo.write({next(filter(shard.holds, tests)): case(module, "1) and sign(-1")})
    repo.commit()

    assert coverage.check(shard=first).outcome == "skipped"
    assert coverage.update(shard=first).exit_code == 2
    for verdict in (coverage.check(merge=True), coverage.update(merge=True)):
        assert verdict.outcome == "failed" and "shard 2/2 is missing" in verdict.reason
    assert not (repo.root / "sdk/baselines").exists()

    coverage.check(shard=second)
    parts = repo.root / ".gatewright/coverage/parts"
    (parts / "artifact").mkdir()
    shutil.move(parts / "2of2.json", parts / "artifact")
    assert (coverage.update(merge=True).outcome, coverage.floor()) == ("passed", 100)
    assert coverage.check(merge=True).details["tests"] == {"unit": 2}

    for change in (lambda: repo.write({"sdk/src/a.py": "x = 1"}), lambda: coverage.configure("seed = 2"), repo.commit):
        change()
        assert "another commit, or with other sources or settings: 1/2, 2/2" in coverage.check(merge=True).reason
        repo.git("checkout", "-q", "--", "sdk/src", "pyproject.toml")
