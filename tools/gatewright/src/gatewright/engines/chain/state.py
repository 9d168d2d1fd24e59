"""Everything that makes up a chain at one moment, including what `evm_revert` does not put back."""

from __future__ import annotations

import gzip
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from gatewright.engines.chain.rpc import Rpc

Call = Sequence[Any]

# Settings that anvil has no call to read back. Clients report these calls, under their `anvil_` names.
AUTO_IMPERSONATE = "anvil_autoImpersonateAccount"
SET_INTERVAL, REMOVE_INTERVAL = "anvil_setBlockTimestampInterval", "anvil_removeBlockTimestampInterval"
IRREVERSIBLE = ("anvil_impersonateSignature", "anvil_setRpcUrl")
REPORTED = (AUTO_IMPERSONATE, SET_INTERVAL, REMOVE_INTERVAL, *IRREVERSIBLE)


class Dump(msgspec.Struct):
    """The parts of anvil's dump that are looked at; they stay encoded."""

    block: msgspec.Raw
    best_block_number: int
    accounts: msgspec.Raw


@dataclass(frozen=True)
class State:
    """Equal states are the same chain. `dump` can rebuild it on any node."""

    block_hash: str
    block_number: int
    accounts: bytes
    senders: frozenset[str]
    automine: bool
    block_time: int | None
    settings: tuple[Call, ...]
    reported: tuple[Call, ...]

    def calls(self, senders: Iterable[str]) -> list[Call]:
        """What brings a reverted node, on which `senders` can send, to this state. In any order."""
        return [
            *self.settings,
            *self.reported,
            *(("anvil_stopImpersonatingAccount", each) for each in set(senders) - self.senders),
            *(("anvil_impersonateAccount", each) for each in self.senders - set(senders)),
            # Any mode but automine is off already, or is replaced by setting the interval.
            ("evm_setAutomine", True) if self.automine else ("evm_setIntervalMining", self.block_time or 0),
        ]


def capture(rpc: Rpc, reported: Iterable[Call]) -> tuple[State, str]:
    """The node's state, and the dump that holds its blocks and accounts."""
    packed, info, senders, automine, block_time, latest = rpc.batch(
        ["anvil_dumpState"],
        ["anvil_nodeInfo"],
        ["eth_accounts"],
        ["anvil_getAutomine"],
        ["anvil_getIntervalMining"],
        ["eth_getBlockByNumber", "latest", False],
    )
    dump, chain = unpack(packed), info["environment"]
    # Loading a state without accounts restores the block's environment: coinbase, gas limit and fees.
    environment = {"block": dump.block, "best_block_number": dump.best_block_number, "accounts": {}}
    settings = (
        ("anvil_loadState", "0x" + msgspec.json.encode(environment).hex()),
        ("anvil_setChainId", chain["chainId"]),
        ("anvil_setNextBlockBaseFeePerGas", chain["baseFee"])
        if latest.get("baseFeePerGas")
        else ("anvil_setMinGasPrice", chain["gasPrice"]),
    )
    state = State(
        info["currentBlockHash"],
        dump.best_block_number,
        bytes(dump.accounts),
        frozenset(senders),
        automine,
        block_time,
        settings,
        _last_of_each(reported),
    )
    return state, packed


def unpack(packed: str) -> Dump:
    return msgspec.json.decode(gzip.decompress(bytes.fromhex(packed[2:])), type=Dump)


def _last_of_each(calls: Iterable[Call]) -> tuple[Call, ...]:
    last = {}
    for method, *params in calls:
        setting = SET_INTERVAL if method == REMOVE_INTERVAL else method
        last[setting, repr(params) if method in IRREVERSIBLE else ""] = (method, *params)
    return tuple(last.values())
