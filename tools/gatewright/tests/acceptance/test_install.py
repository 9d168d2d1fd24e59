"""From the README's install lines to a passing `verify`, with nothing of this environment on PATH but uv."""

import os
import re
import shlex
import shutil
import tarfile
import zipfile

import pytest
import tomlkit
from support import BIN, CHECKOUT, Repo

SOURCE = "./gatewright/tools/gatewright"


def section(page, heading):
    """The prose under a heading, and the shell block that follows it."""
    return re.search(rf"(?s)# {re.escape(heading)}\n(.*?)```sh\n(.*?)```", page).groups()


def install_lines():
    return section((CHECKOUT / "README.md").read_text(), "Use it in your repository")[1]


class Desk(Repo):
    """A user's folder, which holds a clone named `gatewright`."""

    def sh(self, lines):
        """The output of `lines`, all of which must succeed."""
        tools = self.root / "bin"
        path = os.pathsep.join([str(tools), *(each for each in os.get_exec_path() if each != str(BIN))])
        env = {"PATH": path, "UV_TOOL_DIR": str(self.root / "uv-tools"), "UV_TOOL_BIN_DIR": str(tools)}
        result = self.call("sh", "-ec", f"unset VIRTUAL_ENV\n{lines}", env=env)
        assert result.returncode == 0
        return result.stdout

    def follow_the_readme(self, source):
        lines = install_lines()
        assert SOURCE in lines and lines.endswith("invoke verify\n")
        shutil.rmtree(self.root / "my-protocol", ignore_errors=True)
        self.sh(lines.replace(SOURCE, shlex.quote(source)))
        made = Repo(self.root / "my-protocol")
        assert made.receipt("verify")["outcome"] == "passed" and made.git("status", "--porcelain") == ""


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("desk"))
    Repo.example(desk.root / "gatewright")
    (desk.root / "bin").mkdir()
    (desk.root / "bin/uv").symlink_to(BIN / "uv")
    return desk


@pytest.fixture(scope="module")
def built(desk):
    """The sdist, and the wheel that uv builds from it."""
    desk.sh(f"uv build --out-dir dist {SOURCE}")
    return [next(desk.root.glob(f"dist/*.{suffix}")) for suffix in ("tar.gz", "whl")]


def test_from_a_wheel(desk, built):
    desk.follow_the_readme(str(built[1]))


def test_from_a_git_url(desk):
    desk.follow_the_readme(f"git+{(desk.root / 'gatewright').as_uri()}#subdirectory=tools/gatewright")


def test_the_clone_and_the_sdist_write_the_same_repository(desk, built):
    install = install_lines().splitlines()[0]
    desk.sh(f"{install}\ngatewright new a/same")
    desk.sh(f"uv tool run --isolated --from {shlex.quote(str(built[0]))} gatewright new b/same")
    assert len({Repo(desk.root / parent / "same").git("rev-parse", "HEAD^{tree}") for parent in "ab"}) == 1
    assert "carries no template" in desk.sh("cd a/same\nuv run gatewright upgrade . || test $? = 2")


def test_the_distributions_hold_no_tests(built):
    with tarfile.open(built[0]) as sdist, zipfile.ZipFile(built[1]) as wheel:
        names = [*sdist.getnames(), *wheel.namelist()]
    assert len([name for name in names if name.endswith("template.zip")]) == 2
    assert not [name for name in names if "/tests/" in name or "/benchmarks/" in name]


def edit_as_told(repo, prose):
    """Follow each sentence of the form: In `FILE`, delete some lines, or some tables under `[tool.gatewright]`."""
    for name, rest in re.findall(r"In `([^`]+)`, delete (.*?`)\.", " ".join(prose.split())):
        words, _, tables = (re.findall(r"`([^`]+)`", part) for part in rest.partition("`[tool.gatewright]`"))
        lines = [line for line in repo.read(name).splitlines(True) if not any(word in line for word in words)]
        document = tomlkit.parse("".join(lines))
        for table in document["tool"]["gatewright"].keys() - {*tables} if "every table but" in rest else tables:
            del document["tool"]["gatewright"][table]
        (repo.root / name).write_text(document.as_string())


def without(desk, package):
    """A new repository, from which `package` was removed as its README says."""
    made = Repo(desk.root / f"without-{package.split()[0]}")
    assert desk.call("gatewright", "new", made.root).returncode == 0
    prose, commands = section(made.read("README.md"), f"Without {package}")
    edit_as_told(made, prose)
    desk.sh(f"cd {made.root.name}\n{commands}")
    return made.commit()


def test_without_the_example_verify_lacks_only_a_test(desk):
    made = without(desk, "any of it")
    desk.sh(f"cd {made.root.name}\nuv run invoke verify --profile nightly || test $? = 1")
    assert [stage for stage, outcome in made.outcomes("verify").items() if outcome in ("failed", "error")] == ["unit"]
    assert "no test to run" in made.receipt("unit")["reason"]


@pytest.mark.parametrize("package", ["sdk-py", "sdk-ts", "contracts"])
def test_each_example_package_can_be_removed_as_the_new_readme_says(desk, package):
    made = without(desk, package)
    desk.sh(f"cd {made.root.name}\nuv run invoke verify --quiet --profile nightly --forge-profile default")
    assert not (made.root / "packages" / package).exists() and made.git("status", "--porcelain") == ""
