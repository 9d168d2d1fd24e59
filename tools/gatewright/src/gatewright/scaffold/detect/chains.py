"""The chains that the tests fork, and the variables that hold their endpoints. No URL is ever copied or shown."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from gatewright.core.workspace import Package
from gatewright.engines.fork import endpoints
from gatewright.engines.fork.endpoints import Alias
from gatewright.gates.verdict import listing
from gatewright.scaffold.detect import chain_ids
from gatewright.scaffold.detect.findings import Findings
from gatewright.scaffold.detect.forking import FORK_CALL
from gatewright.scaffold.detect.habits import Habits

_ARGUMENTS = re.compile(rf"{FORK_CALL.pattern}([^;]{{0,500}})\)\s*;")
_ASSIGNMENT = re.compile(r"(?<![\w$])([\w$]+)\s*=(?![=>])\s*([^;]{1,300});")
_VARIABLE = re.compile(r"""\benv(?:String|Or)\s*\(\s*["'](\w+)["']""")
_TEXT = re.compile(r"""["']([^"']*)["']""")
_ON_COMMAND_LINE = r"""\bforge\s+(?:test|snapshot)\b.*(?:--fork-url|--rpc-url|\s-f)[\s=]"""


@dataclass
class _Chain:
    """`declared_in` is the foundry.toml that has one of its aliases."""

    declared_in: str = ""
    aliases: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    blocks: Counter[int] = field(default_factory=Counter)
    uses: int = 0


def detect(findings: Findings, habits: Habits, forking: Mapping[Package, Mapping[str, str]]) -> None:
    run, chains = findings.run, dict[str, _Chain]()
    for package in run.workspace.of_kind("forge"):
        declared = (Alias.of(*entry) for entry in endpoints.declared(package.foundry_toml).items())
        for alias in declared:
            _note(chains, alias.name, alias.variable).declared_in = package.from_root("foundry.toml")
        _calls(findings, chains, package, forking.get(package, {}))
        if line := next(habits.lines(_ON_COMMAND_LINE, package), None):
            findings.tell(
                f"{line.file} gives forge an endpoint for every test. List the tests that need it in `extra-paths` of "
                f"the fork tier, and set `fork-url = true` in their chain's table."
            )
    new = {name: chain for name, chain in chains.items() if not _is_configured(findings, name, chain)}
    # The first table is the default chain.
    for name, chain in sorted(new.items(), key=lambda item: -item[1].uses):
        if chain.uses:
            _propose(findings, name, chain)
    if unused := [alias for chain in new.values() if not chain.uses for alias in chain.aliases]:
        findings.found(f"RPC aliases that no test is seen to fork, and that get no chain: {listing(unused)}.")


def _note(chains: dict[str, _Chain], alias: str | None, variable: str | None) -> _Chain:
    """Aliases and variables that mean one chain share a table."""
    sharing = (name for name, each in chains.items() if alias in each.aliases or variable in each.variables)
    name = next(sharing, None) or chain_ids.name_for(alias, variable)
    chain = chains.setdefault(name, _Chain())
    chain.aliases += [alias] if alias and alias not in chain.aliases else []
    chain.variables += [variable] if variable and variable not in chain.variables else []
    return chain


def _calls(findings: Findings, chains: dict[str, _Chain], package: Package, sources: Mapping[str, str]) -> None:
    tests = {file: text for file, text in sources.items() if not file.endswith(".s.sol")}
    anywhere = {name: value for text in tests.values() for name, value in _ASSIGNMENT.findall(text)}
    for file, text in tests.items():
        for target, block in _forks(text, anywhere):
            if chain := _target(chains, target):
                chain.uses += 1
                chain.blocks.update([block] if block is not None else [])
            elif "://" in target:
                findings.tell(f"{package.from_root(file)} forks a literal URL, past the cache. Use an RPC alias there.")
            elif not _by_mention(chains, tests):
                findings.tell(
                    f"Which chain {package.from_root(file)} forks is not clear. Add its [tool.gatewright.fork.NAME]."
                )


def _forks(text: str, anywhere: Mapping[str, str]) -> Iterator[tuple[str, int | None]]:
    """Each call's endpoint and block, with a variable's value in place of its name."""
    if not FORK_CALL.search(text):
        return
    values = {**anywhere, **dict(_ASSIGNMENT.findall(text))}
    for arguments in _ARGUMENTS.findall(text):
        resolved = re.sub(r"""["'][^"']*["']|[\w$]+""", lambda word: values.get(word[0], word[0]), arguments)
        block = re.search(r"(?:,|blockNumber\s*:)\s*(?:uint\d*\()?([0-9][0-9_]{0,17})\b(?![xe.])", resolved)
        yield resolved, int(block[1].replace("_", "")) if block else None


def _target(chains: dict[str, _Chain], target: str) -> _Chain | None:
    if variable := _VARIABLE.search(target):
        return _note(chains, None, variable[1])
    text = _TEXT.search(target)
    return _note(chains, text[1], None) if text and re.fullmatch(r"[\w.-]+", text[1]) else None


def _by_mention(chains: dict[str, _Chain], sources: Mapping[str, str]) -> bool:
    """For a helper that takes the chain as a parameter: the known ones that the tests name."""
    texts = {text for source in sources.values() for text in _TEXT.findall(source)}
    named = [chain for chain in chains.values() if texts.intersection([*chain.aliases, *chain.variables])]
    for chain in named:
        chain.uses += 1
    return bool(named)


def _is_configured(findings: Findings, name: str, chain: _Chain) -> bool:
    names = {name, *chain.aliases}
    tables = findings.run.config.fork.items()
    return any(names & {key, *each.aliases} or {*chain.variables} & {*each.url_env} for key, each in tables)


def _propose(findings: Findings, name: str, chain: _Chain) -> None:
    endpoint, source = _endpoint(name, chain)
    if not (chain_id := chain_ids.IDS.get(name)):
        lines = "".join(f", `{key} = {json.dumps(value)}`" for key, value in endpoint.items())
        findings.tell(
            f"Tests fork `{name}`, whose chain id is not known. "
            f"Add [tool.gatewright.fork.{name}] with `chain-id`, `block`{lines}."
        )
        return
    block = {"block": chain.blocks.most_common(1)[0][0]} if chain.blocks else {}
    findings.propose("fork", name, chain_id=chain_id, **block, **endpoint)
    where = f"block {block['block']}" if block else "no fixed block"
    findings.found(f"Tests fork {name} (chain {chain_id}, {where}); its endpoint {source}.")
    if not block:
        findings.commands.append((f"invoke fork.pin --chain {name}", "pin a block; needs the endpoint"))


def _endpoint(name: str, chain: _Chain) -> tuple[dict[str, list[str]], str]:
    """The keys that lead to the endpoint, and the same in words. A variable is named anew only if nothing does."""
    aliases = {"aliases": others} if (others := [alias for alias in chain.aliases if alias != name]) else {}
    if chain.variables:
        return {"url-env": chain.variables, **aliases}, f"is read from {' or '.join(chain.variables)}"
    if chain.declared_in:
        return aliases, f"is the one in {chain.declared_in}"
    variable = re.sub(r"\W", "_", f"{name}_RPC_URL").upper()
    return {"url-env": [variable], **aliases}, f"is defined nowhere, so set {variable}"
