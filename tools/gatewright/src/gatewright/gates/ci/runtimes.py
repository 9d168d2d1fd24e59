"""The legs of the matrix, as noxfile.py declares them."""

import re
import sys
from typing import Any

import msgspec

from gatewright.core import environment, files, process
from gatewright.core.errors import UsageError
from gatewright.core.run import Run


class _Session(msgspec.Struct):
    name: str
    call_spec: dict[str, Any] = {}


def declared(run: Run) -> list[tuple[str, str]]:
    """Such as `("node", "22")`. None without a `matrix` session."""
    return run.once("matrix legs", lambda: [_leg(each) for each in _sessions(run) if each.name == "matrix"])


def _sessions(run: Run) -> list[_Session]:
    if not (run.root / "noxfile.py").is_file():
        return []
    argv = [sys.executable, "-m", "nox", "--list", "--json", "--session", "matrix"]
    listed = process.run(argv, env=environment.for_installers(run), cwd=run.root)
    if re.search("Sessions not found|No sessions found", listed.stderr):
        return []
    listed.require("`nox --list`", "Correct noxfile.py.", UsageError)
    # Whatever noxfile.py prints comes first.
    return files.parse_json(listed.stdout.strip().rpartition("\n")[2], list[_Session], "The output of `nox --list`")


def _leg(session: _Session) -> tuple[str, str]:
    if not (leg := re.fullmatch(r"(node|python)([0-9]+(?:\.[0-9]+){0,2})", str(session.call_spec.get("runtime")))):
        raise UsageError(
            f"noxfile.py has a `matrix` session with the parameters {session.call_spec}.",
            "Give each leg a `runtime` such as node22 or python3.12.",
        )
    return leg[1], leg[2]
