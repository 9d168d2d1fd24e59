"""Python's fast engine: pytest and the dependencies load once, and each mutant is a fork of that process."""

from collections.abc import Sequence

from gatewright.core.run import Run
from gatewright.engines.mutation.served import Served
from gatewright.engines.runners import pytest
from gatewright.engines.runners.job import Job


class Engine(Served):
    keeps_state = False

    def command(self, run: Run, job: Job, files: Sequence[str]) -> tuple[list[str], dict[str, str]]:
        args = ["-n0", "--exitfirst", "--tb=no", "-p", "gatewright.engines.mutation.pytest_server"]
        env = {"GATEWRIGHT_SANDBOX": str(run.root)}
        return pytest.command(run, job, args, env, run.scratch("pytest") / "report.json")
