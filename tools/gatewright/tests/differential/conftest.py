import pytest
from differential import till
from gatewright.engines.chain import pool
from support import Repo


@pytest.fixture(scope="session")
def till_code(tmp_path_factory):
    return till.compiled(Repo.create(tmp_path_factory.mktemp("till")))


@pytest.fixture
def project(repo, till_code):
    """A repository with one contract's operations, and a correct SDK in each language."""
    return till.write(repo, till_code)


@pytest.fixture(scope="module")
def chains(tmp_path_factory):
    with Repo.create(tmp_path_factory.mktemp("pool")).run() as run, pool.serve(run) as served:
        yield served
