"""They have session scope so that fixtures of any scope can use them; `isolation` keeps tests apart."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING

import pytest

from gatewright.engines.chain.controls import Chain
from gatewright.faces.pytest_plugin.isolation import Isolation
from gatewright.faces.pytest_plugin.layers import Layers

if TYPE_CHECKING:
    from web3 import Web3

ISOLATION = pytest.StashKey[Isolation]()


@pytest.fixture(scope="session")
def _gatewright_chain(pytestconfig: pytest.Config) -> Iterator[Layers]:
    with pytestconfig.stash[ISOLATION].leased() as layers:
        yield layers


@pytest.fixture(scope="session")
def w3(_gatewright_chain: Layers) -> Web3:
    """A `Web3` on this worker's chain. What a test does to the chain, or to this object, is undone after it."""
    if not find_spec("web3"):
        pytest.fail("`w3` needs web3. Add it to this package's test dependencies: `uv add --dev web3`.", pytrace=False)
    return _gatewright_chain.web3()


@pytest.fixture(scope="session")
def chain(_gatewright_chain: Layers) -> Chain:
    """The chain's controls: warp, mine, fund, impersonate, set_code, set_storage, and its `url`."""
    return Chain(_gatewright_chain.lease)


@pytest.fixture(scope="session")
def accounts(_gatewright_chain: Layers) -> list[str]:
    """The funded addresses that the node signs for. The first one ran the deploy hook."""
    return _gatewright_chain.lease.accounts


@pytest.fixture(scope="session")
def deployment(_gatewright_chain: Layers) -> dict[str, str]:
    """Addresses by name: what the deploy hook returned, and on a fork the chain's `addresses`."""
    return _gatewright_chain.lease.deployment
