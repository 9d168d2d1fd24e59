"""What a runner is asked to do, and what it answers."""

import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from gatewright.core import environment, git, process
from gatewright.core.config.section import Tier
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import LIBRARY, Package, launcher
from gatewright.engines.report import Check, NotRun
from gatewright.engines.tier_rules import Runner


class Job(NamedTuple):
    """One runner on one package's files of one tier.

    With `strays`, the runner also takes what it finds and the catalogue does not know, such as doctests.
    """

    package: Package
    runner: Runner
    tier: Tier
    files: tuple[str, ...]
    strays: bool = False


class Extras(NamedTuple):
    """What a gate adds to one runner process. `command` replaces forge's `test`; `watch` sees how forge ended."""

    args: Sequence[str] = ()
    env: Mapping[str, str] = {}
    command: str = "test"
    watch: Callable[[process.Result], object] = lambda _: None


# Called once for each process that a job starts, so that each can get its own output file.
Instrument = Callable[[Job], Extras]


class Report(NamedTuple):
    """`details` goes into the receipt; `raw` is the runner's own result, for gates that need more."""

    job: Job
    checks: list[Check]
    details: Mapping[str, Any] = {}
    raw: Any = None
    not_run: Sequence[NotRun] = ()


def uninstrumented(_: Job) -> Extras:
    return Extras()


def rerun(run: Run, job: Job, file: str, *runner_args: str) -> str:
    """The command that runs one test again."""
    options = run.options
    flags = {
        "--path": job.package.from_root(file),
        "--seed": str(run.seed),
        "--forge-profile": options.forge_profile if job.runner == "forge" else None,
        "--node": options.node,
        "--python": options.python,
    }
    given = [word for flag, value in flags.items() if value for word in (flag, value)]
    return shlex.join([*launcher(run.root), "nox", "-s", job.tier, "--", *given, *runner_args])


def environment_for(run: Run, job: Job) -> dict[str, str]:
    """The lane's environment. If the package loads `.env` by itself, the secrets there are set, and empty."""
    package = job.package
    blanks = environment.blanked(run, package.path)
    if blanks and not _loads_dotenv(run, package):
        blanks = {name: "" for name in blanks if name.startswith("VITE_")}  # vitest always loads these
    return {**blanks, **environment.for_tests(run, package.path), "GATEWRIGHT_TIER": job.tier}


def _loads_dotenv(run: Run, package: Package) -> bool:
    loaders = "dotenv|loadEnv|pydantic.settings|decouple|environs"
    places = [package.folder or ".", ":(glob)*", ":!*lock*", ":!*.md", f":!{LIBRARY}"]
    return git.call(run.root, "grep", "--untracked", "-qIE", loaders, "--", *places).code != 1


def user_args(run: Run, runner: Runner, owned: Collection[str]) -> tuple[str, ...]:
    """The user's own arguments, unless one would change how the results reach us."""
    for argument in run.options.extra:
        if argument.partition("=")[0] in owned:
            raise UsageError(f"`{argument}` cannot be passed to {runner}: Gatewright sets it.", "Leave it out.")
    return run.options.extra


def no_report(runner: str, result: process.Result) -> CouldNotRun:
    remedy = "Raise the stage's `timeout` if it needs longer." if result.timed_out else "Its output says why."
    return CouldNotRun(f"{runner} {result.ending} and left no readable report.", remedy, output=result.output)


def unexplained_exit(package: Package, runner: str, result: process.Result, checks: Sequence[Check]) -> list[Check]:
    """A failure for a runner that ended badly although no test failed: a crash, an unhandled error."""
    if result.ok or any(check.bad for check in checks):
        return []
    reason = f"{runner} {result.ending}, and named no failed test."
    crashed = result.timed_out or result.code < 0
    return [Check(package.name, runner, "error" if crashed else "failed", reason, output=result.output)]


def nested_folders(run: Run, package: Package) -> list[str]:
    """Folders under a package whose files are not its own, relative to it."""
    prefix = package.from_root("")
    folders = [*(other.folder for other in run.workspace.below(package)), *run.workspace.vendored]
    return [folder[len(prefix) :] for folder in folders if folder.startswith(prefix)]
