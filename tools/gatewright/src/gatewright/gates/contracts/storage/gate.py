"""Judges each upgradeable contract by every layout that a proxy may already hold."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from gatewright.core import files
from gatewright.core.errors import UsageError, suggest
from gatewright.core.run import Run
from gatewright.engines.report import Check
from gatewright.gates.contracts import names
from gatewright.gates.contracts.artifacts import Build
from gatewright.gates.contracts.findings import Findings
from gatewright.gates.contracts.names import Name
from gatewright.gates.contracts.storage import analysis, compatible, slots
from gatewright.gates.contracts.storage.layout import Layout
from gatewright.gates.contracts.subjects import LAYOUTS
from gatewright.gates.tree import Tree

SCHEMA = 1
_MOST_BREAKS = 10
_UPDATE = "`invoke contracts.update`"
_REMEDY = (
    "Keep what is stored in place, and add new variables after it. If no proxy holds this layout, run "
    "`invoke contracts.update --accept-break REASON`."
)


class Recorded(msgspec.Struct, frozen=True, omit_defaults=True):
    """`accepted_breaks` gives a reason by the digest of each earlier layout that this one is allowed to break."""

    layout: Layout
    accepted_breaks: dict[str, str] = {}


class _File(msgspec.Struct):
    schema: int
    contracts: dict[str, Recorded]


class _Contract(NamedTuple):
    """`own` is its entry in the working tree. `here` and `at_base` also hold its predecessor's layouts."""

    id: str
    layout: Layout
    own: Recorded | None
    here: list[Layout]
    at_base: list[Layout]

    @property
    def accepted(self) -> dict[str, str]:
        return self.own.accepted_breaks if self.own else {}

    def breaks(self, olds: Sequence[Layout]) -> list[str]:
        """Those that nobody has accepted."""
        return [text for old in olds if old.digest not in self.accepted for text in compatible.breaks(old, self.layout)]


def check(run: Run, build: Build, base: str | None) -> Findings:
    here, at_base = _read(run, build), _read(run, build, base) if base else {}
    contracts = _contracts(run, build, here, at_base)
    found = Findings([_check(build, each.id, _problem(each, base)) for each in contracts])
    found.notes += [note for each in contracts for note in (*_changes(each), *_doubts(each))]
    for id in _unclaimed(here, contracts):
        problem = f"It has a recorded layout, but is not marked `upgradeable`. Mark it, or run {_UPDATE}."
        found.checks.append(_check(build, id, problem))
    found.notes += [
        f"{id} was upgradeable at the merge base, and is no longer checked." for id in _unclaimed(at_base, contracts)
    ]
    if contracts and not base:
        found.notes.append("There is no history to compare with, so layouts were checked against the working baseline.")
    return found


def update(run: Run, build: Build, base: str | None, reason: str | None) -> Findings:
    here, at_base = _read(run, build), _read(run, build, base) if base else {}
    found, recorded = Findings(), {}
    for each in _contracts(run, build, here, at_base):
        # What only this branch has recorded may change again: the merge base is what can be deployed.
        olds = [*each.at_base, *each.here[bool(each.own and each.at_base) :]]
        breaks = each.breaks(olds)
        found.checks.append(_check(build, each.id, _listed("the baseline", breaks) if breaks and not reason else ""))
        broken = {old.digest: reason for old in olds if reason and each.breaks([old])}
        # Going back to an old layout makes it the one to protect again.
        kept = {digest: why for digest, why in each.accepted.items() if digest != each.layout.digest}
        recorded[each.id] = Recorded(each.layout, {**kept, **broken})
        found.notes += [f"{each.id}: accepted that {' '.join(breaks[:_MOST_BREAKS])}"] if broken else []
    found.contents[build.package.path / LAYOUTS] = files.pretty_json(_File(SCHEMA, recorded)) if recorded else None
    return found


def _read(run: Run, build: Build, commit: str | None = None) -> dict[str, Recorded]:
    stored = Tree(run.root, commit).stored(build.package.path / LAYOUTS, _File, SCHEMA)
    return stored.contracts if stored else {}


