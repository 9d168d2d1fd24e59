import json

import pytest
from gatewright.gates import execute, plan
from gatewright.gates.coverage import gate, lcov, measure

BASELINE = "sdk/baselines/coverage.json"


class Coverage:
    """The gate, called in this process. An error becomes a verdict, as it does for the command."""

    def __init__(self, repo):
        self.repo = repo

    def check(self, merge=False, **options):
        return self._call("coverage.check", lambda run: gate.check(run, merge=merge), options)

    def update(self, reason="", merge=False, **options):
        return self._call("coverage.update", lambda run: gate.update(run, reason=reason, merge=merge), options)

    def foreseen(self, **options):
        with self.repo.run(**options) as run:
            return plan.for_stage(run, "coverage.check").skip

    def _call(self, name, work, options):
        with self.repo.run(**options) as run:
            verdict = execute.execute(plan.for_stage(run, name)._replace(skip=None), work).verdict
        print(verdict)
        return verdict

    def stored(self, path=BASELINE):
        return json.loads(self.repo.read(path))

    def floor(self):
        return self.stored()["floors"]["python"]["lines"]

    def set_floor(self, floor, **fields):
        self.repo.write({BASELINE: {**self.stored(), "floors": {"python": {"lines": floor}}, **fields}})

    def configure(self, toml):
        self.repo.configure(f"[tool.gatewright.coverage]\n{toml}\n")

    def report(self):
        return lcov.parse(self.repo.read(".gatewright/coverage/lcov.info"), "the gate")

    @staticmethod
    def failures(verdict):
        return {check.id: check for check in verdict.checks if check.bad}

    @staticmethod
    def figures(verdict):
        rows = verdict.details["figures"]
        return {(row["package"], row["metric"]): (row["covered"], row["total"]) for row in rows}

    @staticmethod
    def source(covered, missed=0):
        return "hit()\n" * covered + "miss()\n" * missed


@pytest.fixture
def coverage(repo):
    return Coverage(repo)


@pytest.fixture
def scripted(repo, coverage, monkeypatch):
    """For the rules, which need no runner: a line is covered if it says `hit`. sdk/ has floors at 80%, on main."""

    def read_off(run, scope):
        def lines(path):
            return {str(at): int("hit" in line) for at, line in enumerate(repo.read(path).splitlines(), 1)}

        found = {path: {"lines": lines(path)} for path in scope.sources}
        return measure.Measurement(coverage=found, tests={"unit": 1}, no_fork=measure.no_fork(run))

    monkeypatch.setattr(measure, "measure", read_off)
    repo.write(
        {
            "sdk/pyproject.toml": "",
            "sdk/src/good.py": coverage.source(6),
            "sdk/src/weak.py": coverage.source(2, 2),
            "sdk/tests/test_it.py": "def test_it(): pass\n",
        }
    )
    assert coverage.update().outcome == "passed"
    repo.commit().git("checkout", "-q", "-b", "change")
    return coverage
