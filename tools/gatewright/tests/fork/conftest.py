import pytest
from fork.fake_endpoint import FakeEndpoint
from fork.helpers import table
from gatewright.engines.fork import upstream


@pytest.fixture
def endpoint(repo, monkeypatch):
    """The endpoint of the chain `base`, which `repo` forks."""
    monkeypatch.setattr(upstream, "FIRST_PAUSE", 0.001)
    repo.configure(table())
    with FakeEndpoint() as endpoint:
        monkeypatch.setenv("BASE_RPC_URL", endpoint.url)
        yield endpoint
