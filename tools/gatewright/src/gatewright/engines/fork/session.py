"""The fork cache as one stage sees it. The server's libraries load only when it is served."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from gatewright.core.errors import GatewrightError, UsageError
from gatewright.core.run import Run
from gatewright.engines.fork import aliases, endpoints, sources
from gatewright.engines.fork.journal import Journal
from gatewright.engines.fork.sources import Source
from gatewright.engines.report import ForkUse

if TYPE_CHECKING:
    from gatewright.engines.forge import Forge
    from gatewright.engines.fork.service import Service


class ServedChain(NamedTuple):
    """`url` is the cache's. `addresses` are those of the chain's table."""

    name: str
    chain_id: int
    block: int
    url: str
    addresses: dict[str, str]


class Session:
    """`url` gives the cache's URL for any name. `faults`, `usage` and `notes` are final after `serve`'s block."""

    def __init__(self, run: Run, service: Service) -> None:
        self._run, self.service, self.url = run, service, service.listen()
        self.chains = {
            name: ServedChain(name, chain.settings.chain_id, chain.pin.number, self.url(name), chain.settings.addresses)
            for name, chain in service.chains.items()
        }
        self.default = next(iter(self.chains.values()))

    @property
    def env(self) -> dict[str, str]:
        """The cache's URL under each name that holds an endpoint, and FORK_<CHAIN>_<KEY> for the rest."""
        env: dict[str, str] = {}
        for name, chain in reversed(self.chains.items()):
            facts = {**chain.addresses, "url": chain.url, "block": str(chain.block)}
            env |= {re.sub(r"\W", "_", f"FORK_{name}_{key}").upper(): value for key, value in facts.items()}
            env |= dict.fromkeys(endpoints.variables(self._run, name), chain.url)
        return env

    def foundry_env(self, declared: dict[str, Any]) -> dict[str, str]:
        """`env`, and what turns Foundry's tools to the cache, given a project's `[rpc_endpoints]`."""
        return {
            **self.env,
            "FOUNDRY_RPC_ENDPOINTS": aliases.redirected(self._run, declared, self.url),
            "FOUNDRY_NO_STORAGE_CACHING": "true",
            "FOUNDRY_NO_RPC_RATE_LIMIT": "true",
        }

    def for_forge(self, forge: Forge) -> tuple[dict[str, str], list[str]]:
        """The variables and the arguments for `forge test`."""
        declared = forge.config.get("rpc_endpoints") or {}
        env = self.foundry_env(declared)
        if forked := next((name for name in self.chains if self._run.config.fork[name].fork_url), None):
            return env, ["--fork-url", forked, "--fork-block-number", str(self.chains[forked].block)]
        if (direct := forge.config.get("eth_rpc_url")) and direct not in {*declared, *self.chains}:
            raise UsageError(
                f"{forge.package.from_root('foundry.toml')} sets `eth_rpc_url`, which would bypass the cache.",
                "Make it an alias, or set `fork-url = true` in the chain's table.",
            )
        return env, []

    def faults(self) -> list[str]:
        return self.service.journal.faults()

    def usage(self) -> list[ForkUse]:
        return self.service.usage()

    def notes(self) -> list[str]:
        return [*self._per_block(), *self.service.journal.notes()]

    def _per_block(self) -> Iterator[str]:
        for name, chain in self.service.chains.items():
            for block in list(chain.blocks.values()):
                where = f"`{name}` at block {block.number}"
                yield from (f"Shim `{shim}` of {where}: {value}" for shim, value in block.shims.items())
                if causes := ", ".join(f"{n} after {cause}" for cause, n in block.tally.retries.items()):
                    yield f"Retries for {where}: {causes}."


def unavailable(run: Run) -> str | None:
    """Why the stage is skipped: no chain is required, and one has neither an endpoint nor a cache."""
    if not run.config.fork or any(chain.required for chain in run.config.fork.values()):
        return None
    return next((str(source.lacking) for source in sources.configured(run) if source.lacking), None)


@contextmanager
def serve(run: Run) -> Iterator[Session]:
    """Serve every chain that has an endpoint or a cache, until the block ends."""
    configured = sources.configured(run)
    with service_for(run, configured) as service:
        for source in _usable(configured, service.journal):
            chain = service.add(source)
            if source.reachable and not chain.pin.store.identity:
                service.start_cache(chain, source)
        yield Session(run, service)


@contextmanager
def service_for(run: Run, configured: Sequence[Source]) -> Iterator[Service]:
    """A running service with no chain yet, and no server."""
    from gatewright.engines.fork.service import Service

    def refusal(name: str) -> GatewrightError:
        return next((each.lacking for each in configured if each.name == name), None) or UsageError(
            f"The RPC alias `{name}` belongs to no chain.",
            f"Add [tool.gatewright.fork.{name}], or list it under `aliases` in its chain's table.",
        )

    with Service(Journal(), refusal).running() as service:
        yield service


def _usable(configured: Sequence[Source], journal: Journal) -> list[Source]:
    for source in configured:
        source.check()
        # Tests that name no chain get the default one, and must not get another in its place.
        if source.lacking and (source.settings.required or source.settings.fork_url or source is configured[0]):
            raise source.lacking
        if source.lacking:
            journal.note(f"Not served: {source.lacking}")
    return [source for source in configured if not source.lacking]
