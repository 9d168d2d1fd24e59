"""A package's `test` script: how it calls vitest, and what else it would run."""

import re
import shlex
from typing import NamedTuple

from gatewright.core.workspace import Package

# Settings that tests rely on. The script's other arguments choose files or reporters, as the tiers do.
_WITH_VALUE = {"-c", "--config", "--dir", "--environment", "--pool", "--mode", "--testTimeout", "--hookTimeout"}
_SWITCHES = {"--globals", "--dom", "--typecheck", "--no-isolate", "--no-file-parallelism"}


class Script(NamedTuple):
    text: str
    vitest_args: list[str]
    other_commands: list[str]


def of(package: Package) -> Script:
    text = str((package.package_json.get("scripts") or {}).get("test") or "")
    commands = [each.strip() for each in re.split(r"&&|\|\||;", text) if each.strip()]
    calls = [found[1] for each in commands if (found := re.search(r"(?:^|\s)vitest(\s.*|$)", each))]
    others = [each for each in commands if not re.search(r"(^|\s)(vitest|forge)(\s|$)", each)]
    return Script(text, _settings(calls[0]) if calls else [], others)


def _settings(arguments: str) -> list[str]:
    try:
        words = iter(shlex.split(arguments))
    except ValueError:  # the script itself cannot run
        return []
    kept = []
    for word in words:
        if word in _WITH_VALUE:
            kept += [word, next(words, "")]
        elif word.partition("=")[0] in _WITH_VALUE | _SWITCHES:
            kept.append(word)
    return kept
