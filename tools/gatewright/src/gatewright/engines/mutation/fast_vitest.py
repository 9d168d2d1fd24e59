"""TypeScript's fast engine: one vitest worker stays alive, and evaluates the project's modules anew each time."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from gatewright.core.run import Run
from gatewright.core.toolchain import node
from gatewright.engines.mutation.served import Served
from gatewright.engines.runners import vitest
from gatewright.engines.runners.job import Job


class Engine(Served):
    keeps_state = True  # globals, and the dependencies' modules

    def command(self, run: Run, job: Job, files: Sequence[str]) -> tuple[list[str], dict[str, str]]:
        # Inside the package, from where `vitest` resolves to the package's own.
        folder = job.package.path / ".gatewright"
        folder.mkdir(exist_ok=True)
        server, _ = (
            shutil.copy(Path(__file__).with_name(f"vitest_{name}.mjs"), folder) for name in ("server", "runner")
        )
        argv, env = vitest.command(run, job, [first := str(job.package.path / files[0])], {})
        return [str(node.runtime(run).path), str(server), *argv[argv.index(first) :]], env
