"""What the npm and Python halves share: what an artifact is held to, and a row of the table."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from gatewright.core.config.package import Shipping
from gatewright.core.errors import GatewrightError, UsageError
from gatewright.engines.report import Check, CheckOutcome
from gatewright.gates.verdict import listing

TYPESCRIPT_IDS = ("cjs-node16", "cjs-bundler", "esm-node16", "esm-bundler")
# The rows that every release has, if only as named skips.
IDS = {
    "npm": (*TYPESCRIPT_IDS, "require", "import", "contents", "peer-floors"),
    "pypi": ("wheel", "sdist", "floors", "typed", "contents"),
}

_MOST_ALIKE = 10


class Promise(NamedTuple):
    """What one artifact is held to: its configuration, with the flags applied."""

    shipping: Shipping
    probes: Sequence[Path] = ()
    entries: Sequence[str] = ()
    strict: bool = False


class Problem(NamedTuple):
    """`code` is short and stable, such as TS2307. `sentence` gives the likely cause and the fix."""

    code: str
    sentence: str
    output: str = ""


class Row(NamedTuple):
    id: str
    outcome: CheckOutcome
    configuration: str = ""
    reason: str = ""
    code: str = ""
    output: str = ""
    gated: bool = True

    @classmethod
    def of(cls, id: str, configuration: str, problems: Sequence[Problem]) -> "Row":
        """Passed without problems. Else the first is the reason, and all are in the output."""
        if not problems:
            return cls(id, "passed", configuration)
        problems = list(dict.fromkeys(problems))
        first, *others = problems
        reason = first.sentence + (f" ({len(others):,} more)" if others else "")
        lines = [first.output, *(problem.sentence for problem in _varied(problems)[1:41])]
        return cls(id, "failed", configuration, reason, first.code, "\n".join(filter(None, lines)))

    @classmethod
    def skip(cls, id: str, reason: str) -> "Row":
        return cls(id, "skipped", reason=reason)

    @classmethod
    def of_error(cls, id: str, error: GatewrightError) -> "Row":
        check = Check.of_error("", id, error)
        return cls(id, check.outcome, reason=check.reason, output=check.output)


def _varied(problems: Sequence[Problem]) -> list[Problem]:
    """The same advice for another name is given a few times only, so that it cannot bury other problems."""
    seen: Counter[str] = Counter()
    shown = []
    for problem in problems:
        seen[advice := re.sub(r"`[^`]*`", "", problem.sentence)] += 1
        if seen[advice] <= _MOST_ALIKE:
            shown.append(problem)
    return shown


def attempt(ids: Sequence[str], work: Callable[[], Iterable[Row]]) -> list[Row]:
    """The rows of `work`. If it raises, each of `ids` gets the error, and the other rows still run."""
    try:
        return list(work())
    except UsageError:
        raise
    except GatewrightError as error:
        first, *others = [Row.of_error(id, error) for id in ids]
        return [first, *(row._replace(output="") for row in others)]


def some(names: Iterable[str], most: int = 5) -> str:
    """A short list for a sentence."""
    return listing([f"`{name}`" for name in sorted(names)], most)


def skipped_entry(name: str, promise: Promise) -> bool:
    """Whether the configuration leaves out this npm subpath, Solidity source or Python module."""
    return any(fnmatchcase(name, pattern) for pattern in promise.shipping.skip_entries)


def reworded(problems: Sequence[Problem], frame: str) -> list[Problem]:
    """Each sentence set into `frame`, at its `{}`."""
    return [problem._replace(sentence=frame.replace("{}", problem.sentence)) for problem in problems]
