"""Watches an execution. Only the chain can refuse: an SDK that throws without asking it has proved nothing."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from gatewright.core.errors import CouldNotRun, GatewrightError
from gatewright.engines.differential import loading
from gatewright.engines.differential.operation import Refused, Skip
from gatewright.engines.differential.world import Executed, World

_REVERTED, _INTERNAL = 3, -32603
_REFUSAL = re.compile(r"execution reverted|EVM error|out of gas|insufficient funds", re.IGNORECASE)


class Broken(Exception):
    """The operation or its adapter does not do what the harness needs."""


class Refusal(NamedTuple):
    why: str


def attempt(world: World, execute: Callable[[], Any]) -> Executed | Refusal:
    require_endpoint(world)
    world.lease.errors.clear()
    before, result, raised = world.block_number, None, None
    try:
        result = execute()
    except (Skip, GatewrightError):
        raise
    except Exception as error:
        raised = error
    require_endpoint(world)
    blocks = range(before + 1, world.block_number + 1)
    receipts = [receipt for block in blocks for receipt in world.rpc("eth_getBlockReceipts", hex(block))]
    if any(receipt["status"] != "0x1" for receipt in receipts):
        return Refusal("The transaction was mined, and reverted.")
    return Executed(result, receipts) if receipts and not raised else _refusal(world, raised)


def require_endpoint(world: World) -> None:
    """Raise if a fork could not get its state, even where the SDK swallowed the error."""
    for error in world.lease.errors if world.fork else ():
        if error.get("code") == _INTERNAL and not is_refusal(error):
            raise CouldNotRun(f"The fork `{world.fork}` could not answer.", output=str(error.get("message")))


def is_refusal(error: dict[str, Any]) -> bool:
    return error.get("code") == _REVERTED or bool(_REFUSAL.match(str(error.get("message"))))


def _refusal(world: World, raised: Exception | None) -> Refusal:
    refusals = [error["message"] for error in world.lease.errors if is_refusal(error)]
    if raised and (refusals or isinstance(raised, Refused)):
        return Refusal(loading.summary(raised))
    if refusals:
        return Refusal(f"{refusals[-1][:300]}.")
    if raised:
        problem = f"`execute` raised, and the chain had refused nothing. {loading.summary(raised)}"
        raise Broken(f"{problem} It must reach the chain whatever the preview says.") from raised
    raise Broken("`execute` returned, and no transaction was mined. It must send one and wait for it.")
