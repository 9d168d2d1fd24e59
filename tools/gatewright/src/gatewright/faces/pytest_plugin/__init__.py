"""The fixtures `w3`, `chain`, `accounts` and `deployment`, with a clean chain for every test.

This runs in the package's own environment. It imports the standard library and pytest, and web3 only when
a test asks for `w3`.
"""

from types import ModuleType

import pytest

from gatewright.engines.chain.controls import Chain
from gatewright.faces.pytest_plugin import fixtures
from gatewright.faces.pytest_plugin.isolation import Isolation

__all__ = ["Chain"]

_FIXTURES = "gatewright-fixtures"
_MARKERS = {
    "integration": "uses a local chain",
    "e2e": "uses a local chain and real processes",
    "fork(chain)": "uses a fork of the named chain, by default the first",
    "live": "writes to a real network",
}


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    """Offer a copy of the fixtures, from which this session can take some away."""
    offered = ModuleType(_FIXTURES)
    vars(offered).update(vars(fixtures))
    pluginmanager.register(offered, _FIXTURES)


def pytest_configure(config: pytest.Config) -> None:
    for marker, meaning in _MARKERS.items():
        config.addinivalue_line("markers", f"{marker}: {meaning}")
    config.stash[fixtures.ISOLATION] = Isolation(config)
    config.pluginmanager.register(config.stash[fixtures.ISOLATION])
    _give_way(config.pluginmanager)


def _give_way(plugins: pytest.PytestPluginManager) -> None:
    """A conftest's fixture hides ours anyway. Among plugins the last loaded would win, in no set order."""
    offered = plugins.get_plugin(_FIXTURES)
    others = [each for name, each in plugins.list_name_plugin() if each is not offered and "conftest" not in name]
    for name in ("w3", "chain", "accounts", "deployment"):
        kind = type(getattr(offered, name))
        if any(type(getattr(each, "__dict__", {}).get(name)) is kind for each in others):
            delattr(offered, name)
