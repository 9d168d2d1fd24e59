"""What a session has to tell: the requests that it could not answer, and notes for the reader."""

from collections import Counter

from gatewright.core import secrets
from gatewright.core.errors import GatewrightError
from gatewright.core.log import log

_MOST = 50


class Journal:
    """Faults with one cause are told once, with the first request and a count."""

    def __init__(self) -> None:
        self._notes: dict[str, None] = {}
        self._first: dict[tuple[str, str], tuple[str, str]] = {}
        self._counts: Counter[tuple[str, str]] = Counter()

    def note(self, sentence: str) -> None:
        if len(self._notes) < _MOST:
            self._notes[sentence] = None

    def fault(self, chain: str, request: object, error: GatewrightError) -> None:
        cause = (chain, str(error))
        if cause not in self._first and len(self._first) < _MOST:
            self._first[cause] = (str(request), error.output)
            log.debug("%s", self._told(cause))
        self._counts[cause] += 1

    def notes(self) -> list[str]:
        return list(map(secrets.mask, list(self._notes)))

    def faults(self) -> list[str]:
        return list(map(self._told, list(self._first)))

    def _told(self, cause: tuple[str, str]) -> str:
        (chain, why), (request, output) = cause, self._first[cause]
        more = f" and {self._counts[cause] - 1:,} more" if self._counts[cause] > 1 else ""
        said = f" It said: {output}" if output else ""
        return secrets.mask(f"The fork `{chain}` could not answer {request}{more}. {why}{said}")
