"""One chain for a person: what tests start from, on a port of their choice, never reset."""

from __future__ import annotations

import os
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from gatewright.core.errors import CouldNotRun, UsageError, suggest
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.engines.chain.hook import checksummed
from gatewright.engines.chain.node import Node
from gatewright.engines.chain.recipe import recipe
from gatewright.engines.tier_rules import as_tier

if TYPE_CHECKING:
    from gatewright.engines.fork.session import Session


class Served(NamedTuple):
    node: Node
    addresses: dict[str, str]
    fork: Session | None

    def summary(self) -> Iterator[str]:
        rpc = self.node.anvil.rpc
        chain_id, block = (int(each, 16) for each in rpc.batch(["eth_chainId"], ["eth_blockNumber"]))
        accounts = {f"account {number}": each for number, each in enumerate(rpc.call("eth_accounts")[:3])}
        rows = {**self.addresses, **accounts}
        yield from (f"  {name:{max(map(len, rows))}}  {checksummed(rpc, value)}" for name, value in rows.items())
        yield f"Chain {chain_id} is at block {block}, on {self.node.anvil.url}. Ctrl-C stops it."

    def wait(self) -> NoReturn:
        """Until a stop signal, or the node's death. What the fork cache cannot answer is shown as it happens."""
        shown: set[str] = set()
        while not (death := self.node.death()):
            for fault in set(self.fork.faults() if self.fork else ()) - shown:
                log.warning("%s", fault)
                shown.add(fault)
            time.sleep(1)
        raise death


@contextmanager
def chain(run: Run, fork: str, port: int) -> Iterator[Served]:
    """Arguments after `--` are added to anvil's."""
    _require_free(port)
    run = as_tier(run, "fork" if fork else "integration")
    with ExitStack() as stack:
        session = stack.enter_context(_serve(run, fork)) if fork else None
        plan = recipe(run, session.chains[fork] if session else None)
        node = stack.enter_context(Node(run, (*plan.args, *run.options.extra), plan.state, port=port))
        node.restore(node.root)  # sets the clock by the deployment's last block
        yield Served(node, plan.addresses, session)


@contextmanager
def _serve(run: Run, name: str) -> Iterator[Session]:
    from gatewright.engines.fork import session

    if name not in run.config.fork:
        raise UsageError(f"--fork names `{name}`, which is no chain.", suggest(name, run.config.fork))
    with session.serve(run) as served:
        if name not in served.chains:
            raise CouldNotRun(f"`{name}` has neither an endpoint nor a cache.", "Set its `url-env` variable.")
        yield served


def _require_free(port: int) -> None:
    if port > 65535:
        raise UsageError(f"--port got {port}.", "Give a port up to 65535, or 0 for any free one.")
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise CouldNotRun(
            f"Port {port} is not free: {os.strerror(error.errno or 0)}.", "Give another with --port, or 0 for any."
        ) from None
