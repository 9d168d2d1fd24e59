"""How configuration names a contract: `[package:][path:]Contract`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gatewright.core.errors import UsageError, suggest
from gatewright.core.run import Run
from gatewright.core.workspace import Package

SOURCES = (".sol", ".vy")


class Name(NamedTuple):
    """`text` is as it was typed, and `where` names its line in messages."""

    text: str
    where: str

    @property
    def contract(self) -> str:
        return self.text.rpartition(":")[2]

    @property
    def path(self) -> str:
        return next((part for part in self.text.split(":")[:-1] if part.endswith(SOURCES)), "")

    def find_package(self, run: Run) -> Package | None:
        projects = run.workspace.of_kind("forge")
        if not self._package:
            return projects[0] if len(projects) == 1 else None
        named = run.workspace.find(self._package)
        return named if named and "forge" in named.kinds else None

    def package(self, run: Run) -> Package:
        if found := self.find_package(run):
            return found
        known = [each.name for each in run.workspace.of_kind("forge")]
        if not self._package:
            raise UsageError(f"{self.where} does not say its package.", f"Write it as `{known[0]}:{self.text}`.")
        raise UsageError(
            f"{self.where} names `{self._package}`, which is no Foundry package.",
            f"If it was removed, delete that line. {suggest(self._package, known)}",
        )

    def matches(self, id: str) -> bool:
        """`id` is `path:Contract`."""
        path, _, contract = id.rpartition(":")
        return contract == self.contract and self.path in ("", path)

    def among(self, by_contract: Mapping[str, Sequence[str]]) -> str:
        """The one id that it names, of those that `by_name` has grouped."""
        found = sorted(filter(self.matches, by_contract.get(self.contract, ())))
        if len(found) > 1:
            raise UsageError(f"{self.where} fits several contracts.", f"Write one of: {', '.join(found)}.")
        if not found:
            known = [id for ids in by_contract.values() for id in ids] if self.path else [*by_contract]
            raise UsageError(
                f"{self.where} names no compiled contract.",
                f"If it was removed, delete that line. {suggest(self.text, known)}",
            )
        return found[0]

    @property
    def _package(self) -> str:
        first, colon, _ = self.text.partition(":")
        return first if colon and not first.endswith(SOURCES) else ""


def by_name(ids: Iterable[str]) -> dict[str, list[str]]:
    """Ids of the form `path:Contract`, by contract."""
    grouped: dict[str, list[str]] = {}
    for id in ids:
        grouped.setdefault(id.rpartition(":")[2], []).append(id)
    return grouped


def configured(run: Run, package: Package, key: str, texts: Iterable[str]) -> list[Name]:
    """Those names under a key of `[tool.gatewright.contracts]` that are in `package`."""

    def by_package() -> dict[Package, list[Name]]:
        grouped: dict[Package, list[Name]] = {}
        for name in (Name(text, f"pyproject.toml: `{text}` in contracts.{key}") for text in texts):
            grouped.setdefault(name.package(run), []).append(name)
        return grouped

    return run.once(("contract names", key), by_package).get(package, [])
