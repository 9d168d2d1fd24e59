import pytest
from gatewright.engines.chain import pool
from support import Repo


@pytest.fixture(scope="module")
def shared_pool(tmp_path_factory):
    """A pool of chains with nothing deployed."""
    with Repo.create(tmp_path_factory.mktemp("pool")).run() as run, pool.serve(run) as served:
        yield served
    assert served.faults() == []


@pytest.fixture
def lease(shared_pool):
    with shared_pool.lease() as leased:
        yield leased
