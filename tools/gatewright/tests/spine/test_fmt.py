from support import FOUNDRY_TOML, PRAGMA


def test_fmt_corrects_the_files_that_lint_checks_and_no_others(repo):
    untidy = "import os\nx=1\n"
    repo.write({"tool.py": untidy, "lib/theirs/tool.py": untidy, "foundry.toml": FOUNDRY_TOML})
    repo.write({"src/A.sol": f"{PRAGMA}contract   A {{}}"})
    assert "`invoke fmt`" in repo.nox("lint").stdout
    assert (repo.invoke("fmt").returncode, repo.nox("lint").returncode) == (0, 0)
    assert (repo.read("tool.py"), repo.read("lib/theirs/tool.py")) == ("x = 1\n", untidy)
    assert repo.write({"tool.py": "print(unknown)\n"}).invoke("fmt").returncode == 1


def test_forge_fmt_leaves_alone_what_prettier_formats(repo):
    source = f"{PRAGMA}contract   A {{}}"
    repo.write({"foundry.toml": FOUNDRY_TOML, "src/A.sol": source, ".prettierrc": "{}"})
    result = repo.write({"package.json": {"devDependencies": {"prettier-plugin-solidity": "1"}}}).invoke("forge.fmt")
    assert (result.returncode, "`invoke fmt`" in result.stdout, repo.read("src/A.sol")) == (2, True, source)
