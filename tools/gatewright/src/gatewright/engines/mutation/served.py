"""The fast engine of TypeScript and Python: the runner and the dependencies load once, the project each time."""

from collections.abc import Sequence

from gatewright.core.run import Run
from gatewright.engines.mutation import server
from gatewright.engines.mutation.fast import Unsure
from gatewright.engines.mutation.mutant import Mutant, Test
from gatewright.engines.mutation.plain import PATIENCE, Trial
from gatewright.engines.mutation.sandbox import Sandbox
from gatewright.engines.runners.job import Job


class Engine:
    def __init__(self, run: Run, sandbox: Sandbox, job: Job, baseline: Trial, _: Sequence[Mutant]) -> None:
        self._files = dict.fromkeys(sorted(baseline.passed_by_file))
        # One vitest worker serves every order, with its globals and the dependencies' modules. pytest forks.
        self._keeps_state = job.runner == "vitest"
        command = (
            server.vitest_command("vitest_server.mjs", next(iter(self._files), ""))
            if self._keeps_state
            else server.pytest_command(whole=False)
        )
        self._server = server.Server(
            sandbox, job, command, run.config.mutation.timeout / 5 + PATIENCE * baseline.seconds
        )
        self._trusted: dict[str | None, bool] = {}

    def takes(self, mutant: Mutant) -> bool:
        return bool(self._files)

    def killer(self, mutant: Mutant, test: str | None) -> str | None:
        if test not in self._trusted:
            self._trusted[test] = False  # also if it hangs
            self._trusted[test] = self._passes(test)
        if not self._trusted[test] or not (failed := self._ask(test, mutant).failed):
            return None
        if self._keeps_state and not self._passes(failed[0]):
            self.close()
            raise Unsure
        return failed[0]

    def close(self) -> None:
        self._server.close()

    def _passes(self, test: str | None) -> bool:
        answer = self._ask(test, None)
        return bool(answer.passed) and not answer.failed

    def _ask(self, test: str | None, mutant: Mutant | None) -> server.Answer:
        files = list({Test("", test).file} & self._files.keys() if test else self._files)
        return self._server.ask(files, mutant.edits if mutant else {}, test) if files else server.Answer()
