"""The library under its own coverage gate: `nox -s selfcover [-- --update]`."""

import sys
from pathlib import Path

from gatewright.core import config
from gatewright.core.run import Run
from gatewright.faces import main
from gatewright.gates.coverage import gate

# Not in pyproject.toml: users' repositories get that file, and would take its folder for their root.
SETTINGS = {
    "ignore": ["/src/gatewright/faces/vitest/", "*.mjs", "*.cjs", "/tests/acceptance/", "/tests/compat/"],
    "tiers": {"fork": {"paths": []}},
    "coverage": {"tiers": ["unit"], "exclude": ["/hatch_build.py"]},
}


def measure():
    with Run(Path(__file__).parents[1]) as run:
        run.config = config.parse(SETTINGS)
        if "--update" in sys.argv:
            return main.one_stage(run, "coverage.update", gate.update)
        return main.one_stage(run, "coverage.check")


if __name__ == "__main__":
    sys.exit(main.guarded(measure))
