"""Telling an installer that could not reach its registry from one that found the package wanting."""

import re

from gatewright.core.errors import CouldNotRun, GateFailed
from gatewright.core.process import Result

# What pnpm, npm and uv print when the network, the registry, a login or the disk is at fault.
_OUTAGE = re.compile(
    r"ERR_PNPM_FETCH_(?!404)\d|ERR_PNPM_\w*(NETWORK|META_FETCH|NO_OFFLINE|TARBALL_(FETCH|INTEGRITY|SIZE))"
    r"|error sending request|error decoding response|HTTP status (server|client) error|Failed to fetch"
    r"|(operation|request) timed out|network timeout|lack of valid authentication|403 Forbidden"
    r"|network was disabled|Network connectivity is disabled|No space left on device|invalid json response"
    r"|\bE(CONN(REFUSED|RESET)|TIMEDOUT|AI_AGAIN|NOTFOUND|NOTCACHED|NOSPC|NETUNREACH|40[137]|429|5\d\d)\b"
    r"|Received some unexpected (JSON|HTML)|Failed to (decode|parse) (the )?(metadata|response|packument)"
)


def require(result: Result, what: str, cause_and_fix: str) -> Result:
    """Return a successful result. An outage raises `CouldNotRun`; any other failure is the package's."""
    if result.ok:
        return result
    if result.timed_out or result.code < 0 or _OUTAGE.search(result.output):
        raise CouldNotRun(
            f"{what} could not finish: the registry did not answer or refused the login, or the disk is full.",
            "This says nothing about the package; check those, then run again.",
            output=result.output,
        )
    raise GateFailed(f"{what} failed.", cause_and_fix, output=result.output)
