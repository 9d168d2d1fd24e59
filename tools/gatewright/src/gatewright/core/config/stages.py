"""The tables that say what a package is, which tests are in which tier, and how stages run."""

from typing import Annotated

import msgspec

from gatewright.core.config.section import Name, NamedTier, Seconds, Section


class TierPatterns(Section):
    """`paths` and `forge-tests` replace a tier's default patterns; `extra-paths` adds to them."""

    paths: tuple[str, ...] | None = None
    extra_paths: tuple[str, ...] = ()
    forge_tests: tuple[str, ...] | None = None


class PackageSettings(Section):
    owner: str | None = None
    area: str | None = None
    depends_on: tuple[str, ...] = ()
    uses_built: tuple[str, ...] = ()
    forge_profile: str | None = None
    isolate: bool | None = None
    exclude_tests: tuple[str, ...] = ()
    exclude_paths: tuple[str, ...] = ()
    tiers: dict[NamedTier, TierPatterns] = {}


class StageSettings(Section):
    required: bool = False
    forge_profile: str | None = None
    timeout: Seconds = 3600
    shards: Annotated[int, msgspec.Meta(ge=1, le=64)] = 1
    pass_env: tuple[str, ...] = ()
    env: dict[str, str] = {}


class Profile(Section):
    """The stages of one `verify`. Without `stages`, a built-in profile keeps its own list."""

    stages: tuple[Name, ...] | None = None
    advisory: tuple[Name, ...] = ()
    without: tuple[Name, ...] = ()
    forge_profile: str | None = None


class OwnGate(Section):
    function: Annotated[str, msgspec.Meta(pattern=r"^[\w.]+:\w+$")]
    purpose: str = ""


class Live(Section):
    chain_ids: tuple[int, ...] = ()
    url_env: tuple[str, ...] = ("LIVE_RPC_URL",)
