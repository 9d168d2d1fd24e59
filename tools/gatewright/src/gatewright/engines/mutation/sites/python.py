"""Decision sites in Python."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from gatewright.engines.mutation.mutant import Edit
from gatewright.engines.mutation.sites import rules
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

_TEXT = {"string", "concatenated_string"}
_INERT = {*_TEXT, "type", "decorator", "raise_statement", "case_pattern", "type_alias_statement"}
_NOT_AT_RUN_TIME = re.compile(r"(\w+\.)?TYPE_CHECKING|__name__\s*==.*", re.DOTALL)
_MESSAGE = re.compile(r"print|warnings\.warn|(\w+\.)?_?(log|logger|logging|LOG|LOGGER)\.\w+")
_OPERATIONS = {"binary_operator", "boolean_operator", "comparison_operator", "augmented_assignment"}


def _scope_of(node: SgNode) -> str | None:
    if node.kind() in ("function_definition", "class_definition"):
        return named(node)
    return named(node, "left") if _is_constant(node) else None


def _is_constant(node: SgNode) -> bool:
    if node.kind() != "assignment" or not named(node, "left").isidentifier():
        return False
    return named(node, "left").isupper() or all(above.kind() != "function_definition" for above in node.ancestors())


def _is_inert(node: SgNode) -> bool:
    kind = node.kind()
    if kind == "if_statement":
        return bool(_NOT_AT_RUN_TIME.fullmatch(named(node, "condition")))
    return kind in _INERT or (kind == "call" and bool(_MESSAGE.fullmatch(named(node, "function"))))


def _sites(tree: Tree, node: SgNode) -> Iterator[Site]:
    match node.kind():
        case kind if kind in _OPERATIONS:
            yield from _operators(node)
        case "not_operator":
            yield Site("logic", Edit(span(node)[0], span(operands(node)[0])[0], ""), span(node))
        case "if_statement" | "elif_clause" | "while_statement" | "if_clause" if not _is_inert(node):
            yield from _condition(operands(node)[0], node.field("consequence"))
        case "conditional_expression":
            yield from _condition(operands(node)[1], None)
        case "assert_statement":
            yield replacing("guard", unwrapped(operands(node)[0]), "True")
        case "raise_statement" if operands(node):
            yield from _error(unwrapped(operands(node)[0]))
        case "call":
            yield from _call(tree, node)
        case "decorator" if rules.GUARD_NAME.fullmatch(_last_name(operands(node)[0])):
            yield replacing("modifier", operands(node)[0], "(lambda function: function)")
        case "identifier" if node.text().startswith("ROUND_") and node.text() in rules.OPPOSITES:
            yield from _rounding_mode(node)
        case "integer" | "float":
            yield from _number(node)
        case "true" | "false" if outer(node).kind() == "return_statement":
            yield replacing("constant", node, str(node.kind() == "false"), outer(node))


def _operators(node: SgNode) -> Iterator[Site]:
    sides = [unwrapped(side) for side in operands(node)]
    builds_text_or_type = any(side.kind() in (*_TEXT, "none") for side in sides)
    for operator in parts(node):
        old = " ".join(operator.text().split())
        if operator.is_named() or old not in rules.OPERATORS:
            continue
        kind, new = rules.OPERATORS[old]
        if old == "//":
            yield replacing("rounding", node, f"(-(-({sides[0].text()}) // ({sides[1].text()})))")
        elif kind != "arithmetic" or not builds_text_or_type:
            yield replacing(kind, operator, new.replace("/", "//"), node)  # an integer stays one


def _condition(condition: SgNode, body: SgNode | None) -> Iterator[Site]:
    condition = unwrapped(condition)
    refuses = body is not None and any(each.kind() == "raise_statement" for each in body.children())
    if condition.kind() not in ("true", "false"):
        # An assignment in the condition is kept: the code below may read it.
        never = f"({condition.text()}) and False" if condition.find(kind="named_expression") else "False"
        yield replacing("guard" if refuses else "condition", condition, never)


def _error(raised: SgNode) -> Iterator[Site]:
    name = raised.field("function") if raised.kind() == "call" else raised
    if name and name.text() not in ("Exception", "NotImplementedError"):
        yield Site("error", Edit(*span(raised), 'Exception("mutant")'), span(name))


def _call(tree: Tree, node: SgNode) -> Iterator[Site]:
    function, name = operands(node)[0], _last_name(node)
    if outer(node).kind() == "expression_statement" and rules.GUARD_NAME.fullmatch(name):
        yield replacing("guard", node, "None")
    is_maths = function.text() in ("min", "max") or function.text().startswith("math.")
    if twin := rules.OPPOSITES.get(name) if is_maths else rules.rounded_the_other_way(name, tree.words):
        end = span(function)[1]
        yield Site("rounding", Edit(end - len(name), end, twin), span(node))


def _rounding_mode(node: SgNode) -> Iterator[Site]:
    if outer(node).kind() in ("keyword_argument", "argument_list"):
        yield replacing("rounding", node, f'"{rules.OPPOSITES[node.text()]}"', outer(node))
    elif outer(node).kind() == "attribute":
        yield replacing("rounding", node, rules.OPPOSITES[node.text()], outer(node))


def _number(node: SgNode) -> Iterator[Site]:
    context = outer(node)
    if context.kind() != "subscript" and rules.is_rule(node.text(), is_named=_is_constant(context)):
        around = outer(context) if context.kind() in ("argument_list", "slice") else context
        yield replacing("constant", node, rules.next_number(node.text()), around)


def _last_name(node: SgNode) -> str:
    """`c`, of `a.b.c` or of `a.b.c(x)`."""
    function = operands(node)[0] if node.kind() == "call" else node
    return named(function, "attribute") or (function.text() if function.kind() == "identifier" else "")


GRAMMAR = Grammar(_sites, _scope_of, _is_inert)
