"""Runs a stage as a Nox session."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import nox

_MEANINGS = {1: "a check failed", 2: "wrong usage or configuration", 3: "could not run"}


def run_stage(session: nox.Session, stage: str, *, runtime: str = "") -> None:
    """Run `stage` with the flags after `--`. `runtime` is a matrix leg, such as `node22` or `python3.12`.

    The session is never skipped, because Nox exits with 0 on a skip, foreseen or not.
    """
    from gatewright.faces import main

    language = runtime.rstrip("0123456789.")
    leg = [f"--{language}", runtime.removeprefix(language)] if runtime else []
    flags: dict[str, Any] = {}
    code = main.guarded(lambda: flags.update(_flags(stage, [*leg, *session.posargs])))
    code = code or main.in_repository(flags, lambda run: main.one_stage(run, stage))
    if code > 128:
        raise KeyboardInterrupt  # or Nox would go on to the next session
    if code:
        session.error(_MEANINGS[code])


def _flags(stage: str, words: Sequence[str]) -> dict[str, Any]:
    """Our flags. Any other word, and everything after a second `--`, is for the runner."""
    import argparse
    from difflib import get_close_matches

    from gatewright.core.errors import UsageError
    from gatewright.core.options import FLAGS, Options

    parser = argparse.ArgumentParser(f"nox -s {stage} --", allow_abbrev=False, exit_on_error=False)
    spellings = {name: "--" + name.replace("_", "-") for name in FLAGS}
    for name, spelling in spellings.items():
        action = {(): "append", False: "store_true", None: "store"}[Options._field_defaults[name]]
        parser.add_argument(spelling, action=action, help=FLAGS[name], default=argparse.SUPPRESS)
    end = words.index("--") if "--" in words else len(words)
    try:
        ours, theirs = parser.parse_known_args(words[:end])
    except argparse.ArgumentError as error:
        raise UsageError(f"{error}.", f"`nox -s {stage} -- --help` lists the flags.") from None
    for word in theirs:
        if nearest := get_close_matches(word.partition("=")[0], spellings.values(), n=1, cutoff=0.85):
            raise UsageError(
                f"Unknown flag `{word}`.",
                f"Did you mean `{nearest[0]}`? If it is the runner's, put a second `--` before it.",
            )
    return {**vars(ours), "extra": [*theirs, *words[end + 1 :]]}
