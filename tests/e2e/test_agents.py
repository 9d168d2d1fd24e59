"""Five agents share the vault for three days, each a process with a key of its own making, on a built SDK.

An agent answers "hello" with its address, and "day" with a list of what it tried. All are told of a day before
any is waited for, so their transactions mix. What is asserted holds in whatever order they land.
"""

import os
import sys
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import pytest
from kit import packages
from kit.child import Child
from kit.model import CAP, DAY, DOLLAR

DAYS = 3
DAILY_YIELD = 1_234_567_891
COMMANDS = {
    "sdk-ts": ("node", Path(__file__).with_name("agent.mjs")),
    "sdk-py": (sys.executable, Path(__file__).with_name("agent.py")),
}


class Agent(NamedTuple):
    """`meets` is what its strategy is there to reach."""

    strategy: str
    package: str
    funds: int
    meets: set[str]


AGENTS = [
    Agent("saver", "sdk-ts", 5_000 * DOLLAR, {"deposit"}),
    Agent("whale", "sdk-ts", 2 * CAP, {"CAP_EXCEEDED", "deposit", "redeem"}),
    Agent("trader", "sdk-py", 50_000 * DOLLAR, {"deposit", "redeem"}),
    Agent("nibbler", "sdk-py", 100 * DOLLAR, {"deposit", "redeem", "ZERO_ASSETS"}),
    Agent(
        "prober",
        "sdk-py",
        1_000 * DOLLAR,
        {"deposit", "INSUFFICIENT_SHARES", "BELOW_MINIMUM", "INSUFFICIENT_BALANCE", "COOLING_DOWN"},
    ),
]
each_agent = pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.strategy)


class History(NamedTuple):
    """By strategy, each agent's address and what it tried; and a share's price before and after each day."""

    addresses: dict[str, str]
    entries: dict[str, list[dict]]
    prices: list[Fraction]


@pytest.fixture(scope="module")
def history(contract):
    present = [agent for agent in AGENTS if packages.exists(agent.package)]
    with ExitStack() as stack:
        children = {
            each.strategy: stack.enter_context(start(each, contract.chain.url, contract.vault)) for each in present
        }
        addresses = {name: hello["address"] for name, hello in ask_all(children, "hello").items()}
        for agent in present:
            contract.chain.fund(addresses[agent.strategy], 10**18)
            contract.mint(addresses[agent.strategy], agent.funds)
        history = History(addresses, {name: [] for name in children}, [])
        for _ in range(DAYS):
            live_a_day(contract, children, history)
    return history


def start(agent, url, vault):
    return Child(*COMMANDS[agent.package], agent.strategy, url, vault)


def ask_all(children, message):
    for child in children.values():
        child.send(message)
    return {name: child.receive() for name, child in children.items()}


def live_a_day(contract, children, history):
    history.prices.append(share_price(contract))
    for name, entries in ask_all(children, "day").items():
        history.entries[name] += entries
    history.prices.append(share_price(contract))
    contract.mint(contract.vault, DAILY_YIELD)
    contract.chain.warp(DAY)


def share_price(contract):
    state = contract.state_of(contract.owner)
    return Fraction(state.total_assets + 1, state.total_shares + 1_000)


def total(entries, operation, key):
    return sum(entry[key] for entry in entries if (entry["operation"], entry["result"]) == (operation, "done"))


@pytest.mark.parametrize("package", COMMANDS)
def test_an_agent_loads_the_built_sdk_and_not_its_sources(package):
    packages.require(package)
    if package == "sdk-py" and "GATEWRIGHT_TIER" not in os.environ:
        pytest.skip("only `nox -s e2e` builds the wheel")
    agent = next(agent for agent in AGENTS if agent.package == package)
    with start(agent, "http://127.0.0.1", "0x") as child:  # "hello" needs no chain
        assert not Path(child.ask("hello")["sdk"]).is_relative_to(packages.FOLDER / package / "src")


@each_agent
def test_an_agent_met_what_its_strategy_is_for_and_what_its_previews_said(history, agent):
    packages.require(agent.package)
    entries = history.entries[agent.strategy]
    assert [entry["result"] for entry in entries] == [entry["previewed"] for entry in entries]
    assert {entry["operation"] if entry["result"] == "done" else entry["result"] for entry in entries} == agent.meets


@each_agent
def test_an_agents_own_books_match_the_chain(history, contract, agent):
    packages.require(agent.package)
    address, entries = history.addresses[agent.strategy], history.entries[agent.strategy]
    paid = total(entries, "deposit", "assets") - total(entries, "redeem", "assets")
    assert contract.assets_of(address) == agent.funds - paid
    assert contract.shares_of(address) == total(entries, "deposit", "shares") - total(entries, "redeem", "shares")


def test_the_agents_hold_every_share(history, contract):
    assert sum(map(contract.shares_of, history.addresses.values())) == contract.read(contract.vault, "totalSupply()")


def test_no_asset_is_lost(history, contract):
    minted = sum(agent.funds for agent in AGENTS if agent.strategy in history.addresses) + DAYS * DAILY_YIELD
    assert sum(map(contract.assets_of, [*history.addresses.values(), contract.vault, contract.treasury])) == minted


def test_the_treasury_got_the_previewed_fees(history, contract):
    fees = sum(total(entries, "deposit", "fee") for entries in history.entries.values())
    assert contract.assets_of(contract.treasury) == fees


def test_the_price_of_a_share_never_fell(history):
    assert history.prices == sorted(history.prices)


def test_the_vault_stayed_under_its_cap_and_can_pay_everyone(history, contract):
    assert contract.assets_of(contract.vault) <= CAP
    for address in history.addresses.values():
        contract.chain.impersonate(address)
        shares = contract.shares_of(address)
        contract.send(address, contract.vault, "redeem(uint256,address,address)", shares, address, address)
    assert contract.read(contract.vault, "totalSupply()") == 0
    assert contract.assets_of(contract.vault) < DOLLAR // 1_000  # only what rounding left
