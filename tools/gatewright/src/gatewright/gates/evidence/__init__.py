"""`evidence.check`: every step of the plan has receipts for this very tree, and they say what the plan expects."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from gatewright.core import git
from gatewright.core.errors import GateFailed, UsageError
from gatewright.core.run import Run
from gatewright.engines.report import Check, NotRun
from gatewright.gates import plan, receipts
from gatewright.gates.ci import parts
from gatewright.gates.evidence import admission, figures, review
from gatewright.gates.receipts import Receipt
from gatewright.gates.verdict import Table, Verdict, listing, summary


class Request(NamedTuple):
    """`jobs` are `NAME=RESULT`, as GitHub reports the jobs that wrote the receipts."""

    profile: str = plan.DEFAULT_PROFILE
    ci: bool = False
    clean: bool = False
    commit: str | None = None
    folders: Sequence[str] = ()
    jobs: Sequence[str] = ()


def check(run: Run, request: Request) -> Verdict:
    tree = _tree(run, request)
    steps = parts.steps(run, request.profile) if request.ci else plan.for_profile(run, request.profile)
    found, unreadable = _read(run, request.folders)
    checks = [review.of_step(step, found, tree) for step in steps]
    trouble = [*unreadable, *_failed_jobs(request.jobs)]
    current = [each for each in found if not admission.elsewhere(each, tree)]
    changes = figures.tables(current, run.config.coverage.round_to)
    verdict = Verdict.of(
        [*checks, *trouble],
        noun="stage",
        not_run=[NotRun(each.id, each.reason) for each in checks if each.outcome == "skipped"],
        tables=[_table(checks), *(each for each in changes if each.rows)],
        details={"profile": request.profile, "ci": request.ci, "clean": tree.clean, "figures": changes},
    )
    unproven = [each.id for each in verdict.checks if each.bad]
    remedy = f" `invoke verify --profile {request.profile}` runs every stage." * (len(unproven) > 1 and not request.ci)
    return replace(verdict, reason=f"No evidence for: {listing(unproven)}.{remedy}") if unproven else verdict


def _tree(run: Run, request: Request) -> admission.Checkout:
    """The plan is read from the working tree, so that has to be the tree in question."""
    if not run.git.index_tree:
        raise GateFailed("git cannot say what this tree holds.", "Run `git init`, or finish the merge.")
    if request.commit:
        named = git.call(run.root, "rev-parse", "--verify", "--end-of-options", f"{request.commit}^{{commit}}")
        if not named.ok:
            raise UsageError(f"--commit names `{request.commit}`, which is no commit.", "Fetch it, or correct it.")
        if named.stdout.strip() != run.git.commit:
            raise GateFailed(f"{request.commit} is not the commit that is checked out.", "Check it out first.")
    clean = request.clean or bool(request.commit) or request.profile == "release"
    if clean and run.git.dirty:
        raise GateFailed("The tree has uncommitted changes.", "Commit them, and run the stages again.")
    return admission.Checkout(run.git, clean=clean, fresh_clones=request.ci)


def _read(run: Run, given: Sequence[str]) -> tuple[list[Receipt], list[Check]]:
    """A receipt counts by what it says, not by its name. One that cannot be read may have been a failure."""
    found, unreadable = [], []
    for path in _paths(run, given):
        try:
            found.append(receipts.read(path))
        except UsageError as error:
            unreadable.append(Check("", path.name, "failed", f"{error} Or delete it, and run its stage again."))
    return found, unreadable


def _paths(run: Run, given: Sequence[str]) -> list[Path]:
    for folder in given:
        if not (run.root / folder).is_dir():
            raise UsageError(f"--receipts names `{folder}`, which is no folder.", "Give a path from the root.")
    folders = [run.root / folder for folder in given] or [receipts.folder(run)]
    return sorted({path for folder in folders for path in folder.rglob("*.json") if not path.name.startswith(".")})


def _failed_jobs(jobs: Sequence[str]) -> Iterator[Check]:
    """A job that was run again and died may have left the receipts of its first attempt."""
    for job in jobs:
        name, separator, result = job.partition("=")
        if not separator:
            raise UsageError(f"--job got `{job}`.", "Give NAME=RESULT, such as stages=success.")
        if result != "success":
            yield Check("", f"the job {name}", "failed", f"GitHub reports `{result}` for it.")


def _table(checks: Sequence[Check]) -> Table:
    def row(check: Check) -> list[str]:
        data = check.data or {}
        counts = summary(data["counts"]) if any(data["counts"].values()) else ""
        return [check.id, check.outcome, str(data["receipts"]), counts, check.reason]

    ordered = sorted(checks, key=lambda check: not check.bad)
    return Table("Evidence", ("stage", "outcome", "receipts", "checks", "reason"), [*map(row, ordered)])
