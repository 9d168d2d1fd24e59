import pytest
from support import FOUNDRY_TOML, PRAGMA

PYTHON, SOLIDITY = "import os\nx=1\n", f"{PRAGMA}contract   A {{}}"


@pytest.fixture
def untidy(repo):
    repo.write({"foundry.toml": FOUNDRY_TOML, **dict.fromkeys(["a.py", "b.py", "lib/theirs/c.py"], PYTHON)})
    repo.write({"ruff.toml": "line-length = 120\n"})  # for noxfile.py
    return repo.write(dict.fromkeys(["src/A.sol", "src/B.sol", "spec/C.sol"], SOLIDITY)).commit()


def rewritten(repo, task, *flags):
    assert repo.invoke(task, *flags).returncode == 0
    return sorted(repo.receipt(task)["details"]["rewritten"])


def test_fmt_corrects_the_files_that_lint_checks_and_no_others(untidy):
    for link, target in {"dead.py": "nowhere", "linked.py": "lib/theirs/c.py"}.items():
        (untidy.root / link).symlink_to(target)
    assert "`invoke fmt`" in untidy.nox("lint").stdout
    expected = ["a.py", "b.py", "src/A.sol", "src/B.sol"]
    assert rewritten(untidy, "fmt") == untidy.git("diff", "--name-only").split() == expected
    assert (untidy.read("a.py"), untidy.nox("lint").returncode) == ("x = 1\n", 0)
    assert untidy.write({"a.py": "print(unknown)\n"}).invoke("fmt").returncode == 1


@pytest.mark.parametrize(("task", "expected"), [("fmt", ["a.py", "src/A.sol"]), ("forge.fmt", ["src/A.sol"])])
def test_only_the_files_that_a_flag_names_are_rewritten(untidy, task, expected):
    assert rewritten(untidy, task, "--path", "a.py", "--path", "src/A.sol", "--path", "spec") == expected
    assert untidy.git("diff", "--name-only").split() == expected
    untidy.write({"a.py": f"{PYTHON}\n", "src/A.sol": f"{SOLIDITY}\n\n"})
    assert rewritten(untidy, task, "--changed", "--base", "HEAD") == expected
    assert (untidy.read("b.py"), untidy.read("src/B.sol")) == (PYTHON, SOLIDITY)


@pytest.mark.parametrize("task", ["fmt", "forge.fmt", "forge.build", "forge.test"])
def test_no_change_is_a_named_skip(untidy, task):
    assert untidy.invoke(task, "--changed", "--base", "HEAD").returncode == 0
    assert (untidy.receipt(task)["outcome"], untidy.receipt(task)["reason"]) == ("skipped", "Nothing has changed.")


@pytest.mark.parametrize("task", ["fmt", "fork.facts", "fork.prune", "audit.quality"])
def test_a_flag_after_the_dashes_is_refused_where_nothing_would_get_it(untidy, task):
    result = untidy.invoke(task, "--", "--check")
    assert (result.returncode, "passes nothing on" in result.stdout, untidy.git("diff")) == (2, True, "")


def test_fmt_does_not_pass_for_a_package_that_has_only_a_lint_script(repo):
    result = repo.write({"package.json": {"scripts": {"lint": "true"}}, "a.js": ""}).invoke("fmt", "--path", "a.js")
    assert (result.returncode, "`fmt` runs no script" in result.stdout) == (1, True)


def test_forge_fmt_leaves_alone_what_prettier_formats(untidy):
    untidy.write({".prettierrc": "{}", "package.json": {"devDependencies": {"prettier-plugin-solidity": "1"}}})
    result = untidy.invoke("forge.fmt")
    assert (result.returncode, "`invoke fmt`" in result.stdout, untidy.read("src/A.sol")) == (2, True, SOLIDITY)


def test_a_lint_script_runs_where_the_only_script_file_is_a_binding(repo):
    manifest = {"scripts": {"lint": "exit 1"}, "gatewright-bindings": {"abi.ts": "c:C"}}
    assert repo.write({"sdk/package.json": manifest, "sdk/abi.ts": ""}).nox("lint", "--package", "sdk").returncode == 1
    assert repo.outcomes("lint") == {"lint script": "failed"}
