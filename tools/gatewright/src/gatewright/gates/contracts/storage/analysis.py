"""Asks solc for layouts. It only analyses the sources: no code is generated, and forge's cache is not touched."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from gatewright.core import environment, files, process
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.toolchain.tool import Tool
from gatewright.gates.contracts.artifacts import Build
from gatewright.gates.contracts.storage import namespaces
from gatewright.gates.contracts.storage.layout import Layout, Namespace
from gatewright.gates.contracts.storage.reader import Reader
from gatewright.gates.contracts.storage.syntax import Node, Syntax

_SETTINGS = ("remappings", "evmVersion", "viaIR")
_WANTED = {"*": {"": ["ast"], "*": ["storageLayout"]}}


class _Metadata(msgspec.Struct):
    compiler: dict[str, str]
    settings: dict[str, Any]
    sources: dict[str, Any]


class _Output(msgspec.Struct):
    errors: list[dict[str, Any]] = []
    sources: dict[str, Node] = {}
    contracts: dict[str, dict[str, Node]] = {}


def layouts(build: Build, ids: Sequence[str]) -> dict[str, Layout]:
    """Contracts that were compiled alike are analysed together."""
    batches: dict[tuple[str, bytes], dict[str, _Metadata]] = defaultdict(dict)
    for id in ids:
        metadata = _metadata(build, id)
        settings = {key: metadata.settings[key] for key in _SETTINGS if key in metadata.settings}
        batches[metadata.compiler["version"].partition("+")[0], msgspec.json.encode(settings)][id] = metadata
    found: dict[str, Layout] = {}
    for (version, encoded), batch in batches.items():
        paths = sorted({path for metadata in batch.values() for path in metadata.sources})
        sources = {path: files.read_text(build.package.path / path) for path in paths}
        found |= _layouts(_Compiler(build, version, msgspec.json.decode(encoded)), sources, [*batch])
    return found


def _metadata(build: Build, id: str) -> _Metadata:
    if not (text := build.variants(id)[0].raw_metadata) or not id.rpartition(":")[0].endswith(".sol"):
        raise UsageError(f"The storage layout of {id} cannot be read.", "Only Solidity contracts can be `upgradeable`.")
    return files.parse_json(text, _Metadata, f"The artifact of {id}")


class _Compiler:
    def __init__(self, build: Build, version: str, settings: Mapping[str, Any]) -> None:
        forge = build.forge
        self._tool: Tool = next(tool for tool in forge.compilers if tool.version == version)
        self._env, self._settings = environment.for_tests(forge.run, build.package.path), settings

    def analyse(self, sources: Mapping[str, str]) -> tuple[_Output, Syntax]:
        request = {
            "language": "Solidity",
            "sources": {path: {"content": text} for path, text in sources.items()},
            "settings": {**self._settings, "outputSelection": _WANTED},
        }
        result = process.run(
            [self._tool.path, "--standard-json"], env=self._env, stdin=msgspec.json.encode(request).decode()
        )
        output = msgspec.json.decode(result.require("solc").stdout, type=_Output)
        if errors := [each["formattedMessage"] for each in output.errors if each["severity"] == "error"]:
            raise CouldNotRun("solc refused sources that forge compiled.", "Run again.", output="\n".join(errors))
        return output, Syntax({path: source["ast"] for path, source in output.sources.items()})


def _layouts(compiler: _Compiler, sources: Mapping[str, str], ids: Sequence[str]) -> dict[str, Layout]:
    output, syntax = compiler.analyse(sources)
    # solc lays out only state variables, so each namespace becomes one, of a contract added to its file.
    probes = {_probe(syntax, found.struct): found.struct for id in ids for found in namespaces.of(syntax, id)}
    if probes:
        probed = dict(sources)
        for (path, name), struct in probes.items():
            probed[path] += f"\ncontract {name} {{ {struct['canonicalName']} probe; }}\n"
        output, syntax = compiler.analyse(probed)
    return {id: _layout(output, syntax, id) for id in ids}


def _probe(syntax: Syntax, struct: Node) -> tuple[str, str]:
    """The path and the name of the contract that holds a struct. A whole file can be imported, so it is unique."""
    path = syntax.file_of[syntax.top_of[struct["id"]]["id"]]
    return path, "Probe" + f"{path}:{struct['canonicalName']}".encode().hex()


def _layout(output: _Output, syntax: Syntax, id: str) -> Layout:
    def of_solc(path: str, contract: str) -> Node:
        if not (found := output.contracts.get(path, {}).get(contract, {}).get("storageLayout")):
            raise UsageError(f"solc gives no storage layout for {id}.", "It does from version 0.5.13.")
        return dict(found)

    reader, (path, _, contract) = Reader(syntax), id.rpartition(":")
    variables = reader.state(of_solc(path, contract))
    spaces = {
        found.name: Namespace(
            None if found.slot is None else f"{found.slot:#066x}",
            reader.members(of_solc(*_probe(syntax, found.struct))),
        )
        for found in namespaces.of(syntax, id)
    }
    return Layout(variables, spaces, reader.types)
