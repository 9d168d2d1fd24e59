"""`baselines/storage.json`, and which of its layouts a contract has to fit."""

from collections.abc import Collection, Mapping

import msgspec

from gatewright.core import files
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.gates.contracts.names import Name
from gatewright.gates.contracts.storage.layout import Layout
from gatewright.gates.contracts.subjects import LAYOUTS
from gatewright.gates.tree import Tree

SCHEMA = 1

# The upgradeable contracts by id, each with the one that it replaces.
Marked = Mapping[str, Name | None]


class Recorded(msgspec.Struct, frozen=True, omit_defaults=True):
    """`accepted_breaks` gives a reason by the digest of each earlier layout that this one is allowed to break."""

    layout: Layout
    accepted_breaks: dict[str, str] = {}


class History(msgspec.Struct, frozen=True, omit_defaults=True):
    """`retired` gives the reason that a contract is no longer checked."""

    schema: int
    contracts: dict[str, Recorded]
    retired: dict[str, str] = {}

    def own(self, id: str, marked: Marked) -> Recorded | None:
        return self.contracts.get(self._key(id, marked))

    def layouts(self, id: str, marked: Marked) -> list[Layout]:
        """A contract's own layout, then its predecessor's."""
        keys = [self._key(id, marked), *self._named(marked[id])]
        return [self.contracts[key].layout for key in keys if key in self.contracts]

    def unclaimed(self, marked: Marked) -> set[str]:
        """The recorded contracts that no marked one is compared with."""
        claimed = {
            key for id, predecessor in marked.items() for key in (self._key(id, marked), *self._named(predecessor))
        }
        return self.contracts.keys() - claimed

    def text(self) -> str | None:
        return files.pretty_json(self) if self.contracts or self.retired else None

    def _named(self, name: Name | None) -> list[str]:
        return [*filter(name.matches, self.contracts)] if name else []

    def _key(self, id: str, marked: Collection[str]) -> str:
        """A contract whose file was moved is recorded under its old path."""
        name = id.rpartition(":")[2]
        moved = (key for key in self.contracts if key not in marked and key.rpartition(":")[2] == name)
        return id if id in self.contracts else next(moved, id)


def read(run: Run, package: Package, base: str | None) -> tuple[History, History]:
    """In the working tree, and at the merge base."""
    here = Tree(run.root).stored(package.path / LAYOUTS, History, SCHEMA)
    at_base = Tree(run.root, base).stored(package.path / LAYOUTS, History, SCHEMA) if base else None
    return here or History(SCHEMA, {}), at_base or History(SCHEMA, {})
