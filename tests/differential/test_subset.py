"""A few fixed cases on every change. `invoke differential.run` runs many more."""

import pytest
from gatewright.differential import check_subset
from kit import packages


@pytest.mark.fork
@pytest.mark.skipif(not packages.exists("contracts"), reason="needs packages/contracts")
@pytest.mark.parametrize("sdk", ["sdk-py", "sdk-ts"])
def test_previews_agree_with_the_chain(chain, sdk):
    check_subset(chain, sdk)
