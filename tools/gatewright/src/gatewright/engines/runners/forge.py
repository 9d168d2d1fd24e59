"""Runs a job with `forge test --json`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, TypeVar

import msgspec

from gatewright.core import process
from gatewright.core.errors import GateFailed, UsageError
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.engines import fence
from gatewright.engines.catalogue import catalogue
from gatewright.engines.forge import REFUSED_ALIAS, Forge
from gatewright.engines.loan import Loan
from gatewright.engines.report import Check, CheckOutcome, NotRun
from gatewright.engines.runners import forge_filter
from gatewright.engines.runners.job import (
    Extras,
    Instrument,
    Job,
    Report,
    no_report,
    rerun,
    unexplained_exit,
    user_args,
)
from gatewright.engines.tier_rules import TierRules

T = TypeVar("T")

_OWNED = {
    *("--json", "--junit", "--md", "--list", "-l", "--allow-failure", "--watch", "-w", "--root", "--config-path"),
    *("--fuzz-seed", "--fork-url", "--rpc-url", "-f", "-r", "--use", "--gas-snapshot-emit", "--summary"),
}
_OUTCOMES: dict[str, CheckOutcome] = {"Success": "passed", "Failure": "failed", "Skipped": "skipped"}
_UNITS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_NOTHING_FOUND = re.compile("no tests (match|found)|nothing to compile", re.IGNORECASE)


class TestResult(msgspec.Struct, frozen=True):
    """`kind` has one key, `Unit`, `Fuzz`, `Table` or `Invariant`, with that kind's figures."""

    status: Literal["Success", "Failure", "Skipped"]
    kind: dict[str, dict[str, Any]]
    reason: str | None = None
    counterexample: dict[str, Any] | None = None
    decoded_logs: list[str] = []
    duration: Any = None
    gas_snapshots: dict[str, dict[str, str]] = {}


class _Suite(msgspec.Struct):
    test_results: dict[str, TestResult]


# By `path:Contract`, then by signature. This is a forge report's `raw`.
Results = dict[str, dict[str, TestResult]]


def run_job(run: Run, job: Job, loan: Loan, instrument: Instrument) -> Report:
    forge = Forge(run, job.package)
    results, problems = _all_passes(forge, job, loan, instrument)
    silent = {*job.files} - {suite.rpartition(":")[0] for suite in results}
    if bool(silent) and run.once(("hollow", job), lambda: forge.discard_hollow_build(silent)):
        results, problems = _all_passes(forge, job, loan, instrument, again=True)
    details = {
        "profile": forge.profile,
        "fuzz_runs": forge.config["fuzz"]["runs"],
        "invariant_runs": forge.config["invariant"]["runs"],
        "invariant_depth": forge.config["invariant"]["depth"],
        "isolate": forge.config["isolate"],
    }
    filters = [f"{key} = {forge.config[key]!r}" for key in forge_filter.IN_CONFIG if forge.config.get(key)]
    not_run = [NotRun(f"{job.package.name}: {each}", "a filter in foundry.toml") for each in filters]
    return Report(job, [*_checks(run, job, results), *problems], details, results, not_run)


def _all_passes(
    forge: Forge, job: Job, loan: Loan, instrument: Instrument, *, again: bool = False
) -> tuple[Results, list[Check]]:
    run = forge.run
    theirs, arguments = forge_filter.users_filter(forge.config, user_args(run, "forge", _OWNED))
    verbosity = [word for word in arguments if re.fullmatch("-v+", word)]
    arguments = [word for word in arguments if word not in verbosity]
    env, chain_args = _chain(forge, loan)
    results: Results = {}
    problems: list[Check] = []
    for ours in forge_filter.passes(run, job):
        extras, wanted = instrument(job), ours.under(theirs)
        args = [f"--fuzz-seed={run.seed}", *wanted.args(), *chain_args, *extras.args, *arguments]
        if run.options.jobs and not any(word.startswith(("-j", "--threads")) for word in args):
            args.append(f"--threads={run.options.jobs}")
        if extras.command == "test" and wanted.args() and not job.package.settings.exclude_paths:
            forge.build_if_changed()
        found, trouble = _results(forge, job, loan, extras, ["--json", *args], {**env, **extras.env}, again=again)
        problems += trouble
        if verbosity:  # forge draws its traces only without `--json`
            log.info("%s", _fenced(forge, job, loan, ["test", *args, *verbosity], env)[0].stdout)
        for suite, tests in (_of_job(run, job, found) if theirs.match_test or theirs.match_path else found).items():
            results.setdefault(suite, {}).update(tests)
    return results, problems


def collected_files(run: Run, job: Job) -> set[str]:
    """The job's files in which forge, under the filters of foundry.toml, finds a test."""
    forge = Forge(run, job.package)
    wanted = forge_filter.of_files(job.files).under(forge_filter.users_filter(forge.config, ())[0])
    result = forge.call("test", "--list", "--json", *wanted.args())
    return set(_decoded(job, result, dict[str, Any]))


