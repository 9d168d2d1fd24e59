import os
import sys

import pytest
from gatewright.core import secrets
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from support import Repo

os.environ["GATEWRIGHT_REGISTRIES_ONLY"] = "1"
# The product behaves differently in CI; a test of that sets these itself.
for name in [name for name in os.environ if name == "CI" or name.startswith("GITHUB_")]:
    del os.environ[name]

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")
# Hypothesis also draws literals from whichever modules a worker has imported, which no seed holds still.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture
def repo(tmp_path):
    """An empty repository, at a path with a space and a letter outside ASCII."""
    return Repo.create(tmp_path / "my répo")


@pytest.fixture(autouse=True)
def _forget_secrets(monkeypatch):
    monkeypatch.setattr(secrets, "_known", ())


@pytest.fixture(autouse=True)
def _usual_recursion_limit():
    """Importing web3 lifts it past what the C stack holds, for every later test of this worker."""
    sys.setrecursionlimit(1000)


@pytest.fixture(autouse=True)
def _no_terminal_width(monkeypatch):
    """xdist gives its workers one, and the commands that tests start would wrap their tables to it."""
    monkeypatch.delenv("COLUMNS", raising=False)
