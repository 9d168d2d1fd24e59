"""The ways a run ends early. Each error says what happened and what to do about it."""

from collections.abc import Iterable


class GatewrightError(Exception):
    """An expected failure, shown without a traceback. `output` is what the tool at fault printed."""

    exit_code = 3

    def __init__(self, problem: str, remedy: str = "", *, output: str = "") -> None:
        super().__init__(f"{problem} {remedy}".strip())
        self.output = output


class GateFailed(GatewrightError):
    """The repository is at fault: it does not compile, or a baseline is missing."""

    exit_code = 1


class UsageError(GatewrightError):
    """A flag, the configuration or an input file is wrong."""

    exit_code = 2


class CouldNotRun(GatewrightError):
    """Something outside the repository is at fault: a missing tool, a dead endpoint, a full disk."""

    exit_code = 3

    @classmethod
    def of_system(cls, error: OSError) -> "CouldNotRun":
        return cls(f"{error}.", "Check free space and permissions.")


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, SIGTERM or SIGHUP arrived. Not an `Exception`, so no handler swallows it by accident."""

    def __init__(self, signal_number: int) -> None:
        super().__init__()
        self.exit_code = 128 + signal_number


def suggest(name: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among `known`: the nearest one, and the full list if it is short."""
    from difflib import get_close_matches

    names = sorted(known)
    if not names:
        return "None is defined."
    (best,) = get_close_matches(name, names, n=1, cutoff=0)
    nearest = f"Did you mean `{best}`?" if get_close_matches(name, [best]) else f"The nearest is `{best}`."
    return f"{nearest} Known: {', '.join(names)}." if 1 < len(names) <= 30 else nearest
