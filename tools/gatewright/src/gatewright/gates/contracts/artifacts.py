"""What forge's ordinary build left in `out/`. Asking it for more output would make it compile everything again."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from gatewright.core import files
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.forge import Forge
from gatewright.gates.contracts import names


class Code(msgspec.Struct):
    object: str = ""

    @property
    def size(self) -> int:
        """A placeholder for a library's address is as long as the address."""
        return len(self.object.removeprefix("0x")) // 2


class Artifact(msgspec.Struct, rename="camel"):
    abi: list[dict[str, Any]] = []
    bytecode: Code | None = None
    deployed_bytecode: Code | None = None
    raw_metadata: str = ""


class _Built(msgspec.Struct):
    path: str


class _Source(msgspec.Struct):
    # By contract, compiler version and compiler profile.
    artifacts: dict[str, dict[str, dict[str, _Built]]]


class _Index(msgspec.Struct):
    files: dict[str, _Source]


class Build:
    """One package, compiled. Contracts are known by `path:Contract`."""

    def __init__(self, run: Run, package: Package) -> None:
        # `contracts.update` has to compile as the check does.
        self.forge, self.package = Forge(run.within("contracts.check"), package), package
        if not self.forge.config["cache"]:
            raise UsageError(
                f"{package.from_root('foundry.toml')} turns `cache` off, so old artifacts look like new ones.",
                "Turn it on.",
            )
        self.forge.build()

    @property
    def ids(self) -> list[str]:
        return sorted(self._paths)

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        return names.by_name(self._paths)

    def variants(self, id: str) -> list[Artifact]:
        """Several where a file is compiled by several versions or profiles."""
        return [files.read_json(path, Artifact) for path in self._paths[id]]

    @cached_property
    def _paths(self) -> dict[str, list[Path]]:
        """From forge's own index, since `out/` also keeps what earlier builds made."""
        forge = self.forge
        sources = files.read_json(forge.index, _Index).files if forge.index.exists() else {}
        versions = {each.version for each in forge.compilers}
        found = {
            f"{path}:{contract}": [forge.out / built.path for built in _current(path, by_version, versions)]
            for path, source in sources.items()
            if (self.package.path / path).exists()
            for contract, by_version in source.artifacts.items()
        }
        return {id: paths for id, paths in found.items() if paths}


def _current(path: str, by_version: dict[str, dict[str, _Built]], versions: set[str]) -> Iterator[_Built]:
    for version, by_profile in by_version.items():
        if version.partition("+")[0] in versions or not path.endswith(".sol"):
            yield from by_profile.values()
