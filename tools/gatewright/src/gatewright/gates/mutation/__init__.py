"""`mutation.check`: the register describes the code as it is now. No test runs, and nothing is compiled."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from gatewright.core import files
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.mutation import sources
from gatewright.engines.mutation.mutant import Mutant, Test
from gatewright.engines.report import Check
from gatewright.gates import selection
from gatewright.gates.mutation import inventory, register
from gatewright.gates.mutation.inventory import Inventory
from gatewright.gates.mutation.register import Entry
from gatewright.gates.verdict import Skip, Table, Verdict

_COLUMNS = get_args(register.Status)
_DECLARATION = re.compile(r"\b(?:function|def)\s+([\w$]+)")
_INHERITS = re.compile(r"^\s*(contract \w+\s+is\b|class \w+\()", re.MULTILINE)


def foresee(run: Run) -> Skip | None:
    return inventory.not_adopted(run) or (None if _packages(run) else inventory.nothing(run))


def check(run: Run) -> Verdict:
    chosen, found = selection.of(run), [inventory.of(run, package) for package in _packages(run)]
    checks = [check for each in found for check in _checks(run, each) if check.bad or chosen.in_paths(check.file)]
    if not checks and chosen.narrowed:
        return Verdict(outcome="skipped", reason="The selected sources have no decision site.")
    return Verdict.of(
        checks, noun="mutant", tables=[_summary(found)], not_run=chosen.left_out(inventory.concerned(run))
    )


def _summary(found: Sequence[Inventory]) -> Table:
    counts = {each.package.name: Counter(entry.status for entry in each.entries.values()) for each in found}
    rows = [[name, *(str(statuses[column]) for column in _COLUMNS)] for name, statuses in counts.items()]
    return Table("Registered mutants", ("package", *_COLUMNS), rows)


def _packages(run: Run) -> list[Package]:
    return [package for package in selection.of(run).whole() if inventory.is_concerned(run, package)]


def _checks(run: Run, found: Inventory) -> Iterator[Check]:
    package = found.package
    update = f" Run `{inventory.command(run, 'mutation.update', '--package', package.name)}`."
    yield from found.refused
    for mutant in found.mutants:
        entry = found.entries.get(mutant.id)
        if problem := _problem(run, mutant, entry):
            remedy = "" if entry and entry.survives else update
            yield inventory.check_of(mutant, "failed", problem + remedy, output=mutant.change)
        elif entry:
            yield inventory.check_of(mutant, "passed", data={"status": entry.status})
    for entry in found.stale:
        reason = f"The entry is stale: {entry.file} has no such site.{update}"
        data = {"scope": entry.scope, "kind": entry.kind, "change": entry.change}
        yield Check(package.name, entry.id, "failed", reason, package.from_root(register.FILE), data=data)


def _problem(run: Run, mutant: Mutant, entry: Entry | None) -> str | None:
    package = mutant.source.package
    if not entry:
        return "This site is not in the register."
    if mutant.kind == "defect" and (problem := _defect_problem(run, mutant, entry)):
        return problem
    if entry.survives:
        where = package.from_root(register.FILE)
        remedy = f"Add a test and run `invoke mutation.update`, or give its entry in {where} a `reason`."
        return None if entry.is_reviewed else f"It survives. {remedy}"
    if entry.status != "invalid" and entry.tier not in run.config.mutation.tiers:
        return "The entry is stale: it names no tier that the gate runs."
    killer = entry.killer(package)
    return f"The entry is stale: its test, {killer.id}, is gone." if killer and not _exists(run, killer) else None


def _defect_problem(run: Run, mutant: Mutant, entry: Entry) -> str | None:
    from gatewright.engines.mutation import defects

    killer = entry.killer(mutant.source.package)
    if entry.change != mutant.change:
        return "The entry is stale: the defect was edited after it was measured."
    if not (killer and defects.citation(mutant.id).search(f"{killer.id}\n{_text(run, killer.package, killer.file)}")):
        return f"No test that cites {mutant.id} is recorded as catching it."
    return None


def _exists(run: Run, test: Test) -> bool:
    """vitest's titles can be computed, so only its file is looked for. Other tests can be inherited."""
    if not _text(run, test.package, test.file):
        return False
    if test.id == test.file or not test.file.endswith((".sol", ".py")):
        return True
    name = re.split(r"[(\[]", test.id.removeprefix(test.file))[0].rpartition(":")[2]
    if not name.startswith(("test", "invariant")):
        return True
    declared, inherits = run.once(
        ("declared", test.package, test.file), lambda: _declared(run, test.package, test.file)
    )
    return name in declared or (inherits and name in _declared_anywhere(run, test.package, test.file[-3:]))


def _declared(run: Run, package: str, file: str) -> tuple[set[str], bool]:
    """The names of a file's functions, and whether it can inherit others."""
    text = _text(run, package, file)
    return set(_DECLARATION.findall(text)), bool(_INHERITS.search(text))


def _declared_anywhere(run: Run, package: str, suffix: str) -> set[str]:
    def find() -> set[str]:
        in_language = (file for file in run.workspace.named(package, "").files if file.endswith(suffix))
        return {name for file in filter(sources.is_test_code, in_language) for name in _declared(run, package, file)[0]}

    return run.once(("declared anywhere", package, suffix), find)


def _text(run: Run, name: str, file: str) -> str:
    """A test file's text; empty if it, or its package, is gone."""

    def read() -> str:
        package = run.workspace.find(name)
        return files.read_text(package.path / file) if package and (package.path / file).is_file() else ""

    return run.once(("test text", name, file), read)
