"""A pool for bare pytest or vitest, which start this module with the repository's Python.

It prints one line of JSON, `socket` or `error`, and serves until its input is closed.
"""

from __future__ import annotations

import json
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gatewright.core import config, process
from gatewright.core.errors import GatewrightError, Interrupted
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.engines.chain.client import POOL_VARIABLE
from gatewright.engines.chain.pool import Pool
from gatewright.engines.tier_rules import Runner, TierRules, as_tier

if TYPE_CHECKING:
    from gatewright.engines.fork.session import Session


class _Skip(GatewrightError):
    exit_code = 0


class _ByTier(Pool):
    """Forks for the files of the fork tier, and local chains for the rest."""

    def forks(self, file: str, marked: bool) -> Session | None:
        if marked or self._is_in_fork_tier(file):
            self._fork = self._run.once("fork session", self._serve_forks)
            return self._fork
        return None

    def unattended_faults(self) -> list[str]:
        return self._fork.faults() if self._fork else []

    def _is_in_fork_tier(self, file: str) -> bool:
        path = os.path.relpath(Path(file).resolve(), self._run.root)
        package = self._run.workspace.owner_of(path)
        runner: Runner = "pytest" if file.endswith(".py") else "vitest"
        return TierRules(self._run.config, package).of_path(runner, path.removeprefix(f"{package.folder}/")) == "fork"

    def _serve_forks(self) -> Session:
        from gatewright.engines.fork import session

        run = as_tier(self._run, "fork")
        if reason := session.unavailable(run):
            raise _Skip(reason)
        return run.cleanup.enter_context(session.serve(run))


def main() -> None:
    logging.basicConfig(format="gatewright: %(message)s")
    log.setLevel(logging.INFO)
    try:
        with (
            suppress(Interrupted),
            process.interruptible(),
            Run(config.find_root(Path.cwd())) as run,
            _ByTier(run.for_stage("integration")) as pool,
        ):
            print(json.dumps({"socket": pool.env[POOL_VARIABLE]}), flush=True)
            sys.stdin.buffer.read()
    except GatewrightError as error:
        print(json.dumps({"error": str(error)}), flush=True)


if __name__ == "__main__":
    main()
