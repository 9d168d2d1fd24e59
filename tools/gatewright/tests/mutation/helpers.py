"""Small projects, and the gate's commands called in this process."""

import json
import textwrap

from gatewright.core.run import Run
from gatewright.core.toolchain import node
from gatewright.engines.mutation import sites
from gatewright.engines.mutation.mutant import Source
from gatewright.gates import execute, plan
from gatewright.gates.mutation import register
from gatewright.gates.mutation.update import update
from support import CHECKOUT

RUNNERS = {"sol": "forge", "ts": "vitest", "py": "pytest"}

FEES = """\
    LIMIT = 100


    def allowed(amount):
        return amount <= LIMIT


    def doubled(amount):
        return amount + amount
"""
FEES_TESTS = """\
    from fees import allowed, doubled


    def test_limit():
        assert allowed(100) and not allowed(101)


    def test_doubled():
        assert doubled(0) == 0
"""
GAP = "amount + amount -> amount - amount"


def python_project(repo, source=FEES, tests=FEES_TESTS, settings=""):
    """In the root package, whose tests need no environment of their own."""
    repo.configure("[tool.gatewright.mutation]\n" + textwrap.dedent(settings))
    return repo.write({"src/fees.py": source, "tests/test_fees.py": tests})


def lend_vitest(repo, folder):
    """Make `folder` a Node package that runs the example's vitest, with nothing to install."""
    with Run(CHECKOUT) as run:
        installed = node.environment(run, run.workspace.named("sdk-ts", "")).folder / "node_modules"
    (repo.root / folder / "node_modules").mkdir(parents=True)
    for name in ("vitest", ".bin"):
        (repo.root / folder / "node_modules" / name).symlink_to((installed / name).resolve())
    return repo.write({f"{folder}/package.json": {"type": "module"}})


def mutants(suffix, text):
    return sites.mutants(Source(None, f"a.{suffix}", RUNNERS[suffix], textwrap.dedent(text)))


def perform(repo, command, **options):
    """The verdict of `invoke mutation.COMMAND`."""
    with repo.run(**{"jobs": 1, **options}) as run:
        step = plan.for_stage(run, f"mutation.{command}")
        verdict = execute.execute(step, update if command == "update" else None).verdict
    print(command, verdict.outcome, verdict.reason, verdict.output, *(c for c in verdict.checks if c.bad), sep="\n")
    return verdict


def by_change(verdict, key="fate"):
    return {check.data["change"]: check.data[key] for check in verdict.checks if check.data}


def failures(verdict):
    return [check.reason for check in verdict.checks if check.bad]


def entries(repo, folder=""):
    return {entry["change"]: entry for entry in json.loads(repo.read(folder + register.FILE))["mutants"]}


def revise(repo, change, **fields):
    """Edit one entry, as a reviewer does."""
    found = entries(repo)
    found[change].update(fields)
    return repo.write({register.FILE: {"schema": 1, "mutants": list(found.values())}})


def assert_engines_agree(repo, *flags):
    """Measure with the fast engines, then with the plain one alone, which must fail on each recorded test too.

    Returns how many mutants the fast engines caught.
    """

    def measured(command):
        repo.invoke(f"mutation.{command}", *flags)
        return {check["id"]: check["data"] for check in repo.receipt(f"mutation.{command}")["checks"]}

    fast = measured("update")
    repo.edit("pyproject.toml", "[tool.gatewright.mutation]\n", '[tool.gatewright.mutation]\nengine = "plain"\n')
    plain = measured("run")
    assert {each["engine"] for each in plain.values()} == {"plain"}
    assert {id: (each["fate"], each["tier"]) for id, each in fast.items()} == {
        id: (each["fate"], each["tier"]) for id, each in plain.items()
    }
    # pytest stops at its first failure, which need not be the recorded one.
    named = [id for id, each in fast.items() if "::" not in "".join(each["by"])]
    assert [fast[id]["by"] for id in named] == [plain[id]["by"] for id in named]
    return sum((each["engine"], each["fate"]) == ("fast", "caught") for each in fast.values())
