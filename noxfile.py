"""Nox answers "which tests, on which runtime". Flags go after `--`: `nox -s unit -- --package sdk-py`."""

import nox
from gatewright import run_stage

NODES = ["20", "22", "24"]
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
RUNTIMES = [f"node{version}" for version in NODES] + [f"python{version}" for version in PYTHONS]

nox.options.sessions = ["lint", "typecheck", "unit"]
nox.options.default_venv_backend = "none"  # Gatewright provides each package's environment


@nox.session
def lint(session: nox.Session) -> None:
    """Linters and format checks, with no warning tolerated."""
    run_stage(session, "lint")


@nox.session
def typecheck(session: nox.Session) -> None:
    """solc, tsc and mypy."""
    run_stage(session, "typecheck")


@nox.session
def unit(session: nox.Session) -> None:
    """Tests that need no chain and no endpoint."""
    run_stage(session, "unit")


@nox.session
def invariant(session: nox.Session) -> None:
    """Foundry's stateful fuzzing."""
    run_stage(session, "invariant")


@nox.session
def integration(session: nox.Session) -> None:
    """Tests on a local chain."""
    run_stage(session, "integration")


@nox.session
def fork(session: nox.Session) -> None:
    """Tests on forked chains, through the cache."""
    run_stage(session, "fork")


@nox.session
def e2e(session: nox.Session) -> None:
    """The built packages as real processes, on a local chain."""
    run_stage(session, "e2e")


@nox.session
def live(session: nox.Session) -> None:
    """Tests that write to a real network."""
    run_stage(session, "live")


@nox.session
@nox.parametrize("runtime", RUNTIMES, ids=RUNTIMES)
def matrix(session: nox.Session, runtime: str) -> None:
    """Types and unit tests on one version of Node or Python."""
    run_stage(session, "matrix", runtime=runtime)


# Gatewright's own checks. Nothing from here on goes into a user's repository.

# Many images turn bytecode files off, which would have each command that these start compile the library anew.
LIBRARY_ENV = {"GATEWRIGHT_REGISTRIES_ONLY": "1", "PYTHONDONTWRITEBYTECODE": None}
PYTEST = ("-m", "pytest")


def in_library(session: nox.Session, *args: str) -> None:
    session.chdir("tools/gatewright")
    session.run("python", *args, *session.posargs, env=LIBRARY_ENV)


@nox.session
def selflint(session: nox.Session) -> None:
    """Linters, type checkers and the layer rule on the library, which is no package of the workspace."""
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy", "tools/gatewright/src", "tools/gatewright/hatch_build.py")
    session.run("python", "tools/gatewright/tests/javascript.py")
    session.chdir("tools/gatewright")
    session.run("lint-imports", "--no-cache")


@nox.session
def selftest(session: nox.Session) -> None:
    """The library's tests and, unless arguments narrow them, its coverage. `-- --update` raises the floors."""
    whole = session.posargs[:1] in ([], ["--update"])
    in_library(session, *(["tests/ratchet.py"] if whole else PYTEST), "--numprocesses=auto", "--dist=loadfile")


@nox.session
def acceptance(session: nox.Session) -> None:
    """Slow scenarios on whole repositories."""
    in_library(session, *PYTEST, "--override-ini=testpaths=tests/acceptance", "--timeout=1800")


@nox.session
def compat(session: nox.Session) -> None:
    """The gates on real third-party projects and packages."""
    in_library(session, *PYTEST, "--override-ini=testpaths=tests/compat", "--timeout=1800")


@nox.session
def bench(session: nox.Session) -> None:
    """The speed table. Name areas after `--` to run only those."""
    in_library(session, "-m", "benchmarks")