def _chain(forge: Forge, loan: Loan) -> tuple[dict[str, str], list[str]]:
    if loan.fork:
        return loan.fork.for_forge(forge)
    if forge.config.get("eth_rpc_url") and forge.run.lane != "live":
        raise UsageError(
            f"{forge.package.from_root('foundry.toml')} sets `eth_rpc_url`, which makes every test fork.",
            "Move it to a profile of its own, and put the tests that need it in the fork tier.",
        )
    return {}, []


def _results(
    forge: Forge, job: Job, loan: Loan, extras: Extras, args: list[str], env: Mapping[str, str], *, again: bool = False
) -> tuple[Results, list[Check]]:
    # A verbosity from foundry.toml would put every trace into the JSON.
    env = {"FOUNDRY_VERBOSITY": "0", "GATEWRIGHT_TIER": job.tier, **env}
    key = ("forge", again, job.package, extras.command, *args, *sorted({**forge.env, **env}.items()))
    result, refused = forge.run.once(key, lambda: _fenced(forge, job, loan, [extras.command, *args], env))
    extras.watch(result)
    suites = _decoded(job, result, dict[str, _Suite])
    results = {name: suite.test_results for name, suite in suites.items()}
    explained = any(test.status == "Failure" for tests in results.values() for test in tests.values())
    return results, [*refused, *([] if explained else unexplained_exit(job.package, "forge", result, []))]


def _fenced(
    forge: Forge, job: Job, loan: Loan, args: list[str], env: Mapping[str, str]
) -> tuple[process.Result, list[Check]]:
    """Also a failure if a test turned to an endpoint by its URL, even where it swallowed the refusal."""
    if forge.run.lane == "live":
        return forge.call(*args, env=env), []
    caches = [chain.url for chain in loan.fork.chains.values()] if loan.fork else []
    with fence.around(forge.env, caches) as fenced:
        result = forge.call(*args, env={**env, **fenced.env})
    if not fenced.hosts:
        return result, []
    remedy = "In the fork tier, name the chain in its place, or list the URL under `aliases` in the chain's table."
    reason = f"A test turned to {', '.join(sorted(fenced.hosts)[:8])} by its URL, which bypasses the fork cache."
    return result, [Check(job.package.name, "endpoint", "failed", f"{reason} {remedy}")]


def _decoded(job: Job, result: process.Result, shape: type[T]) -> T:
    report = re.search(r"^\{.*", result.stdout, re.MULTILINE)
    if not report and re.search("Compil(ation|er run) failed", result.output):
        raise GateFailed(f"{job.package.name} does not compile.", output=result.output)
    empty = "{}" if result.ok and _NOTHING_FOUND.search(result.output) else ""
    try:
        return msgspec.json.decode(report[0] if report else empty, type=shape)
    except msgspec.DecodeError:
        raise no_report("forge", result) from None


def _of_job(run: Run, job: Job, results: Results) -> Results:
    """Drop what the user's own filter let in from other tiers."""
    rules, wanted = TierRules(run.config, job.package), set(job.files)
    return {
        suite: {
            name: test
            for name, test in tests.items()
            if name == "setUp()" or job.tier == (rules.of_path("forge", file) or rules.of_forge_test(name))
        }
        for suite, tests in results.items()
        if (file := suite.rpartition(":")[0]) in wanted
    }


def _checks(run: Run, job: Job, results: Results) -> Iterator[Check]:
    lines = catalogue(run, job.package).lines
    for suite, tests in results.items():
        file, _, contract = suite.rpartition(":")
        for signature, test in tests.items():
            name, failed = signature.partition("(")[0], test.status == "Failure"
            only = ["--mc", f"^{contract}$", *([] if name == "setUp" else ["--mt", rf"^{name}\("])]
            yield Check(
                job.package.name,
                f"{suite}:{signature}",
                _OUTCOMES[test.status],
                reason=_advice(name, test) if failed else "",
                file=job.package.from_root(file),
                line=lines.get((suite, name)),
                seconds=_seconds(test.duration),
                output=_explanation(test) if test.status != "Success" else "",
                rerun=rerun(run, job, file, *only) if failed else "",
            )


def _advice(name: str, test: TestResult) -> str:
    if REFUSED_ALIAS in (test.reason or ""):
        return "It forks outside the fork tier. Name it testFork*, or add its file to that tier's `extra-paths`."
    if name.startswith("testFail"):
        return 'This hides the other tests of its contract. Rename it, or set `exclude-tests = ["testFail*"]`.'
    return "No test of this contract ran." if name == "setUp" else ""


def _explanation(test: TestResult) -> str:
    example = test.counterexample or {}
    calls = [example["Single"]] if "Single" in example else example.get("Sequence", [0, []])[-1]
    steps = [f"counterexample: {call.get('func_name') or ''}({call.get('args') or ''})" for call in calls]
    return "\n".join([test.reason or "", *steps, *test.decoded_logs]).strip()


def _seconds(duration: object) -> float:
    parts = re.findall(r"(\d+)(ns|µs|ms|s|m|h)", str(duration))
    return round(sum(int(amount) * _UNITS[unit] for amount, unit in parts), 6)
