"""Judges each upgradeable contract by every layout that a proxy may already hold."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatewright.core.errors import UsageError, suggest
from gatewright.core.run import Run
from gatewright.engines.report import Check
from gatewright.gates.contracts import names
from gatewright.gates.contracts.artifacts import Build
from gatewright.gates.contracts.findings import Findings
from gatewright.gates.contracts.names import Name
from gatewright.gates.contracts.storage import analysis, compatible, history, slots
from gatewright.gates.contracts.storage.history import History, Marked, Recorded
from gatewright.gates.contracts.storage.layout import Layout
from gatewright.gates.contracts.subjects import LAYOUTS
from gatewright.gates.verdict import listing

_MOST_BREAKS = 10
_UPDATE = "`invoke contracts.update`"
_REMEDY = (
    "Keep what is stored in place, and add new variables after it. If no proxy holds this layout, run "
    "`invoke contracts.update --accept-break REASON`."
)
_DROPPED = (
    "It has a recorded layout, but is not marked `upgradeable`. Mark it, name it in `upgrades-from` for the contract "
    "that replaces it, or retire it with `invoke contracts.update --accept-break REASON`."
)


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
    marked, (here, at_base) = _marked(run, build), history.read(run, build.package, base)
    contracts = _contracts(build, marked, here, at_base)
    found = Findings([_check(build, each.id, _problem(each, base)) for each in contracts])
    found.notes += [note for each in contracts for note in (*_changes(each), *_doubts(each))]
    found.checks += [_check(build, id, _DROPPED) for id in _dropped(marked, here, at_base)]
    retired = sorted(at_base.unclaimed(marked) & here.retired.keys())
    found.notes += [f"{id} is no longer checked, which was accepted: {here.retired[id]}" for id in retired]
    if contracts and not base:
        found.notes.append("There is no history to compare with, so layouts were checked against the working baseline.")
    elif base and (compared := [each.id for each in contracts if each.at_base]):
        found.notes.append(f"Storage compared with the merge base, {base[:10]}: {listing(compared)}.")
    return found


def update(run: Run, build: Build, base: str | None, reason: str | None) -> Findings:
    marked, (here, at_base) = _marked(run, build), history.read(run, build.package, base)
    found, recorded = Findings(), {}
    for each in _contracts(build, marked, here, at_base):
        # What only this branch has recorded may change again: the merge base is what can be deployed.
        olds = [*each.at_base, *each.here[bool(each.own and each.at_base) :]]
        breaks = each.breaks(olds)
        found.checks.append(_check(build, each.id, _listed("the baseline", breaks) if breaks and not reason else ""))
        broken = {old.digest: reason for old in olds if reason and each.breaks([old])}
        # Going back to an old layout makes it the one to protect again.
        kept = {digest: why for digest, why in each.accepted.items() if digest != each.layout.digest}
        recorded[each.id] = Recorded(each.layout, {**kept, **broken})
        found.notes += [f"Accepted for {each.id}: {' '.join(breaks[:_MOST_BREAKS])}"] if broken else []
    dropped = dict.fromkeys(_dropped(marked, here, at_base), reason or "")
    found.checks += [_check(build, id, "" if reason else _DROPPED) for id in dropped]
    retired = {id: why for id, why in {**here.retired, **dropped}.items() if id not in marked}
    found.contents[build.package.path / LAYOUTS] = History(history.SCHEMA, recorded, retired).text()
    return found


def _contracts(build: Build, marked: Marked, here: History, at_base: History) -> list[_Contract]:
    found = []
    for id, layout in analysis.layouts(build, sorted(marked)).items():
        olds = here.layouts(id, marked), at_base.layouts(id, marked)
        if (predecessor := marked[id]) and not any(olds):
            known = {*here.contracts, *at_base.contracts}
            raise UsageError(f"{predecessor.where} has no recorded layout.", suggest(predecessor.text, known))
        found.append(_Contract(id, layout, here.own(id, marked), *olds))
    return found


def _dropped(marked: Marked, here: History, at_base: History) -> list[str]:
    """Otherwise renaming a contract, or taking its mark away, would end its protection unnoticed."""
    return sorted(here.unclaimed(marked) | (at_base.unclaimed(marked) - here.retired.keys()))


def _marked(run: Run, build: Build) -> Marked:
    config, package = run.config.contracts, build.package
    found: dict[str, Name | None] = {
        name.among(build.by_name): None for name in names.configured(run, package, "upgradeable", config.upgradeable)
    }
    for name in names.configured(run, package, "upgrades-from", config.upgrades_from):
        text = config.upgrades_from[name.text]
        found[name.among(build.by_name)] = Name(text, f"pyproject.toml: `{text}` in contracts.upgrades-from")
    return found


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
