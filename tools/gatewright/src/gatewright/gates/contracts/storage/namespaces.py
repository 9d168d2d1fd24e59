"""Finds the structs that a contract keeps at slots of their own, which solc's layout does not list."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatewright.core.errors import GateFailed
from gatewright.gates.contracts.storage.slots import Slots
from gatewright.gates.contracts.storage.syntax import Node, Syntax, walk

_ANNOTATION = re.compile(r"@custom:storage-location\s+(\S+)")
_DEFINITIONS = ("FunctionDefinition", "ModifierDefinition", "StructDefinition")


class Found(NamedTuple):
    """`name` is the annotation, such as `erc7201:example.main`; without one, the struct's name and slot."""

    name: str
    struct: Node
    slot: int | None


def of(syntax: Syntax, id: str) -> list[Found]:
    bases = syntax.bases(id)
    nodes, slots = list(_reachable(syntax, bases)), Slots(syntax, bases)
    places: dict[int, set[int]] = defaultdict(set)
    for assembly in (node for node in nodes if node["nodeType"] == "InlineAssembly"):
        for struct, slot in slots.assigned(assembly):
            places[struct["id"]] |= set() if slot is None else {slot}
    structs = (node for node in nodes if node["nodeType"] == "StructDefinition")
    found = sorted(
        (each for struct in structs for each in _at(struct, sorted(places[struct["id"]]))), key=lambda f: f.name
    )
    _refuse_shared(id, found)
    return found


def _reachable(syntax: Syntax, bases: Sequence[Node]) -> Iterator[Node]:
    """The nodes of a contract, and of the libraries' and free functions and the structs that it uses."""
    own, waiting = {base["id"] for base in bases}, list(bases)
    seen = set(own)
    while waiting:
        for node in walk(waiting.pop()):
            yield node
            used = syntax.nodes.get(node.get("referencedDeclaration", -1))
            if used and used["id"] not in seen and used["nodeType"] in _DEFINITIONS:
                seen.add(used["id"])
                top = syntax.top_of[used["id"]]
                # Another contract's functions run on that contract's storage.
                runs_here = top.get("contractKind", "library") == "library"
                if top["id"] not in own and (runs_here or used["nodeType"] == "StructDefinition"):
                    waiting.append(used)


def _at(struct: Node, slots: Sequence[int]) -> Iterator[Found]:
    annotation = _ANNOTATION.search((struct.get("documentation") or {}).get("text", ""))
    if annotation and len(slots) <= 1:
        yield Found(annotation[1], struct, slots[0] if slots else None)
    else:
        yield from (Found(f"{struct['name']} at {slot:#x}", struct, slot) for slot in slots)


def _refuse_shared(id: str, found: Sequence[Found]) -> None:
    holders: dict[object, Found] = {}
    for each in found:
        for key in (each.name, each.slot) if each.slot is not None and " at " not in each.name else (each.name,):
            if (other := holders.setdefault(key, each)) is not each:
                raise GateFailed(
                    f"In {id}, {other.struct['canonicalName']} and {each.struct['canonicalName']} "
                    f"share the storage of {other.name}.",
                    "Give each its own namespace and slot.",
                )
