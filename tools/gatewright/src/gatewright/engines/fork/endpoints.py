"""Where a chain's endpoint comes from: the shell, a `.env`, or foundry.toml's `[rpc_endpoints]`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from gatewright.core import environment, secrets
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import Package

_PLACEHOLDER = re.compile(r"\$\{\s*(.*?)\s*\}")


@dataclass(frozen=True)
class Endpoint:
    """`source` names where it was found, and is all that may be shown. Making one masks the rest."""

    source: str
    url: str = field(repr=False)
    authorization: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for secret in (self.url, *(self.authorization or "").split()[-1:]):
            secrets.register(secret)
        if not _is_http(self.url):
            raise UsageError(
                f"{self.source} is not an http:// or https:// URL.",
                "Give the provider's HTTP endpoint; WebSocket and IPC are not supported.",
            )


class Alias(NamedTuple):
    """An entry of `[rpc_endpoints]`, with its `${PLACEHOLDERS}` still in it."""

    name: str
    url: str
    auth: str

    @classmethod
    def of(cls, name: str, entry: Any) -> "Alias":
        table = entry if isinstance(entry, dict) else {"endpoint": entry}
        urls = table.get("endpoints") or [table.get("endpoint") or table.get("url") or ""]
        return cls(name, str(urls[0] if isinstance(urls, list) else urls), str(table.get("auth") or ""))

    @property
    def variable(self) -> str | None:
        """The variable that holds the whole URL, if one does."""
        whole = _PLACEHOLDER.fullmatch(self.url)
        return whole[1] if whole and self.url.count("${") == 1 else None

    @property
    def placeholders(self) -> list[str]:
        return _PLACEHOLDER.findall(f"{self.url} {self.auth}")


def chain_of(run: Run, alias: Alias) -> str | None:
    """The chain that an alias stands for: by its name, else by the variable that it reads."""
    chains = run.config.fork.items()
    named = (name for name, chain in chains if alias.name in (name, *chain.aliases))
    reading = (name for name, chain in chains if alias.variable in chain.url_env)
    return next(named, None) or next(reading, None)


def find(run: Run, name: str) -> Endpoint | None:
    """The first of the chain's `url-env` that is set, else the first of its aliases that resolves."""
    folders = [run.root, *(package.path for package in run.workspace.of_kind("forge"))]
    for variable in run.config.fork[name].url_env:
        for folder in folders:
            if url := environment.ambient(run, folder).get(variable, "").strip():
                return Endpoint(variable, url, _authorization(run, name, variable))
    for package, alias in aliases(run, name):
        variables = environment.ambient(run, package.path)
        if alias.url and all(variables.get(each) for each in alias.placeholders):
            source = f"`{alias.name}` in {package.from_root('foundry.toml')}"
            return Endpoint(source, _fill(alias.url, variables), _fill(alias.auth, variables) or None)
    return None


def variables(run: Run, name: str) -> list[str]:
    """The variables that hold the chain's whole URL, under which children see the cache's."""
    read = [alias.variable for _, alias in aliases(run, name) if alias.variable]
    return list(dict.fromkeys([*run.config.fork[name].url_env, *read]))


def needed(run: Run, name: str) -> list[str]:
    """Every variable that holds the chain's URL or a part of it."""
    parts = [each for _, alias in aliases(run, name) for each in alias.placeholders]
    return list(dict.fromkeys([*run.config.fork[name].url_env, *parts]))


def remedy(run: Run, name: str) -> str:
    together = [" and ".join(alias.placeholders) for _, alias in aliases(run, name) if alias.placeholders]
    if choices := dict.fromkeys([*run.config.fork[name].url_env, *together]):
        return f"Set {' or '.join(choices)} in the shell or in .env."
    return f"Name the endpoint's variable with `url-env` in [tool.gatewright.fork.{name}]."


def aliases(run: Run, name: str) -> Iterator[tuple[Package, Alias]]:
    for package in run.workspace.of_kind("forge"):
        found = (Alias.of(*entry) for entry in declared(package.foundry_toml).items())
        yield from ((package, alias) for alias in found if chain_of(run, alias) == name)


def declared(manifest: dict[str, Any]) -> dict[str, Any]:
    """The `[rpc_endpoints]` of a foundry.toml."""
    profile = _table(_table(manifest, "profile"), "default")
    return _table(profile, "rpc_endpoints") | _table(manifest, "rpc_endpoints")


def _authorization(run: Run, name: str, variable: str) -> str | None:
    """The `auth` of an alias that reads `variable`: it belongs to that URL and to no other."""
    for package, alias in aliases(run, name):
        if alias.variable == variable and alias.auth:
            return _fill(alias.auth, environment.ambient(run, package.path))
    return None


def _fill(template: str, variables: Mapping[str, str]) -> str:
    def value(placeholder: re.Match[str]) -> str:
        secrets.register(found := variables.get(placeholder[1], "").strip())
        return found

    return _PLACEHOLDER.sub(value, template)


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return found if isinstance(found := parent.get(key), dict) else {}


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
