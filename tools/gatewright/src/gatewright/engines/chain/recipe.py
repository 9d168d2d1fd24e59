"""How the nodes of one kind are started: anvil's arguments, and the deployment that each one loads."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gatewright.core.errors import UsageError, suggest
from gatewright.core.run import Run
from gatewright.engines.chain import deployment

if TYPE_CHECKING:
    from gatewright.engines.fork.session import ServedChain

# 2026-01-01. With the wall clock, a stored deployment would be older on every run, and a fresh one not.
GENESIS_TIME = 1_767_225_600
# These describe a new chain. A fork takes them from the chain that it forks.
_LOCAL_ONLY = {"--chain-id", "--timestamp", "--number", "--init", "--load-state"}
_TAKE_A_FILE = {"--init", "--load-state"}


class Recipe(NamedTuple):
    args: tuple[str, ...]
    state: str | None
    addresses: dict[str, str]


def recipe(run: Run, fork: ServedChain | None) -> Recipe:
    for name in run.config.chain.deploy_on_forks:
        if name not in run.config.fork:
            raise UsageError(f"`deploy-on-forks` names `{name}`, which is no chain.", suggest(name, run.config.fork))
    return _forked(run, fork) if fork else _local(run)


def _local(run: Run) -> Recipe:
    args = _own_arguments(run, leave_out=set())
    if "--timestamp" not in args:
        args += ("--timestamp", str(GENESIS_TIME))
    if not (hook := run.config.chain.deploy):
        return Recipe(args, None, {})
    made = deployment.cached(run, hook, args)
    return Recipe(args, made.state, made.addresses)


def _forked(run: Run, fork: ServedChain) -> Recipe:
    # Storing and retrying are the cache's jobs; anvil's own cache would be shared between workers.
    source = ("--fork-url", fork.url, "--fork-block-number", str(fork.block))
    args = (*source, "--no-storage-caching", "--no-rate-limit", "--retries", "0", *_own_arguments(run, _LOCAL_ONLY))
    hook = run.config.chain.deploy
    if not hook or fork.name not in run.config.chain.deploy_on_forks:
        return Recipe(args, None, fork.addresses)
    # Once in each run: a stored state would keep the hook's reads out of the fork cache, and the next
    # change to the contracts could not be tested offline.
    made = deployment.fresh(run, hook, args)
    return Recipe(args, made.state, {**fork.addresses, **made.addresses})


def _own_arguments(run: Run, leave_out: set[str]) -> tuple[str, ...]:
    """`anvil-args`, with `--flag=value` as two words and with files found from the root."""
    given = run.config.chain.anvil_args
    words = [part for word in given for part in (word.split("=", 1) if word.startswith("--") else [word])]
    return tuple(
        str(run.root / word) if before in _TAKE_A_FILE else word
        for before, word in zip(["", *words], words, strict=False)
        if not leave_out & {before, word}
    )
