import pytest
from gatewright.core import git
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.engines import declared
from gatewright.engines.catalogue import catalogue
from hypothesis import given
from hypothesis import strategies as st
from support import FOUNDRY_TOML, Repo


def packages(repo):
    with repo.run() as run:
        return {package.name: sorted(package.kinds) for package in run.workspace.packages}


def tiers(repo, name):
    with repo.run() as run:
        return {file.path: sorted(file.tiers) for file in catalogue(run, run.workspace.named(name, "")).files}


def test_the_packages_below_one_are_not_those_whose_names_begin_alike(repo):
    folders = ("a", "a-b", "a.b", "a/x", "a/x/y", "a0", "ab")
    with repo.write({f"{folder}/package.json": {} for folder in folders}).run() as run:
        below = {each.folder: [p.folder for p in run.workspace.below(each)] for each in run.workspace.packages}
    assert (below[""], below["a"], below["a/x"], below["a-b"]) == ([*folders], ["a/x", "a/x/y"], ["a/x/y"], [])


def test_packages_are_folders_with_a_manifest_that_are_ours(repo):
    foreign = [
        "c/lib/dep/foundry.toml",
        "tools/gatewright/pyproject.toml",
        "dist/package.json",
        "x/node_modules/a/package.json",
    ]
    repo.write(
        dict.fromkeys(
            ["c/foundry.toml", "c/package.json", "my sdk/pyproject.toml", "lib/ui/package.json", *foreign], ""
        )
    )
    Repo.create(repo.root / "submodule").commit()
    assert packages(repo) == {"root": ["python"], "c": ["forge", "node"], "my sdk": ["python"], "ui": ["node"]}


def test_folders_of_one_name_are_told_apart(repo):
    repo.write(dict.fromkeys(["a/sdk/package.json", "b/sdk/package.json", "root/package.json"], "{}"))
    assert set(packages(repo)) == {"root", "a/sdk", "b/sdk", "./root"}


def test_a_deleted_package_is_gone_before_the_commit(repo):
    repo.write({"a/package.json": "{}"}).commit()
    (repo.root / "a/package.json").unlink()
    assert set(packages(repo)) == {"root"}


def test_settings_for_an_unknown_package_are_refused(repo):
    repo.write({"sdk/package.json": "{}"}).configure("packages.skd.owner = 'a'")
    with pytest.raises(UsageError, match="Did you mean `sdk`"):
        packages(repo)


def test_names_decide_the_tier_of_solidity_tests(repo):
    repo.write(
        {
            "c/foundry.toml": FOUNDRY_TOML,
            "c/test/Base.sol": "abstract contract Base { function invariant_a() public {} }",
            "c/test/Child.t.sol": "contract Child is Base { /* function testFork_no() public {} */ }",
            "c/test/Mixed.t.sol": "contract M { function test_a() public {} function testFork_b() external {} }",
            "c/test/A.fork.t.sol": "contract A { function test_a() public {} }",
            "c/test/fork/B.t.sol": "contract B is Base {}",
            "c/test/integration/C.t.sol": "contract C { function test_a() public {} function testForkX() private {} }",
        }
    )
    assert tiers(repo, "c") == {
        "test/Child.t.sol": ["invariant"],
        "test/Mixed.t.sol": ["fork", "unit"],
        "test/A.fork.t.sol": ["fork"],
        "test/fork/B.t.sol": ["fork"],
        "test/integration/C.t.sol": ["unit"],
    }


def test_configuration_overrides_the_patterns(repo):
    repo.write(
        {"s/package.json": "{}", **dict.fromkeys(["s/a.fork.test.ts", "s/b.e2e.test.ts", "s/net/c.test.ts"], "")}
    )
    repo.configure("tiers.fork.extra-paths = ['net/']\npackages.s.tiers.e2e.paths = []")
    assert tiers(repo, "s") == {"a.fork.test.ts": ["fork"], "b.e2e.test.ts": ["unit"], "net/c.test.ts": ["fork"]}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def test_a(): ...", {"unit"}),
        ("pytestmark = [pytest.mark.fork]\ndef test_a(): ...", {"fork"}),
        ("@pytest.mark.e2e\nclass TestA:\n def test_a(self): ...\ndef test_b(): ...", {"e2e", "unit"}),
        ("@mark.parametrize('x', [1, param(2, marks=mark.live)])\ndef test_a(x): ...", {"unit", "live"}),
        ("# pytest.mark.fork\ndef test_a(): ...", {"unit"}),
    ],
)
def test_markers_decide_the_tier_of_python_tests(source, expected):
    assert declared.pytest_tiers(source) == expected


@given(st.text(alphabet="abc {}();\"'/*\n\\", max_size=40))
def test_comments_declare_no_test(noise):
    hidden = noise.replace("*/", "") + " function test_hidden() public {} "
    found = declared.contracts(f"contract A {{ /* {hidden.replace('*/', '')} */ function test_real() public {{}} }}")
    assert [(each.name, list(each.tests)) for each in found] == [("A", ["test_real"])]


def test_git_state_before_and_after_the_first_commit(repo):
    assert git.state(repo.root).commit is None
    repo.commit()
    clean = git.State(repo.git("rev-parse", "HEAD"), repo.git("rev-parse", "HEAD^{tree}"), dirty=False)
    assert git.state(repo.root) == clean
    repo.write({"new": ""}).git("add", "new")
    staged = git.state(repo.root)
    assert (staged.commit, staged.index_tree, staged.dirty) == (clean.commit, repo.git("write-tree"), True)
    assert git.state(repo.write({"new": "edited"}).root) != staged


def test_a_missing_base_is_an_error_only_where_one_was_expected(repo, monkeypatch):
    assert git.required_base(repo.root, None) is None
    with pytest.raises(CouldNotRun, match="merge base with nope"):
        git.required_base(repo.root, "nope")
    monkeypatch.setenv("CI", "true")
    with pytest.raises(CouldNotRun, match="fetch-depth"):
        git.required_base(repo.root, None)
