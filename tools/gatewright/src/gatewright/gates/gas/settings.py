"""What moves gas figures although no source changed. Fuzz runs, filters and the profile's name do not."""

import json
from collections.abc import Mapping
from typing import Any

from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.forge import Forge
from gatewright.gates.gas import subjects

Settings = dict[str, Any]

_KEYS = (
    *("evm_version", "hardfork", "network", "isolate", "dynamic_test_linking"),
    *("optimizer", "optimizer_runs", "optimizer_details", "via_ir", "revert_strings"),
    *("bytecode_hash", "cbor_metadata", "additional_compiler_profiles", "compilation_restrictions"),
)


def current(run: Run, package: Package) -> Settings:
    own = _of_forge(Forge(subjects.measuring(run), package))
    if not (run.config.gas.fork and any(job.package == package for job in subjects.planned(run, "fork"))):
        return own
    forked = {**_of_forge(Forge(subjects.measuring(run, "fork"), package)), "blocks": _blocks(run)}
    return {**own, **{f"fork.{key}": value for key, value in forked.items()}}


def differences(recorded: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """A setting that only one side has, such as the fork tier's, is about rows that are not compared."""
    return [
        f"{key} was {_shown(recorded[key])} and is {_shown(value)}"
        for key, value in now.items()
        if key in recorded and recorded[key] != value
    ]


def _of_forge(forge: Forge) -> Settings:
    tools = {"forge": forge.tool.version, "solc": ", ".join(each.version for each in forge.compilers)}
    return {**tools, **{key: forge.config.get(key) for key in _KEYS}}


def _blocks(run: Run) -> dict[str, Any]:
    for name, chain in run.config.fork.items():
        if not isinstance(chain.block, int):
            raise UsageError(
                f"gas.fork is on, but the chain `{name}` has no fixed block, so its figures would drift.",
                "Pin one with `invoke fork.pin`.",
            )
    return {name: chain.block for name, chain in run.config.fork.items()}


def _shown(value: object) -> str:
    return "unset" if value is None else value if isinstance(value, str) else json.dumps(value)
