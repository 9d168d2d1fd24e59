"""Chain ids by the names that people give RPC aliases. The fork cache checks each against the endpoint's answer."""

import re

IDS = {
    "mainnet": 1,
    "sepolia": 11155111,
    "holesky": 17000,
    "hoodi": 560048,
    "optimism": 10,
    "optimism-sepolia": 11155420,
    "base": 8453,
    "base-sepolia": 84532,
    "arbitrum": 42161,
    "arbitrum-nova": 42170,
    "arbitrum-sepolia": 421614,
    "polygon": 137,
    "polygon-amoy": 80002,
    "bsc": 56,
    "avalanche": 43114,
    "avalanche-fuji": 43113,
    "gnosis": 100,
    "unichain": 130,
    "sonic": 146,
    "fantom": 250,
    "zksync": 324,
    "mantle": 5000,
    "celo": 42220,
    "linea": 59144,
    "berachain": 80094,
    "blast": 81457,
    "scroll": 534352,
}
_SPELLINGS = {
    "ethereum": "mainnet",
    "eth": "mainnet",
    "op": "optimism",
    "arb": "arbitrum",
    "matic": "polygon",
    "bnb": "bsc",
    "avax": "avalanche",
    "xdai": "gnosis",
}
_NOISE = {"rpc", "url", "uri", "node", "fork", "provider", "archive", "http", "endpoint", "alchemy", "infura", "one"}


def name_for(alias: str | None, variable: str | None) -> str:
    """The known chain that the alias, or else the variable, means; failing that, a name for its table."""
    known = (name for name in map(_plain, filter(None, (alias, variable))) if name in IDS)
    return next(known, None) or re.sub(r"[^A-Za-z0-9]+", "-", alias or _plain(variable or "")).strip("-") or "chain"


def _plain(label: str) -> str:
    """`ETH_RPC_URL` is Foundry's name for any chain's endpoint, so it says nothing."""
    if label == "ETH_RPC_URL":
        return ""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).lower()
    words = [_SPELLINGS.get(word, word) for word in re.findall(r"[a-z0-9]+", spaced) if word not in _NOISE]
    return "-".join([word for word in words if word != "mainnet"] or words[:1])
