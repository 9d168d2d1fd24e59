"""One leg of the runtime matrix: types and unit tests on one version of Node or Python, with proof of it."""

from collections.abc import Iterator

from msgspec.structs import replace

from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.engines.report import Check
from gatewright.gates import jobs, static, tiers, typecheck
from gatewright.gates.verdict import Skip, Verdict


def foresee(run: Run) -> Skip | None:
    skip = tiers.foresee(run, "unit")
    # noxfile.py declares the legs of both languages, so a repository without one of them is not at fault.
    if skip and not any(jobs.packages_with(run, "unit")):
        return Skip(f"No package has unit tests for {run.options.runtime}.")
    return skip


def check(run: Run) -> Verdict:
    if not run.options.runtime:
        raise UsageError("The matrix needs a runtime.", "Run `nox -s matrix`, or pass --node or --python.")
    proofs = list(_proofs(run))
    types, tests = typecheck.check(run.within("typecheck")), tiers.check(run, "unit")
    whole = Verdict.of([*proofs, *types.checks, *tests.checks]) if tests.outcome == "passed" else tests
    return replace(
        whole, not_run=tests.not_run, notes=[*(c.id for c in proofs[:1]), *tests.notes], details=tests.details
    )


def _proofs(run: Run) -> Iterator[Check]:
    """Ask each package's runtime for its version, as a test that starts `node` or `python` would find it."""
    from gatewright.core.toolchain import node, python

    for job in jobs.plan(run, "unit"):
        is_node = job.runner == "vitest"
        name, wanted = ("node", run.options.node) if is_node else ("python", run.options.python)
        tools = node.environment(run, job.package) if is_node else python.environment(run, job.package)
        answer = static.call(run, [name, "--version"], job.package.path, tools.env).require(name)
        version = answer.stdout.split()[-1].removeprefix("v")
        matches = f"{version}.".startswith(f"{wanted}.")
        reason = "" if matches else f"The leg is for {name} {wanted}."
        yield Check(job.package.name, f"ran on {name} {version}", "passed" if matches else "error", reason)
