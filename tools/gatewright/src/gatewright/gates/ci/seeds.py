"""A seed that differs from one pull request to the next, and is the same when a job is run again."""

import os
from hashlib import sha256

from gatewright.core.run import Run


def for_event(run: Run) -> int:
    """`--seed`; else one drawn from the event; else, outside GitHub Actions, the configured one."""
    if run.options.seed is not None or not (occasion := _occasion()):
        return run.seed
    digest = sha256(f"{os.environ.get('GITHUB_REPOSITORY')} {occasion}".encode()).digest()
    return int.from_bytes(digest[:4]) >> 1  # every runner takes 31 bits


def _occasion() -> str | None:
    event = os.environ.get("GITHUB_EVENT_NAME")
    # The ref of a pull request holds its number, so a fix meets the inputs that failed. A run keeps its id on a retry.
    name = {"pull_request": "GITHUB_REF", "push": "GITHUB_SHA", "merge_group": "GITHUB_SHA"}.get(event or "")
    return os.environ.get(name or "GITHUB_RUN_ID")
