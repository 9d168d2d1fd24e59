"""solc's syntax trees, indexed."""

from collections.abc import Iterator, Mapping
from typing import Any

Node = dict[str, Any]


def walk(root: object) -> Iterator[Node]:
    """Every node at or under `root`."""
    waiting = [root]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            if "nodeType" in item:
                yield item
            waiting += item.values()
        elif isinstance(item, list):
            waiting += item


class Syntax:
    """The trees of one compiler run, by source path."""

    def __init__(self, trees: Mapping[str, Node]) -> None:
        self._trees = trees
        self.nodes: dict[int, Node] = {}
        self.file_of: dict[int, str] = {}
        # The contract, library, function or type at the top of its file that holds each node.
        self.top_of: dict[int, Node] = {}
        self.initial_values: dict[int, Node] = {}
        self.reassigned: set[int] = set()
        for path, tree in trees.items():
            for top in tree["nodes"]:
                self.file_of[top["id"]] = path
                for node in walk(top):
                    self._index(node, top)

    def bases(self, id: str) -> list[Node]:
        """The contract `path:Contract` and all that it inherits, the most derived first."""
        path, _, name = id.rpartition(":")
        contracts = (each for each in self._trees[path]["nodes"] if each["nodeType"] == "ContractDefinition")
        contract = next(each for each in contracts if each["name"] == name)
        return [self.nodes[base] for base in contract["linearizedBaseContracts"]]

    def _index(self, node: Node, top: Node) -> None:
        if "id" in node:  # Yul's have none
            self.nodes[node["id"]], self.top_of[node["id"]] = node, top
        if node.get("initialValue") and len(node["assignments"]) == 1:
            self.initial_values[node["assignments"][0]] = node["initialValue"]
        if node["nodeType"] == "Assignment":
            self.reassigned.add(node["leftHandSide"].get("referencedDeclaration"))
