import random
import subprocess
import sys
from pathlib import Path

import gatewright
import pytest
from gatewright.core.errors import GateFailed, UsageError
from gatewright.core.toolchain import Missing, poetry, python, uv
from packaging.specifiers import SpecifierSet
from semantic_version import NpmSpec, Version

RUNNING = "{}.{}".format(*sys.version_info)
APP = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["idna==3.7"]\n'


def environment_of(project, name="app", **options):
    run = project.run(**options)
    return python.environment(run, run.workspace.named(name, "the test"))


def version_in(found, name):
    code = f"import importlib.metadata as m; print(m.version({name!r}), end='')"
    return subprocess.check_output([found.python, "-I", "-c", code], text=True)


def test_the_root_package_uses_the_running_environment(project, no_children):
    run = project.write({"pyproject.toml": "[tool.gatewright]"}).run(python=RUNNING)
    package = run.workspace.named("root", "the test")
    no_children()
    assert python.environment(run, package).prefix == Path(sys.prefix)
    assert run.tools == {"python": sys.version.split()[0]}


def test_a_package_gets_its_own_pins_the_runner_and_the_plugin(project, no_children):
    project.write({"app/pyproject.toml": APP + '[dependency-groups]\ntest = ["six==1.16.0"]\ndocs = ["sphinx"]'})
    found = environment_of(project)
    assert [version_in(found, name) for name in ("idna", "six")] == ["3.7", "1.16.0"]
    subprocess.run([found.python, "-I", "-c", "import gatewright.core.errors, pytest, xdist"], check=True)
    assert not list(found.prefix.glob("lib/*/site-packages/sphinx"))
    assert [path.name for path in (project.root / "app").iterdir()] == ["pyproject.toml"]
    assert found.command("mypy")[-1] == f"--python-executable={found.python}"

    project.write({"app/pyproject.toml": APP.replace("3.7", "3.8")})
    assert version_in(environment_of(project), "idna") == "3.8"

    run = project.run()
    package = run.workspace.named("app", "the test")
    no_children()
    assert python.environment(run, package) == found


def test_a_member_that_the_running_environment_lacks_is_installed_from_the_roots_lockfile(project):
    root = '[project]\nname = "top"\nversion = "0"\n[tool.uv.workspace]\nmembers = ["app"]'
    project.write({"pyproject.toml": root, "app/pyproject.toml": APP + '[dependency-groups]\ntest = ["mccabe"]'})
    uv.call(project.run(), ["lock", f"--python={sys.executable}"], project.root).require("uv lock")
    found = environment_of(project)
    assert found.prefix.parent == project.root / ".gatewright/envs"
    assert version_in(found, "idna") == "3.7"
    assert version_in(found, "mccabe")

    before = (project.root / "uv.lock").read_bytes()
    project.write({"app/pyproject.toml": APP.replace("3.7", "3.8") + '[dependency-groups]\ntest = ["mccabe"]'})
    with pytest.raises(GateFailed, match=r"uv\.lock does not match.*Run `uv lock`"):
        environment_of(project)
    assert (project.root / "uv.lock").read_bytes() == before


def test_a_root_whose_pins_the_running_environment_breaks_gets_its_own(project):
    project.write({"pyproject.toml": APP, "requirements-dev.txt": "# ours\ngatewright", "src/app.py": ""})
    found = environment_of(project, "root")
    assert version_in(found, "idna") == "3.7"
    code = "import app, gatewright; print(gatewright.__file__, end='')"
    linked = subprocess.check_output([found.python, "-I", "-c", code], text=True)
    assert Path(linked).samefile(gatewright.__file__)


def test_a_missing_version_is_an_error_even_behind_a_shim(project, empty_home, empty_cache, on_path):
    on_path("python3.99", f'exec "{sys.executable}" "$@"')
    with pytest.raises(Missing, match=r"Python 3\.99 is not installed"):
        python.interpreter(project.run(offline=True), "3.99")


def test_an_interpreter_is_asked_its_version_whatever_its_name(project, empty_cache, on_path):
    (on_path.folder / "python3.99").symlink_to(sys.executable)
    with pytest.raises(Missing):
        python.interpreter(project.run(offline=True), "3.99")


@pytest.mark.parametrize(("required", "message"), [("<3.10", "3.11 or newer"), ("three", "no range")])
def test_a_python_range_that_cannot_be_met_is_refused(project, required, message):
    project.write({"app/pyproject.toml": APP.replace(">=3.11", required)})
    with pytest.raises(UsageError, match=message):
        environment_of(project)


def test_poetrys_carets_and_tildes_mean_what_they_do_on_npm():
    draw = random.Random(1)

    def version(parts):
        return ".".join(str(draw.randrange(3)) for _ in range(parts))

    for _ in range(500):
        constraint, candidate = draw.choice("^~") + version(draw.randint(1, 3)), version(3)
        expected = Version(candidate) in NpmSpec(constraint)
        assert (candidate in SpecifierSet(poetry.specifier(constraint))) is expected, (constraint, candidate)


@pytest.mark.parametrize(
    ("spec", "line"),
    [
        ("*", "a"),
        ("1.2.*", "a==1.2.*"),
        (">= 1, != 1.5", "a>=1,!=1.5"),
        ({"version": "~=1.2", "extras": ["x"], "markers": "os_name == 'nt'"}, "a[x]~=1.2 ; os_name == 'nt'"),
        ({"path": "../a b"}, "a @ file:///a%20b"),
    ],
)
def test_poetry_requirements(spec, line):
    assert poetry.requirement(Path("/app"), "a", spec) == line
