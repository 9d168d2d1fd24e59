"""Runs a job with the package's own vitest."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from gatewright.core import process
from gatewright.core.errors import GateFailed
from gatewright.core.files import read_json, read_report
from gatewright.core.run import Run
from gatewright.core.toolchain import node
from gatewright.core.workspace import Package
from gatewright.engines import build
from gatewright.engines.catalogue import catalogue
from gatewright.engines.chain import helper
from gatewright.engines.loan import Loan
from gatewright.engines.report import Check, NotRun
from gatewright.engines.runners import script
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

_OWNED = {
    *("--reporter", "--outputFile", "--watch", "-w", "--ui", "--root", "-r", "--passWithNoTests"),
    *("--update", "-u", "--retry", "--shard", "--dangerouslyIgnoreUnhandledErrors"),
}


class _Location(msgspec.Struct):
    line: int


class _Test(msgspec.Struct, rename="camel"):
    ancestor_titles: list[str]
    title: str
    status: str
    duration: float | None = None
    failure_messages: list[str] | None = None
    location: _Location | None = None


class _File(msgspec.Struct, rename="camel"):
    name: str
    status: str
    assertion_results: list[_Test]
    message: str = ""


class _Report(msgspec.Struct, rename="camel"):
    test_results: list[_File]


def run_job(run: Run, job: Job, loan: Loan, instrument: Instrument) -> Report:
    extras, report = instrument(job), run.scratch("vitest") / "report.json"
    args = [
        *("run", *_scope(run, job), "--reporter=json", "--reporter=dot", f"--outputFile.json={report}"),
        # A focused test hides the rest, and a retry hides a failure.
        *("--allowOnly=false", "--retry=0", "--passWithNoTests"),
        *(["--includeTaskLocation"] if int(version_of(run, job.package).partition(".")[0] or 0) >= 3 else []),
        f"--sequence.seed={run.seed}",
        *([f"--maxWorkers={run.options.jobs}"] if run.options.jobs else []),
        *extras.args,
        *user_args(run, "vitest", _OWNED),
    ]
    result = _call(run, job, args, {**loan.env, **extras.env})
    try:
        files = read_report(report, _Report).test_results
    except (OSError, ValueError, msgspec.DecodeError):
        raise no_report("vitest", result) from None
    checks = [check for file in files for check in _checks(run, job, file, result)]
    others = script.of(job.package).other_commands if job.strays else []
    not_run = [NotRun(f"{job.package.name}: {each}", "in the test script, and no tier's") for each in others]
    return Report(job, [*checks, *unexplained_exit(job.package, "vitest", result, checks)], not_run=not_run)


def collected_files(run: Run, job: Job) -> set[str]:
    """The job's files that vitest's configuration includes."""
    listing = run.scratch("vitest") / "files.json"
    result = _call(run, job, ["list", "--filesOnly", f"--json={listing}"], {}).require("vitest list")
    try:
        found = msgspec.json.decode(listing.read_bytes(), type=list[dict[str, str]])
    except (OSError, msgspec.DecodeError):
        raise no_report("vitest", result) from None
    return {os.path.relpath(each["file"], job.package.path) for each in found}


def _call(run: Run, job: Job, args: list[str], env: dict[str, str]) -> process.Result:
    argv, settings = command(run, job, args, env)
    return process.run(argv, env=settings, cwd=job.package.path, timeout=run.settings.timeout)


def command(run: Run, job: Job, args: list[str], env: dict[str, str]) -> tuple[list[str], dict[str, str]]:
    package = job.package
    workspace = node.environment(run, package)
    if not (vitest := workspace.command("vitest")):
        raise GateFailed(
            f"{package.name} has JavaScript tests ({job.files[0]}), but no vitest to run them.",
            "Add vitest, or run them as a suite of your own and list them in its `paths`.",
        )
    build.node_siblings(run, package)
    helper.link(run.root)
    # With CI set, vitest fails on a missing snapshot instead of writing one into the tree.
    ours = {"NO_COLOR": "1", "CI": "true"}
    settings = workspace.env({**environment_for(run, job), **ours, **env})
    return [*vitest, *args, f"--root={root_of(package)}", *script.of(package).vitest_args], settings


def root_of(package: Package) -> Path:
    """The package's folder, unless only a configuration above it runs its tests, as with `projects`."""
    configured = "vitest" not in script.of(package).text and package.nearest("vite*.config.*", "vitest.workspace.*")
    return configured or package.path


def version_of(run: Run, package: Package) -> str:
    """The installed vitest's; empty under Plug'n'Play, where there is no manifest to read."""
    node.environment(run, package)
    manifests = (folder / "node_modules/vitest/package.json" for folder in (package.path, *package.path.parents))
    for manifest in filter(Path.is_file, manifests):
        run.used("vitest", version := str(read_json(manifest, dict[str, object]).get("version")))
        return version
    return ""


def _scope(run: Run, job: Job) -> list[str]:
    known = catalogue(run, job.package)
    others = sorted({*(file.path for file in known.of("vitest")), *known.set_aside} - set(job.files))
    inside = job.package.path.relative_to(root_of(job.package))
    filters = [] if job.strays and not inside.parts else [str(job.package.path / file) for file in job.files]
    if filters:  # vitest takes every file whose path contains a filter
        others = [other for other in others if any(file.lower() in other.lower() for file in job.files)]
    folders = (literal_glob(str(inside / folder)) for folder in nested_folders(run, job.package))
    globs = [*(literal_glob(str(inside / other)) for other in others), *(f"{folder}/**" for folder in folders)]
    return [*filters, *(f"--exclude={glob}" for glob in globs)]


def literal_glob(path: str) -> str:
    return re.sub(r"([*?\[\]{}()!])", r"\\\1", path)


def _checks(run: Run, job: Job, file: _File, result: process.Result) -> Iterator[Check]:
    path = os.path.relpath(Path(file.name), job.package.path)
    name, where = job.package.name, job.package.from_root(path)
    for test in file.assertion_results:
        retried = test.status == "passed" and bool(test.failure_messages)
        titles, failed = [*test.ancestor_titles, test.title], test.status == "failed" or retried
        pattern = ".+".join(re.sub(r"([^\w\s-])", r"\\\1", title) for title in titles)
        yield Check(
            name,
            " > ".join([path, *titles]),
            "failed" if failed else "passed" if test.status == "passed" else "skipped",
            reason="It passed only on a retry." if retried else "",
            file=where,
            line=test.location.line if test.location else None,
            seconds=round((test.duration or 0) / 1000, 6),
            output=_own_frames("\n".join(test.failure_messages or [])) if failed else "",
            rerun=rerun(run, job, path, "-t", f"^{pattern}$") if failed else "",
        )
    if file.status == "failed" and all(test.status != "failed" for test in file.assertion_results):
        reason, output = "The file did not load, or a hook failed.", file.message or result.output
        yield Check(name, path, "failed", reason, where, output=output, rerun=rerun(run, job, path))


def _own_frames(stack: str) -> str:
    return re.sub(r"\n +at .*(node_modules|node:|<anonymous>).*", "", stack)
