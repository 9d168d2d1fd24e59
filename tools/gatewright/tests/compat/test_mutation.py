"""On a real module in each language, with its authors' tests, the fast engines give the plain one's verdicts."""

import json

import pytest
from compat import projects
from gatewright.core import process
from gatewright.core.toolchain import npm, solc
from gatewright.engines.mutation.sites import precedence, solidity
from gatewright.engines.mutation.sites.tree import Tree, parts, span
from mutation import third_party
from mutation.helpers import assert_engines_agree, lend_vitest
from support import SOLC


def test_solmates_erc4626(tmp_path):
    assert assert_engines_agree(third_party.solmate(tmp_path / "solmate")) >= 10


def test_zods_parse_utilities(tmp_path):
    assert assert_engines_agree(lend_vitest(third_party.zod(tmp_path / "zod"), ".")) >= 20


def test_toolzs_dictionary_functions(tmp_path):
    assert assert_engines_agree(third_party.toolz(tmp_path / "toolz")) >= 15


def nodes(value):
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from nodes(child)


def solcs_operations(unit, text):
    """The text of each binary operation, and of each conditional's condition."""
    found = [
        node.get("condition", node)["src"].split(":")
        for node in nodes(unit)
        if node.get("nodeType") in ("BinaryOperation", "Conditional")
    ]
    return sorted(text.encode()[int(start) : int(start) + int(length)].decode() for start, length, _ in found)


def our_operations(text):
    tree, found = Tree(text, "solidity"), []
    assert not tree.root.find(kind="ERROR")
    for node, _ in tree.walk(solidity.GRAMMAR._replace(is_inert=lambda _: False)):
        if node.kind() in ("binary_expression", "ternary_expression"):
            at = tree.index(span(next(each for each in parts(node) if not each.is_named()))[0])
            is_condition = node.kind() == "ternary_expression"
            found.append(precedence.operand(tree, at, -1) if is_condition else precedence.operation(tree, at))
    return sorted(text[start:end] for start, end in found)


@pytest.mark.parametrize(("package", "version"), [(projects.PACKAGE, projects.VERSION), ("solady", "0.1.26")])
def test_solidity_operands_are_solcs(repo, package, version):
    with repo.run() as run:
        folder = npm.install(run, package, version) / "node_modules" / package
        compiler = solc.compiler(run, SOLC).path
    # Only parsed, so a pragma that pins another version may go.
    paths = (path for path in folder.rglob("*.sol") if path.is_file())
    texts = {str(path): path.read_text().replace("pragma solidity", "//") for path in paths}
    request = {
        "language": "Solidity",
        "sources": {name: {"content": text} for name, text in texts.items()},
        "settings": {"stopAfter": "parsing", "outputSelection": {"*": {"": ["ast"]}}},
    }
    parsed = json.loads(process.run([compiler, "--standard-json"], env={}, stdin=json.dumps(request)).stdout)
    compared = 0
    for name, text in texts.items():
        expected = solcs_operations(parsed["sources"][name]["ast"], text)
        assert our_operations(text) == expected, name
        compared += len(expected)
    assert compared > 500
    print(compared, "operations in", len(texts), "files")
