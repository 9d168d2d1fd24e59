"""Required evidence: named tests that must each run exactly once, and pass."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from msgspec.structs import replace

from gatewright.core.config.suites import Evidence
from gatewright.core.errors import UsageError
from gatewright.core.options import Options
from gatewright.core.run import Run
from gatewright.engines.report import Check
from gatewright.gates import jobs, selection, tiers
from gatewright.gates.verdict import Skip, Verdict

_FILE = re.compile(r".*?(?:\.sol(?=:)|(?=::)|(?= > )|$)")


def foresee(run: Run) -> Skip | None:
    if not wanted(run, run.config.evidence[run.stage]):
        return Skip("The packages that it names are gone.", absent=True)
    if run.options.suite or selection.of(run).in_shard(run.stage):
        return None
    return Skip(f"It runs whole, in another shard than {run.options.shard}.")


def check(run: Run) -> Verdict:
    """Asked for by name, it refuses filters; within a filtered `verify`, it runs whole."""
    if run.options.suite and (filters := selection.recorded(run)):
        raise UsageError(f"Required evidence takes no filter, and got {', '.join(filters)}.", "Run it without.")
    settings = run.config.evidence[run.stage]
    whole = run.within(run.stage, **{name: Options._field_defaults[name] for name in selection.FILTERS})
    files = {file_of(entry) for entry in wanted(run, settings)}
    measured = []
    for tier in dict.fromkeys(settings.tiers):
        narrowed = [
            job._replace(files=ours, strays=False)
            for job in jobs.plan(whole, tier)
            if (ours := tuple(file for file in job.files if (job.package.name, file) in files))
        ]
        measured.append(tiers.measure(whole, tier, narrowed))
    found = [check for each in measured for check in each.checks]
    return Verdict.of(
        judge(wanted(run, settings), found), noun="required test", fork=[u for m in measured for u in m.loan.usage()]
    )


def wanted(run: Run, evidence: Evidence) -> list[str]:
    """With `required = false`, the tests of a package that was removed are no longer asked for."""
    present = {package.name for package in run.workspace.packages}
    return [entry for entry in evidence.tests if evidence.required or file_of(entry)[0] in present]


def file_of(entry: str) -> tuple[str, str]:
    """The package and the file of `package:id`."""
    package, _, test = entry.partition(":")
    found = _FILE.match(test)
    return package, found[0] if found else ""


def judge(required: Sequence[str], found: Iterable[Check]) -> list[Check]:
    runs = defaultdict(list)
    for check in found:
        runs[f"{check.package}:{check.id}"].append(check)
    # A crash, a fault of the chain or a file that does not load belongs to no test, and spoils the evidence too.
    bad = (check for checks in runs.values() for check in checks if check.bad)
    trouble = [check for check in bad if not check.file or check.file.endswith(check.id)]
    stopped = {check.package: check.id for check in trouble}
    return [*trouble, *(_judged(entry, runs.get(entry, []), runs, stopped) for entry in dict.fromkeys(required))]


def _judged(entry: str, runs: list[Check], ran: Iterable[str], stopped: Mapping[str, str]) -> Check:
    package, _, test = entry.partition(":")
    if not runs and package in stopped:
        return Check(package, test, "failed", f"It did not run. Mend `{stopped[package]}` first.")
    if not runs:
        nearest = "".join(f" The nearest that ran is `{each}`." for each in get_close_matches(entry, ran, n=1))
        return Check(package, test, "failed", f"It did not run: check its id, and that `tiers` has its tier.{nearest}")
    if len(runs) > 1:
        return Check(package, test, "failed", f"It ran {len(runs)} times, so this id does not name one test.")
    return replace(runs[0], outcome="failed", reason="It was skipped.") if runs[0].outcome == "skipped" else runs[0]
