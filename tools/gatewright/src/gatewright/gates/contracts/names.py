"""How configuration names a contract: `[package:][path:]Contract`."""

from collections.abc import Iterable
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
        return next((each for each in projects if each.name == self._package), None)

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

    def among(self, ids: Iterable[str]) -> str:
        """The one of `ids` that it names."""
        ids = list(ids)
        found = sorted(filter(self.matches, ids))
        if len(found) > 1:
            raise UsageError(f"{self.where} fits several contracts.", f"Write one of: {', '.join(found)}.")
        if not found:
            known = ids if self.path else {id.rpartition(":")[2] for id in ids}
            raise UsageError(
                f"{self.where} names no compiled contract.",
                f"If it was removed, delete that line. {suggest(self.text, known)}",
            )
        return found[0]

    @property
    def _package(self) -> str:
        first, colon, _ = self.text.partition(":")
        return first if colon and not first.endswith(SOURCES) else ""


def configured(run: Run, package: Package, key: str, texts: Iterable[str]) -> list[Name]:
    """Those names under a key of `[tool.gatewright.contracts]` that are in `package`."""
    names = (Name(text, f"pyproject.toml: `{text}` in contracts.{key}") for text in texts)
    return [name for name in names if name.package(run) == package]
