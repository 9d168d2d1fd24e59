"""Confirms a survivor without starting the runner again, and without sharing anything between its tests.

The runner's own process stays loaded. The tests run as in the plain engine: pytest's in a new fork that has imported
no dependency, vitest's each in a new worker. This can only say that all pass; the rest is the plain engine's.
"""

from collections.abc import Collection, Sequence

from gatewright.core.run import Run
from gatewright.engines import build
from gatewright.engines.mutation import server
from gatewright.engines.mutation.fast import Unsure
from gatewright.engines.mutation.mutant import Mutant
from gatewright.engines.mutation.plain import Trial
from gatewright.engines.mutation.reach import Probes, Reach
from gatewright.engines.mutation.sandbox import Sandbox
from gatewright.engines.runners.job import Job


def serves(run: Run, job: Job) -> bool:
    """Not forge, which has to compile each survivor; nor a package whose mutant would be in a sibling's build."""
    if job.runner != "vitest":
        return job.runner == "pytest"
    name = job.package.package_json.get("name")
    return not any(name in each.node_dependencies for each in build.build_order(run, job.package))


class Engine:
    def __init__(self, run: Run, sandbox: Sandbox, job: Job, baseline: Trial, mutants: Sequence[Mutant]) -> None:
        self._run, self._job, self._mutants = run, job, mutants
        self._folder = sandbox.root / job.package.folder
        self._files = sorted({*job.files, *baseline.test_files})
        self._passed = baseline.passed_by_file
        is_vitest = job.runner == "vitest"
        command = server.vitest_command("vitest_warm.mjs") if is_vitest else server.pytest_command(whole=True)
        self._server = server.Server(sandbox, job, command, baseline.limit(run))
        self._narrows = is_vitest and len(self._files) > 1 and len(mutants) > 1

    def survives(self, mutant: Mutant) -> bool:
        """It may raise `Unsure`."""
        reach = self._run.once(("reach", self._job), self._reach) if self._narrows else None
        files = (reach and reach.files_for(mutant)) or self._files
        return self._all_passed(self._server.ask(files, mutant.edits), files)

    def close(self) -> None:
        self._server.close()

    def _all_passed(self, answer: server.Answer, files: Collection[str]) -> bool:
        return answer.ok and answer.passed == sum(self._passed[file] for file in files)

    def _reach(self) -> Reach | None:
        """None if the tests notice the probes."""
        probes = Probes(self._mutants, self._run.scratch("reach") / "hits")
        try:
            answer = self._server.ask(self._files, probes.edits)
        except Unsure:
            return None
        return probes.read(self._folder, answer.readers) if self._all_passed(answer, self._files) else None