def _contracts(run: Run, build: Build, here: dict[str, Recorded], at_base: dict[str, Recorded]) -> list[_Contract]:
    marked, found = _marked(run, build), []
    for id, layout in analysis.layouts(build, sorted(marked)).items():
        keys = [_key(id, recorded, [*marked]) for recorded in (here, at_base)]
        olds = [
            [each.layout for each in (recorded.get(key), *_named(marked[id], recorded)) if each]
            for key, recorded in zip(keys, (here, at_base), strict=True)
        ]
        if (predecessor := marked[id]) and not any(olds):
            raise UsageError(
                f"{predecessor.where} has no recorded layout.", suggest(predecessor.text, {*here, *at_base})
            )
        found.append(_Contract(id, layout, here.get(keys[0]), *olds))
    return found


def _marked(run: Run, build: Build) -> dict[str, Name | None]:
    """The upgradeable contracts, each with the one that it replaces."""
    config, package = run.config.contracts, build.package
    found: dict[str, Name | None] = {
        name.among(build.ids): None for name in names.configured(run, package, "upgradeable", config.upgradeable)
    }
    for name in names.configured(run, package, "upgrades-from", config.upgrades_from):
        text = config.upgrades_from[name.text]
        found[name.among(build.ids)] = Name(text, f"pyproject.toml: `{text}` in contracts.upgrades-from")
    return found


def _named(name: Name | None, recorded: dict[str, Recorded]) -> list[Recorded]:
    return [each for id, each in recorded.items() if name and name.matches(id)]


def _key(id: str, recorded: dict[str, Recorded], marked: Sequence[str]) -> str:
    """A contract's key in a baseline, which has its old path if its file was moved."""
    moved = (key for key in recorded if key not in marked and key.rpartition(":")[2] == id.rpartition(":")[2])
    return id if id in recorded else next(moved, id)


def _unclaimed(recorded: dict[str, Recorded], contracts: Sequence[_Contract]) -> list[str]:
    ids = [each.id for each in contracts]
    return sorted(recorded.keys() - {_key(id, recorded, ids) for id in ids})


def _problem(contract: _Contract, base: str | None) -> str:
    if breaks := contract.breaks(contract.at_base):
        return _listed(f"the merge base, {(base or '')[:10]}", breaks)
    if breaks := contract.breaks(contract.here):
        return _listed("the baseline", breaks)
    return "" if contract.own else f"It has no recorded storage layout. Run {_UPDATE} and commit {LAYOUTS}."


def _listed(against: str, breaks: Sequence[str]) -> str:
    more = [f"And {len(breaks) - _MOST_BREAKS:,} more."] if len(breaks) > _MOST_BREAKS else []
    return " ".join([f"Its storage layout does not fit {against}.", *breaks[:_MOST_BREAKS], *more, _REMEDY])


def _changes(contract: _Contract) -> Iterator[str]:
    if contract.own and contract.own.layout != contract.layout and not contract.breaks(contract.here):
        yield f"The layout of {contract.id} changed safely. Run {_UPDATE}, so that what is new is protected too."
    for digest in {old.digest for old in (*contract.at_base, *contract.here)} & contract.accepted.keys():
        yield f"{contract.id} breaks an earlier layout, which was accepted: {contract.accepted[digest]}"


def _doubts(contract: _Contract) -> Iterator[str]:
    for name, namespace in contract.layout.namespaces.items():
        formula, _, label = name.partition(":")
        if namespace.slot is None:
            yield f"{contract.id}: the members of {name} were checked, but not its slot, which is no plain constant."
        elif formula == "erc7201" and int(namespace.slot, 16) != (expected := slots.erc7201(label.encode())):
            yield f"{contract.id}: {name} is at {namespace.slot}, where its name gives {expected:#066x}."


def _check(build: Build, id: str, problem: str) -> Check:
    file = build.package.from_root(id.rpartition(":")[0])
    return Check(build.package.name, f"storage {id}", "failed" if problem else "passed", problem, file)
