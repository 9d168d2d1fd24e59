"""Runs a job with pytest, in the package's environment."""

import json
import os
from pathlib import Path

import msgspec

import gatewright
from gatewright.core import files, process
from gatewright.core.run import Run
from gatewright.core.toolchain import python
from gatewright.engines.catalogue import catalogue, pytest_settings
from gatewright.engines.loan import Loan
from gatewright.engines.report import Check, CheckOutcome, NotRun
from gatewright.engines.runners.job import (
    Instrument,
    Job,
    Report,
    environment_for,
    nested_folders,
    no_report,
    rerun,
    unexplained_exit,
    user_args,
)
from gatewright.engines.tier_rules import MARKED, TierRules

_OWNED = {"--collect-only", "--co", "--rootdir", "--setup-only", "--setup-plan", "-n", "--numprocesses", "--pdb"}
_NO_TESTS_COLLECTED = 5
_TRAILS = "trails"
# A worker costs about a second of imports, which a few files do not win back.
_FILES_PER_WORKER = 6


class _Test(msgspec.Struct):
    id: str
    outcome: CheckOutcome
    line: int | None
    seconds: float
    output: str


class _Report(msgspec.Struct):
    collected: int
    files: list[str]
    deselected: list[str]
    tests: list[_Test]


def run_job(run: Run, job: Job, loan: Loan, instrument: Instrument) -> Report:
    extras = instrument(job)
    workers = run.options.jobs or min(run.jobs, len(job.files) // _FILES_PER_WORKER)
    args = [f"-n{workers if workers > 1 else 0}", *extras.args, *user_args(run, "pytest", _OWNED)]
    result, found = _reported(run, job, args, {**loan.env, **extras.env})
    checks = [_check(run, job, test) for test in found.tests]
    if result.code != _NO_TESTS_COLLECTED:
        checks += unexplained_exit(job.package, "pytest", result, checks)
    if found.collected > len(checks) and not any(check.bad for check in checks):
        reason = f"pytest stopped after {len(checks)} of {found.collected} tests."
        checks.append(Check(job.package.name, "pytest", "failed", reason, output=result.output))
    deselected = [] if run.options.extra else found.deselected
    not_run = [NotRun(job.package.from_root(test), "deselected by pytest's configuration") for test in deselected]
    return Report(job, checks, {"workers": max(workers, 1)}, not_run=not_run)


def collected_files(run: Run, job: Job) -> set[str]:
    """The job's files in which pytest finds a test of any tier."""
    return set(_reported(run, job, ["-n0", "--collect-only"], {})[1].files)


def _reported(run: Run, job: Job, args: list[str], env: dict[str, str]) -> tuple[process.Result, _Report]:
    report = run.scratch("pytest") / "report.json"
    argv, settings = command(run, job, args, env, report)
    result = process.run(argv, env=settings, cwd=job.package.path, timeout=run.settings.timeout)
    try:
        return result, files.read_report(report, _Report)
    except (OSError, ValueError, msgspec.DecodeError):
        running = " and ".join(_running(report.with_name(_TRAILS)))
        raise no_report(f"pytest, while running {running}," if running else "pytest", result) from None


def _running(trails: Path) -> list[str]:
    """The test or file at which each of pytest's processes was when it ended."""
    ends = (files.read_text(trail, "replace").splitlines()[-1:] for trail in trails.iterdir())
    return sorted(node for end in ends for node in end if node)


def command(run: Run, job: Job, args: list[str], env: dict[str, str], report: Path) -> tuple[list[str], dict[str, str]]:
    """What starts pytest on the job's tests; `faces.pytest_tier` selects them, and writes `report`."""
    package = job.package
    venv = python.environment(run, package)
    orders = report.with_name("orders.json")
    report.with_name(_TRAILS).mkdir()
    orders.write_text(json.dumps({**_orders(run, job, report), "every_tier": "--collect-only" in args}))
    ours = {
        "GATEWRIGHT_PYTEST_ORDERS": str(orders),
        "PYTHONHASHSEED": str(run.seed % 2**32),
    }
    settings = with_library(run, venv.env({**environment_for(run, job), **ours, **env}))
    plugins = ["-p", "gatewright.faces.pytest_tier", "-p", "gatewright.faces.pytest_plugin"]
    start = ["tests"] if not package.folder and not pytest_settings(package)["testpaths"] else []
    argv = [*venv.command("pytest"), *plugins, f"--rootdir={package.path}", "-q", "--tb=short", *args, *start]
    return argv, settings


def _orders(run: Run, job: Job, report: Path) -> dict[str, object]:
    rules, known, wanted = TierRules(run.config, job.package), catalogue(run, job.package), set(job.files)
    return {
        "tier": job.tier,
        "markers": MARKED,
        "files": {
            file.path: {"owner": rules.of_path("pytest", file.path), "tiers": sorted(file.tiers)}
            for file in known.of("pytest")
            if file.path in wanted
        },
        "others": [
            *(file.path for file in known.of("pytest") if file.path not in wanted),
            *known.set_aside,
            *nested_folders(run, job.package),
        ],
        "strays": job.strays,
        "seed": run.seed,
        "report": str(report),
        "trails": str(report.with_name(_TRAILS)),
    }


def with_library(run: Run, env: dict[str, str]) -> dict[str, str]:
    """`env` with the library last on PYTHONPATH, and none of its dependencies."""

    def link() -> Path:
        folder = run.scratch("plugins")
        (folder / "gatewright").symlink_to(Path(gatewright.__file__).parent)
        return folder

    folders = [env.get("PYTHONPATH"), str(run.once("library alone", link))]
    return {**env, "PYTHONPATH": os.pathsep.join(filter(None, folders))}


def _check(run: Run, job: Job, test: _Test) -> Check:
    file, _, name = test.id.partition("::")
    only = ["-k", name.partition("[")[0].replace("::", " and ")] if name else []
    return Check(
        job.package.name,
        test.id,
        test.outcome,
        file=job.package.from_root(file),
        line=test.line,
        seconds=test.seconds,
        output=test.output,
        rerun=rerun(run, job, file, *only) if test.outcome == "failed" else "",
    )
