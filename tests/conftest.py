"""Fixtures for the tests that cross packages. This file also puts `kit` on the import path."""

import pytest
from kit import packages, sdks


@pytest.fixture(scope="session")
def contract(w3, chain, accounts, deployment):
    packages.require("contracts")
    from kit.contract import Contract  # loads web3, which a run of chain-free tests should not wait for

    return Contract(w3, chain, accounts, deployment)


@pytest.fixture(scope="session")
def sdk_py():
    packages.require("sdk-py")
    return sdks.Python()


@pytest.fixture(scope="session")
def sdk_ts():
    packages.require("sdk-ts")
    with sdks.TypeScript() as sdk:
        yield sdk


@pytest.fixture(params=["sdk_py", "sdk_ts"])
def sdk(request):
    return request.getfixturevalue(request.param)
