"""What a job leaves for the last one, laid out like `.gatewright/` so that all artifacts unpack into it."""

import re
import shutil
from pathlib import Path

from gatewright.core.errors import UsageError
from gatewright.core.run import Run

_KEPT = ("receipts", "junit", "reports", "coverage/parts")


def folder(run: Run) -> Path:
    return run.state / "ci"


def pack(run: Run, job: str) -> None:
    """Each job gets folders of its own, so that no receipt can replace another's."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", job):
        raise UsageError(f"--job got `{job}`.", "Give a job's name, as `invoke ci.plan` lists it.")
    places = {
        **{kept: f"{kept}/{job}" for kept in _KEPT},
        "coverage": f"reports/{job}/coverage",
        "artifacts": "artifacts",
    }
    for source, target in places.items():
        if (run.state / source).is_dir():
            left_out = shutil.ignore_patterns("parts", "lock") if source == "coverage" else None
            shutil.copytree(run.state / source, folder(run) / "results" / target, dirs_exist_ok=True, ignore=left_out)
