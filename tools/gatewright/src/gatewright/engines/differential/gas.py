"""Replays an SDK's transaction some time after its estimate, as happens when it waits for a block."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gatewright.engines.chain.rpc import RpcError
from gatewright.engines.differential.attempt import is_refusal
from gatewright.engines.differential.records import GasSample
from gatewright.engines.differential.world import World

_KEPT = ("from", "to", "input", "value", "accessList", "authorizationList")


def sample(world: World, transactions: Sequence[dict[str, Any]], delay: int) -> GasSample:
    """Measures the last transaction. Those before it, such as an approval, are only sent."""
    *before, last = ({key: each[key] for key in _KEPT if each.get(key)} for each in transactions)
    for sender in {each["from"] for each in transactions}:
        world.impersonate(sender)
    for call in before:
        _mined(world, call, _estimate(world, call))
    estimate, limit = _estimate(world, last), int(transactions[-1]["gas"], 16)
    world.set_next_timestamp(world.timestamp + delay)
    try:
        # What is used is net of refunds, and of the 64th that each call holds back: too little as a limit.
        needed = _estimate(world, last)
    except RpcError as error:
        if not is_refusal({"code": error.code, "message": error.message}):
            raise
        return GasSample(delay, estimate, limit, None, None)
    return GasSample(delay, estimate, limit, needed, _mined(world, last, needed))


def _estimate(world: World, call: dict[str, Any]) -> int:
    return int(world.rpc("eth_estimateGas", call, "pending"), 16)


def _mined(world: World, call: dict[str, Any], limit: int) -> int:
    """The gas that it used."""
    receipt = world.rpc("eth_getTransactionReceipt", world.rpc("eth_sendTransaction", {**call, "gas": hex(limit)}))
    if not receipt or receipt["status"] != "0x1":
        raise RuntimeError(f"The transaction failed with the {limit:,} gas that anvil had just estimated.")
    return int(receipt["gasUsed"], 16)
