"""Points every RPC alias of a Foundry project at the cache, which serves it or refuses it by name."""

import json
from collections.abc import Callable
from typing import Any

from gatewright.core.run import Run
from gatewright.engines.fork import endpoints
from gatewright.engines.fork.endpoints import Alias

# forge resolves these to public endpoints, unless the project defines them.
_BUILT_IN = ("tempo", "moderato")


def redirected(run: Run, declared: dict[str, Any], url: Callable[[str], str]) -> str:
    """The value of FOUNDRY_RPC_ENDPOINTS. Each chain's name is an alias too, declared or not."""
    ours = [alias for name, chain in run.config.fork.items() for alias in (name, *chain.aliases)]
    entries = []
    for name, entry in (dict.fromkeys((*_BUILT_IN, *ours), "") | declared).items():
        chain = endpoints.chain_of(run, Alias.of(name, entry))
        entries.append(f"{json.dumps(name)}={_override(entry, url(chain or name))}")
    return f"{{{','.join(entries)}}}"


def _override(entry: Any, url: str) -> str:
    """forge merges this into the file's entry key by key, and lets no text replace a table."""
    table = entry if isinstance(entry, dict) else {}
    target = f'endpoints=["{url}"]' if "endpoints" in table else f'endpoint="{url}"'
    auth = ',auth="none"' if table.get("auth") else ""
    return f"{{{target}{auth}}}"
