"""What a rule reports."""

from collections.abc import Iterator
from typing import NamedTuple

from gatewright.core.config.audit import Severity
from gatewright.gates.audit.source import Source


class Hit(NamedTuple):
    start: int
    message: str
    severity: Severity = "error"


def error_if_shipped(source: Source) -> Severity:
    return "error" if source.role == "shipped" else "warning"


def public_secret(source: Source, start: int, what: str) -> Iterator[Hit]:
    """A key that everyone knows is at home in tests, manuals and local settings, but not in code that runs for real."""
    if source.grammar and source.role in ("shipped", "tooling") and source.uncommented[start] != " ":
        message = f"A public test {what} outside the tests. Anyone can take what it controls."
        yield Hit(start, message, error_if_shipped(source))
