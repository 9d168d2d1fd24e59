"""One repository secret in `.env` syntax, of which a job takes the names that its stages are configured to read.

A workflow can only pass a secret whose name it spells out, or all of them.
"""

import io
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from gatewright.core import secrets
from gatewright.core.errors import UsageError
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.gates.ci import needs

NAME = "GATEWRIGHT_SECRET_ENV"


def unpack(run: Run, wanted: Sequence[str]) -> dict[str, str]:
    """Put the variables that match `wanted` in the environment, in the secret's place, and return them."""
    offered = _parsed(run, os.environ.pop(NAME, "").removeprefix("\ufeff").strip())
    taken = {name: value for name, value in offered.items() if any(fnmatchcase(name, each) for each in wanted)}
    for value in taken.values():
        secrets.register(value)
    os.environ.update(taken)
    if unset := [name for name in dict.fromkeys(wanted) if name.isidentifier() and not os.environ.get(name)]:
        why = "does not set" if offered else "is not available to this run, which leaves unset"
        log.info("the secret %s %s: %s", NAME, why, ", ".join(unset))
    return taken


def _parsed(run: Run, text: str) -> dict[str, str]:
    from dotenv import dotenv_values

    found = {name: value for name, value in dotenv_values(stream=io.StringIO(text)).items() if value}
    if text and (not found or re.match(r"\w+://", text)):
        example = next(iter(needs.endpoint_variables(run)), "BASE_RPC_URL")
        raise UsageError(f"The secret {NAME} is not a list of variables.", f"Write it as `{example}=...`, one a line.")
    return found
