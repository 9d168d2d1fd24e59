"""Figures for each function, from forge's gas report. That takes a run of its own, as it traces every call."""

from collections.abc import Iterator

import msgspec

from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.forge import Forge
from gatewright.engines.runners import forge_filter
from gatewright.engines.runners.job import no_report
from gatewright.gates.gas import subjects
from gatewright.gates.verdict import Table


class _Function(msgspec.Struct):
    calls: int
    min: int
    median: int
    max: int


class _Contract(msgspec.Struct):
    contract: str
    functions: dict[str, _Function]


def table(run: Run, package: Package) -> Table:
    """The unit tier's calls, dearest function first."""
    found = [
        (f"{each.contract.rpartition(':')[2]}.{signature}", figures)
        for each in _report(subjects.measuring(run), package)
        for signature, figures in each.functions.items()
    ]
    rows = [
        [name, *(f"{number:,}" for number in msgspec.structs.astuple(figures))]
        for name, figures in sorted(found, key=lambda each: (-each[1].max, each[0]))
    ]
    return Table(f"Gas by function in {package.name}, now", ("function", *_Function.__struct_fields__), rows)


def _report(run: Run, package: Package) -> Iterator[_Contract]:
    forge = Forge(run, package)
    theirs, arguments = forge_filter.users_filter(forge.config, run.options.extra)
    jobs = [job for job in subjects.planned(run, "unit") if job.package == package]
    for ours in (each for job in jobs for each in forge_filter.passes(run, job)):
        args = ["--gas-report", "--json", f"--fuzz-seed={run.seed}", *ours.under(theirs).args(), *arguments]
        result = forge.call("test", *args, env={"FOUNDRY_VERBOSITY": "0"}).require("forge's gas report")
        try:
            yield from msgspec.json.decode(result.stdout.strip().rpartition("\n")[2], type=list[_Contract])
        except msgspec.DecodeError:
            raise no_report("forge", result) from None
