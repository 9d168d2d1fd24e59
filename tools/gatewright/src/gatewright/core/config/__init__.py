"""All policy, read from `[tool.gatewright]` in the root pyproject.toml. Everything has a default."""

from pathlib import Path
from typing import Annotated, Any

import msgspec

from gatewright.core import manifests
from gatewright.core.config.audit import Audit
from gatewright.core.config.chain import Chain
from gatewright.core.config.contracts import Contracts
from gatewright.core.config.coverage import Coverage
from gatewright.core.config.differential import Differential
from gatewright.core.config.docs import Docs
from gatewright.core.config.facts import Facts
from gatewright.core.config.fork import ForkChain
from gatewright.core.config.gas import Gas
from gatewright.core.config.mutation import Mutation
from gatewright.core.config.package import PackageGate
from gatewright.core.config.section import Name, NamedTier, Section
from gatewright.core.config.stages import (
    Live,
    OwnGate,
    PackageSettings,
    Profile,
    StageSettings,
    TierPatterns,
)
from gatewright.core.config.suites import Evidence, Suite
from gatewright.core.config.toolchain import Toolchain
from gatewright.core.errors import UsageError


class Config(Section):
    seed: Annotated[int, msgspec.Meta(ge=0)] = 1
    ignore: tuple[str, ...] = ()
    pass_env: tuple[str, ...] = ()
    env: dict[str, str] = {}
    toolchain: Toolchain = Toolchain()
    packages: dict[str, PackageSettings] = {}
    tiers: dict[NamedTier, TierPatterns] = {}
    stages: dict[Name, StageSettings] = {}
    profiles: dict[Name, Profile] = {}
    gates: dict[Name, OwnGate] = {}
    suites: dict[Name, Suite] = {}
    evidence: dict[Name, Evidence] = {}
    live: Live = Live()
    chain: Chain = Chain()
    fork: dict[Name, ForkChain] = {}
    facts: Facts = Facts()
    gas: Gas = Gas()
    contracts: Contracts = Contracts()
    coverage: Coverage = Coverage()
    package: PackageGate = PackageGate()
    differential: Differential = Differential()
    mutation: Mutation = Mutation()
    audit: Audit = Audit()
    docs: Docs = Docs()


def find_root(start: Path) -> Path:
    """The nearest folder at or above `start` whose pyproject.toml has `[tool.gatewright]`."""
    for folder in (start, *start.parents):
        if (folder / "pyproject.toml").is_file() and "gatewright" in manifests.pyproject(folder).get("tool", {}):
            return folder
    raise UsageError(
        f"No pyproject.toml at or above {start} has a [tool.gatewright] table.",
        "Add one, even empty, or run `gatewright init .` at the repository's root.",
    )


def load(root: Path) -> Config:
    manifest = manifests.pyproject(root) if (root / "pyproject.toml").exists() else {}
    return parse(manifest.get("tool", {}).get("gatewright", {}))


def parse(table: dict[str, Any]) -> Config:
    try:
        return msgspec.convert(table, Config)
    except msgspec.ValidationError:
        from gatewright.core.config.explain import explain

        raise explain(table, Config, "tool.gatewright") from None
