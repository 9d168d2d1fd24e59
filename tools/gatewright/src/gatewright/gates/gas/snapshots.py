"""forge's two formats: `.gas-snapshot`, with a line for each test, and a JSON file for each named group."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from gatewright.core import files
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.gates.gas import entry
from gatewright.gates.gas.entry import Entry

_TEST = re.compile(r"(?:.*:)?[\w$]+(?:\([^\s:]*\))?")
_UNIT = re.compile(r"(?:gas:)?\s*([0-9]{1,20})")
_VARYING = re.compile(r"(?:runs|best):\s*-?[0-9]+(?:,[^,:]+:\s*-?[0-9]+)+")
_VALUE = re.compile(r"[0-9]{1,78}")
_SAMPLED = "runs: {runs}, μ: {mean_gas}, ~: {median_gas}"
# forge cannot read back the `best:` and `failed corpus replays:` that it writes, so those are left out.
_FIGURES = {
    "Unit": "gas: {gas}",
    "Fuzz": _SAMPLED,
    "Table": _SAMPLED,
    "Invariant": "runs: {runs}, calls: {calls}, reverts: {reverts}",
}


def parse_tests(text: str, source: str) -> list[Entry]:
    lines = map(str.strip, files.refuse_conflicts(text, source).split("\n"))
    return [_parse_line(line, source, number) for number, line in enumerate(lines, 1) if line]


def _parse_line(line: str, source: str, number: int) -> Entry:
    head, _, figures = line.removesuffix(")").rpartition("(")
    if line.endswith(")") and _TEST.fullmatch(test := head.rstrip()):
        if unit := _UNIT.fullmatch(figures):
            return entry.of_test(test, "test", int(unit[1]), figures)
        if _VARYING.fullmatch(figures):
            return entry.of_test(test, "varying", None, figures)
    raise UsageError(
        f"{source}:{number} is not a line of a gas snapshot: `{line[:120]}`.",
        "Write it as `Contract:test() (gas: 1234)`, or restore the file from git.",
    )


def render_tests(entries: Iterable[Entry]) -> str:
    """Byte for byte what `forge snapshot` writes, which has no final newline."""
    return "\n".join(sorted(f"{each.id} ({each.figures})" for each in entries))


def figures(kind: Mapping[str, Mapping[str, Any]]) -> str:
    """The text in parentheses, for the `kind` of a test in forge's JSON."""
    try:
        [(name, values)] = kind.items()
        return _FIGURES[name].format_map(values)
    except (KeyError, ValueError):
        raise CouldNotRun(
            f"forge reported gas in an unknown shape: {str(kind)[:120]}.",
            "Pin an earlier `toolchain.foundry`, or upgrade Gatewright.",
        ) from None


def parse_group(text: str, source: str) -> dict[str, int]:
    values = files.parse_json(text, dict[str, Any], source)
    for name, value in values.items():
        if not _VALUE.fullmatch(str(value)):
            raise UsageError(
                f"{source} gives `{name}` the value `{str(value)[:80]}`.",
                'Write a whole number, such as "21000", or restore the file from git. If it is not about gas, move '
                "it, or give forge another folder with `snapshots` in foundry.toml.",
            )
    return {name: int(value) for name, value in values.items()}


def render_group(entries: Iterable[Entry]) -> str:
    """Byte for byte what `forge test` writes, so that running it by hand leaves no diff."""
    return files.pretty_json({each.name: str(each.gas) for each in entries}).removesuffix("\n")
