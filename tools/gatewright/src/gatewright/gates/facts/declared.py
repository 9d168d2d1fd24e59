"""A region's declaration: TOML in which each key is a fact's label. All of it is checked before anything is asked."""

import re
import tomllib
from typing import Any, NamedTuple

import msgspec

from gatewright.core.errors import UsageError, suggest
from gatewright.core.run import Run
from gatewright.engines.fork import sources
from gatewright.gates.facts import values
from gatewright.gates.facts.logs import Logs
from gatewright.gates.facts.page import Region
from gatewright.gates.facts.reading import Read
from gatewright.gates.facts.state import Call, Proxy, Slot

_KINDS: dict[str, type[Call | Slot | Proxy | Logs]] = {"call": Call, "slot": Slot, "proxy": Proxy, "logs": Logs}


class Fact(NamedTuple):
    region: Region
    label: str
    address: str
    read: Read


def chain_of(run: Run, region: Region) -> str:
    names = sources.names(run)
    if (name := region.chain or names[0]) not in names:
        raise UsageError(f"{region}: the chain `{name}` has no table.", suggest(name, names))
    return name


def pin_of(run: Run, chain: str) -> int:
    if not isinstance(block := run.config.fork[chain].block, int):
        remedy = f"Run `invoke fork.pin --chain {chain}`."
        raise UsageError(f"`{chain}` pins no block, so its facts would differ from run to run.", remedy)
    return block


def facts(run: Run, region: Region) -> list[Fact]:
    try:
        table = tomllib.loads(f"{region.declaration}\n")
    except tomllib.TOMLDecodeError as error:
        problem = re.sub(r"(?<=\(at line )\d+", lambda line: str(region.line + int(line[0])), str(error))
        raise UsageError(f"{region}: the facts are not valid TOML: {problem}.", "Correct that line.") from None
    if not table:
        raise UsageError(f"{region}: no fact is declared.", "Declare one, or remove both markers.")
    return [_fact(run, region, label, entry) for label, entry in table.items()]


def _fact(run: Run, region: Region, label: str, entry: Any) -> Fact:
    chain = chain_of(run, region)
    names, pin = run.config.fork[chain].addresses, pin_of(run, chain)
    try:
        fact = _typed(entry)
        read = fact.prepare(names, pin, run.config.facts.log_chunk) if isinstance(fact, Logs) else fact.prepare(names)
        return Fact(region, label, values.address(fact.at, names), read)
    except (ValueError, msgspec.ValidationError) as error:
        problem = f"{region}: the fact `{label}` is wrong: {error}"
        raise UsageError(problem if problem[-1] in ".?" else f"{problem}.", "See facts.md in the manual.") from None


def _typed(entry: Any) -> Call | Slot | Proxy | Logs:
    if not isinstance(entry, dict) or len(kinds := entry.keys() & _KINDS) != 1:
        raise ValueError(f"it must be a table with `at` and one of {', '.join(f'`{kind}`' for kind in _KINDS)}")
    shape = _KINDS[kinds.pop()]
    if unknown := entry.keys() - (known := {field.encode_name for field in msgspec.structs.fields(shape)}):
        raise ValueError(f"unknown key `{min(unknown)}`. {suggest(min(unknown), known)}")
    return msgspec.convert(entry, shape)
