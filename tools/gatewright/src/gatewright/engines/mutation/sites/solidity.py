"""Decision sites in Solidity and its inline assembly. The tree gives statements; `precedence` gives operands."""

from collections.abc import Iterator

from ast_grep_py import SgNode

from gatewright.engines.mutation.mutant import Edit
from gatewright.engines.mutation.sites import precedence, rules
from gatewright.engines.mutation.sites.tree import (
    Grammar,
    Site,
    Tree,
    named,
    operands,
    outer,
    parts,
    replacing,
    span,
    unwrapped,
)

VARIABLES = {"state_variable_declaration", "constant_variable_declaration"}
_DECLARED = {*VARIABLES, "contract_declaration", "library_declaration", "function_definition", "modifier_definition"}
_INERT = {"pragma_directive", "type_name", "interface_declaration", "revert_statement", "layout_specifier"}
_MODES = {**rules.OPPOSITES, "Up": "Down", "Down": "Up"}
# The usual maths libraries have these, in files of their own.
_STEMS = ("mulDiv", "mulWad", "divWad", "wMul", "wDiv", "toShares", "toAssets", "mul", "div")
_IN_LIBRARIES = {"mulDiv", *(stem + way for stem in _STEMS for way in ("Up", "Down"))}
_YUL_BOUNDARY = {"lt": "gt", "gt": "lt", "slt": "sgt", "sgt": "slt"}
_YUL_SWAP = {"add": "sub", "sub": "add", "mul": "div", "div": "mul", "sdiv": "mul", "and": "or", "or": "and"}


def _scope_of(node: SgNode) -> str | None:
    if node.kind() in ("constructor_definition", "fallback_receive_definition"):
        return parts(node)[0].text()
    return named(node) if node.kind() in _DECLARED else None


def _is_inert(node: SgNode) -> bool:
    return node.kind() in _INERT


def _sites(tree: Tree, node: SgNode) -> Iterator[Site]:
    match node.kind():
        case "binary_expression" | "augmented_assignment_expression":
            yield from _operator(tree, _sign(tree, node))
        case "update_expression":
            yield _update(tree, _sign(tree, node))
        case "unary_expression" if parts(node)[0].text() == "!":
            yield Site("logic", Edit(*span(parts(node)[0]), ""), precedence.prefixed(tree, _sign(tree, node)))
        case "if_statement" | "while_statement" | "do_while_statement":
            yield from _condition(node)
        case "ternary_expression":
            where = precedence.operand(tree, _sign(tree, node), -1)
            yield Site("condition", Edit(*where, "false"), where)
        case "revert_statement":
            yield from _revert(tree, node)
        case "expression_statement":
            yield from _guard(unwrapped(operands(node)[0]))
        case "modifier_invocation" if outer(node).kind() != "constructor_definition":
            yield replacing("modifier", node, "")
        case "identifier" if outer(node).kind() in ("member_expression", "call_expression"):
            yield from _rounding(tree, tree.index(span(node)[0]))
        case "number_literal":
            yield from _number(tree, node)
        case "boolean_literal" if outer(node).kind() == "return_statement":
            yield replacing("constant", node, "false" if node.text() == "true" else "true", outer(node))
        case "yul_if_statement":
            yield replacing("condition", operands(node)[0], "0")
        case "yul_function_call":
            yield from _yul_call(node)


def _sign(tree: Tree, node: SgNode) -> int:
    return tree.index(span(next(each for each in parts(node) if not each.is_named()))[0])


def _operator(tree: Tree, at: int) -> Iterator[Site]:
    sign, whole = tree.tokens[at], precedence.operation(tree, at)
    if sign.text == "/":
        amount, divisor = (tree.text[slice(*precedence.operand(tree, at, step))] for step in (-1, 1))
        yield Site("rounding", Edit(*whole, f"(({amount}) + {divisor} - 1) / {divisor}"), whole)
    elif sign.text in rules.OPERATORS:
        kind, new = rules.OPERATORS[sign.text]
        yield Site(kind, Edit(sign.start, sign.end, new), whole)


def _update(tree: Tree, at: int) -> Site:
    sign = tree.tokens[at]
    return Site("arithmetic", Edit(sign.start, sign.end, rules.OPERATORS[sign.text][1]), precedence.context(tree, at))


def condition_of(statement: SgNode) -> SgNode:
    return next(each for each in operands(statement) if each.kind() == "expression")


def _condition(node: SgNode) -> Iterator[Site]:
    condition, body = condition_of(node), unwrapped(operands(node)[1])
    refuses = any(unwrapped(each).kind() == "revert_statement" for each in (body, *body.children()))
    if condition.text() not in ("true", "false"):
        yield replacing("guard" if refuses else "condition", condition, "false")


def _revert(tree: Tree, node: SgNode) -> Iterator[Site]:
    if len(tree.essence(*span(node))) > 1:
        yield Site("error", Edit(*span(node), "revert();"), (span(node)[0], span(operands(node)[0])[1]))


def _guard(call: SgNode) -> Iterator[Site]:
    if call.kind() != "call_expression":
        return
    function, *arguments = operands(call)
    if function.text() in ("require", "assert") and arguments:
        yield replacing("guard", arguments[0], "true")
        if arguments[1:]:
            yield Site("error", Edit(span(arguments[0])[1], span(arguments[1])[1], ""), span(call))
    elif rules.GUARD_NAME.fullmatch(function.text().rpartition(".")[2].strip()):
        yield Site("guard", Edit(*span(outer(call)), "{}"), span(call))


def _rounding(tree: Tree, at: int) -> Iterator[Site]:
    name, owner = tree.tokens[at], "".join(token.text for token in tree.tokens[at - 2 : at])
    if owner == "Rounding." and name.text in _MODES:
        yield Site("rounding", Edit(name.start, name.end, _MODES[name.text]), precedence.context(tree, at))
    if tree.tokens[at + 1].text != "(":
        return
    twins = (rules.rounded_the_other_way(name.text, known) for known in (tree.words, _IN_LIBRARIES))
    if twin := rules.OPPOSITES[name.text] if name.text in ("min", "max") else next(filter(None, twins), None):
        yield Site("rounding", Edit(name.start, name.end, twin), precedence.call(tree, at)[0])
    elif owner + name.text == "Math.mulDiv" and (found := precedence.call(tree, at))[1] == 3:
        # OpenZeppelin 4 calls this mode `Up`, and 5 `Ceil`.
        yield Site("rounding", Edit(found[0][1] - 1, found[0][1] - 1, ", Math.Rounding(1)"), found[0])


def _number(tree: Tree, node: SgNode) -> Iterator[Site]:
    at = tree.index(span(node)[0])
    is_index = tree.tokens[at - 1].text == "[" and tree.tokens[at + 1].text == "]"
    if not is_index and rules.is_rule(node.text(), is_named=outer(node).kind() in VARIABLES):
        yield Site("constant", Edit(*span(node), rules.next_number(node.text())), precedence.context(tree, at))


def _yul_call(node: SgNode) -> Iterator[Site]:
    function = operands(node)[0]
    if opposite := _YUL_BOUNDARY.get(function.text()):
        yield replacing("comparison", node, f"iszero({opposite}{node.text()[len(function.text()) :]})")
    elif function.text() == "eq":
        yield replacing("comparison", node, f"iszero({node.text()})")
    elif other := _YUL_SWAP.get(function.text()):
        yield replacing("logic" if other in ("and", "or") else "arithmetic", function, other, node)


GRAMMAR = Grammar(_sites, _scope_of, _is_inert)
