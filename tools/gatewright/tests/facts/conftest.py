import pytest
from facts.helpers import ADDRESSES
from fork.fake_endpoint import FakeEndpoint
from fork.helpers import table
from gatewright.engines.fork import upstream


@pytest.fixture
def endpoint(repo, monkeypatch):
    monkeypatch.setattr(upstream, "FIRST_PAUSE", 0.001)
    repo.configure(table(ADDRESSES))
    with FakeEndpoint() as endpoint:
        monkeypatch.setenv("BASE_RPC_URL", endpoint.url)
        yield endpoint


@pytest.fixture
def second(repo, endpoint, monkeypatch):
    """The endpoint that confirms `base`."""
    repo.configure(table(f'{ADDRESSES}[tool.gatewright.facts.confirm.base]\nurl-env = ["SECOND"]\n'))
    with FakeEndpoint() as second:
        monkeypatch.setenv("SECOND", second.url)
        yield second
