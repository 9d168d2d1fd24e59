"""The mutants that a package has now, beside its register."""

import shlex
from typing import Any, NamedTuple

from gatewright.core.config import Config
from gatewright.core.errors import GateFailed, UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import Package, launcher
from gatewright.engines.mutation import sources
from gatewright.engines.mutation.mutant import Mutant
from gatewright.engines.report import Check, CheckOutcome
from gatewright.gates import selection
from gatewright.gates.mutation import register
from gatewright.gates.verdict import Skip


class Inventory(NamedTuple):
    """`refused` has a failure for each defect whose anchor does not hold."""

    package: Package
    mutants: list[Mutant]
    entries: register.Register
    refused: list[Check]

    @property
    def stale(self) -> list[register.Entry]:
        present = {*(mutant.id for mutant in self.mutants), *(check.id for check in self.refused)}
        return [entry for entry in self.entries.values() if entry.id not in present]


def of(run: Run, package: Package) -> Inventory:
    return run.once(("mutants", package), lambda: _inventory(run, package))


def is_concerned(run: Run, package: Package) -> bool:
    return bool(sources.defects_of(run, package) or register.path(package).exists() or any(sources.of(run, package)))


def concerned(run: Run) -> list[Package]:
    return [package for package in run.workspace.packages if is_concerned(run, package)]


def not_adopted(run: Run) -> Skip | None:
    """Until a repository has a register or a configuration, the gate leaves it alone."""
    # Identity, because even an empty table is a decision to use the gate.
    if run.config.mutation is not Config().mutation or any(register.path(p).exists() for p in run.workspace.packages):
        return None
    return Skip("The repository has no mutant register: `invoke mutation.update` writes the first.", absent=True)


def nothing(run: Run) -> Skip:
    exists = any(is_concerned(run, package) for package in run.workspace.packages)
    return selection.of(run).nothing("mutant", exists=exists)


def check_of(mutant: Mutant, outcome: CheckOutcome, reason: str = "", **fields: Any) -> Check:
    data = {"scope": mutant.scope, "kind": mutant.kind, "change": mutant.change, **fields.pop("data", {})}
    source = mutant.source
    return Check(source.package.name, mutant.id, outcome, reason, source.path, mutant.line, data=data, **fields)


def command(run: Run, *words: str) -> str:
    return shlex.join([*launcher(run.root), "invoke", *words])


def _inventory(run: Run, package: Package) -> Inventory:
    from gatewright.engines.mutation import defects, sites

    _check_settings(run)
    mutants = [mutant for file in sources.of(run, package) for mutant in sites.mutants(sources.read(package, file))]
    refused = []
    for id, defect in sources.defects_of(run, package).items():
        try:
            mutants.append(defects.mutant(run, id, defect))
        except GateFailed as error:
            refused.append(Check(package.name, id, "failed", str(error), defect.file))
    return Inventory(package, mutants, register.read(package), refused)


def _check_settings(run: Run) -> None:
    for name, others in run.config.mutation.tested_by.items():
        for each in (name, *others):
            run.workspace.named(each, "[tool.gatewright.mutation.tested-by]")
    if run.options.extra:
        raise UsageError(f"`{run.options.extra[0]}` would go to a runner.", "Narrow with --package or --path.")
