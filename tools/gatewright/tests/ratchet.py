"""The library's tests, and then its own coverage gate on what they and their Python children ran.

pytest is started directly, so that the verdict on the runners does not depend on the runners.
"""

import argparse
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from gatewright.core import config, files, git
from gatewright.core.options import Options, Shard
from gatewright.core.run import Run
from gatewright.engines.runners.command import parse_junit
from gatewright.faces import main
from gatewright.gates import jobs
from gatewright.gates.coverage import gate, model, parts
from gatewright.gates.coverage.measure import Measurement
from gatewright.gates.coverage.probes.pytest import PytestProbe
from gatewright.gates.coverage.scope import Scope
from gatewright.gates.verdict import count

LIBRARY = Path(__file__).parents[1]
# Not in pyproject.toml: users' repositories get that file, and would take its folder for their root.
SETTINGS = {
    "ignore": ["/src/gatewright/faces/vitest/"],
    # Which branches the tests of signals and locks take varies from run to run, so the floors move in whole points.
    "coverage": {"tiers": ["unit"], "exclude": ["/hatch_build.py"], "round-to": 1},
}


def measure(run, pytest_args):
    """Run pytest, and store what it covered as the only part for `coverage.check --merge`. Returns its exit code."""
    scope, report = Scope(run), run.scratch("junit") / "report.xml"
    probe, inputs = PytestProbe(run, scope), parts.inputs(run, scope)
    job = jobs.plan(run, "unit", only="pytest")[0]
    argv = [sys.executable, "-m", "pytest", f"--junitxml={report}", *pytest_args]
    if code := subprocess.call(argv, cwd=run.root, env={**os.environ, **probe.extras(job).env}):
        return code
    tests = {"unit": count(parse_junit(files.read_text(report), job.package, "pytest"))["passed"]}
    found = Measurement(coverage=model.merge(probe.collect()), tests=tests, tools=probe.tools)
    parts.store(run, Shard(1, 1), inputs, found)
    return 0


def ratchet(library=LIBRARY):
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--update", action="store_true")
    parser.add_argument("--reason", default="")
    flags, pytest_args = parser.parse_known_args()
    # A clone may have no default branch to compare with, and in CI the gate refuses to guess a base.
    with Run(library, Options(base=None if git.base(library, None) else "HEAD")) as run:
        run.config = config.parse(SETTINGS)
        name, judge = "coverage.check", gate.check
        if flags.update:
            name, judge = "coverage.update", partial(gate.update, reason=flags.reason)
        return measure(run, pytest_args) or main.one_stage(run, name, partial(judge, merge=True))


if __name__ == "__main__":
    sys.exit(main.guarded(ratchet))
