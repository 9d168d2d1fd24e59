"""A project's own suite: any command, under the rules and with the receipt of a built-in tier."""

import posixpath
import shutil

from msgspec.structs import replace

from gatewright.core import environment
from gatewright.core.config.suites import Suite
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.files import matcher
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines import loan
from gatewright.gates import selection
from gatewright.gates.verdict import Skip, Verdict


def foresee(run: Run) -> Skip | None:
    suite, chosen = run.config.suites[run.stage], selection.of(run)
    if not (_is_selected(run, suite) and chosen.in_shard(run.stage)):
        return chosen.nothing(f"test of the suite {run.stage}", exists=True)
    if not suite.required and (missing := _missing(run, suite)):
        return Skip(f"It is optional, and needs {', '.join(missing)}.")
    return None


def check(run: Run) -> Verdict:
    from gatewright.engines.runners import command
    from gatewright.gates import live

    suite = run.config.suites[run.stage]
    if not (run.root / suite.cwd).is_dir():
        raise UsageError(f"The suite {run.stage} starts in `{suite.cwd}`, which is no folder.", "Correct its `cwd`.")
    if run.lane == "live":
        live.require_consent(run)
    if missing := _missing(run, suite):
        raise CouldNotRun(f"The suite needs {', '.join(missing)}.", "Provide that, or set `required = false`.")
    with loan.chains(run, suite.chain) as lent:
        checks = command.run_suite(run, suite, _home(run, suite), lent)
    remarks = [
        f"Limitations: {suite.limitations}" if suite.limitations else "",
        "Only the exit code was checked: the command does not say what it ran." if suite.exit_code_only else "",
    ]
    facts = {key: getattr(suite, key) for key in ("purpose", "owner", "tier", "limitations", "exit_code_only")}
    verdict = Verdict.of(
        lent.with_faults(checks),
        noun="test",
        notes=[*filter(None, remarks), *lent.notes()],
        fork=lent.usage(),
        details=facts,
    )
    return at_pass_rate(verdict, suite.min_pass_percent)


def at_pass_rate(verdict: Verdict, least: float) -> Verdict:
    """Pass a verdict in which enough tests passed. Skipped ones count against it, and a crash is not a test."""
    passed, total = verdict.counts["passed"], len(verdict.checks)
    if not passed or least == 100 or any(check.bad and check.reason for check in verdict.checks):
        return verdict
    rate = f"{passed} of {total} tests passed; the minimum is {least:g}%."
    if passed * 100 < least * total:
        return replace(verdict, outcome="failed", reason=rate)
    return replace(verdict, outcome="passed", reason=rate, tolerates_failures=True)


def _home(run: Run, suite: Suite) -> Package:
    return run.workspace.owner_of(posixpath.normpath(suite.cwd))


def _is_selected(run: Run, suite: Suite) -> bool:
    options, chosen, home = run.options, selection.of(run), _home(run, suite)
    own_files = filter(matcher(suite.paths), run.workspace.files)
    return all(
        [
            not options.package or home.name in options.package,
            not options.owner or (suite.owner or home.settings.owner) in options.owner,
            not options.area or (suite.area or home.settings.area) in options.area,
            chosen.in_paths(home.folder) or any(map(chosen.in_paths, own_files)),
            not chosen.impact or _is_affected(run, suite, chosen.impact.files),
        ]
    )


def _is_affected(run: Run, suite: Suite, changed: list[str]) -> bool:
    """Without `inputs`, nothing says what the command reads, so any change counts."""
    reads = matcher((*suite.inputs, *suite.paths, "/pyproject.toml"))
    return any(map(reads, changed)) if suite.inputs else bool(changed)


def _missing(run: Run, suite: Suite) -> list[str]:
    home = _home(run, suite)
    env = environment.for_tests(run, home.path)
    local = [home.path / "node_modules/.bin", run.root / "node_modules/.bin", run.root / ".venv/bin"]
    path = ":".join([*map(str, local), env.get("PATH", "")])
    return [
        *(f"the command {name}" for name in suite.needs_commands if not shutil.which(name, path=path)),
        *(f"the variable {name}" for name in suite.needs_env if not env.get(name)),
    ]
