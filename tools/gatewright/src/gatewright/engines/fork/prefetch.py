"""Fetches a list of keys in concurrent batches, so that a new block costs round trips by the dozen."""

import asyncio
import time
from collections.abc import Iterable
from itertools import islice

from gatewright.core.log import log
from gatewright.engines.fork import methods
from gatewright.engines.fork.block import BlockCache
from gatewright.engines.fork.methods import Query, RpcError
from gatewright.engines.fork.store import NULL
from gatewright.engines.fork.upstream import BATCH, Declined

BATCHES_AT_ONCE = 4
_PROGRESS_SECONDS = 5


async def prefetch(block: BlockCache, keys: Iterable[str]) -> int:
    """Fetch what `block` lacks of `keys`, while it goes on serving. Returns how many it holds of them.

    Stops at the first failure of the endpoint. A key that has no answer at this block is left out.
    """
    waiting = iter(keys)
    held, told = 0, time.monotonic()

    async def work() -> None:
        nonlocal held, told
        while batch := list(islice(waiting, BATCH)):
            reads, failed = await block.fetch_many(batch)
            for query, error in failed:
                if not _is_harmless(query, error):
                    raise error
            held += reads - len(failed)
            if time.monotonic() > told + _PROGRESS_SECONDS:
                told = time.monotonic()
                log.info("prefetched %s keys of block %s", f"{held:,}", block.number)

    workers = [asyncio.ensure_future(work()) for _ in range(BATCHES_AT_ONCE)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
    return held


async def ask_again(block: BlockCache) -> None:
    """Look up once more each hash that the endpoint did not know."""
    for query in filter(None, (methods.from_key(key, block.number) for key in block.store.keys_of(NULL))):
        await block.refetch(query)


def _is_harmless(query: Query, error: Exception) -> bool:
    """A call may revert at this block, and history may be out of range. Plain state must be there."""
    return isinstance(error, RpcError) or (isinstance(error, Declined) and not query.is_state)
