"""Decision sites in TypeScript and JavaScript."""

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

_TEXT = {"string", "template_string"}
_TYPES = {"type_annotation", "type_arguments", "type_parameters", "type_alias_declaration", "literal_type"}
_INERT = {*_TEXT, *_TYPES, "interface_declaration", "ambient_declaration", "decorator", "throw_statement"}
_FUNCTIONS = {"function_declaration", "generator_function_declaration", "method_definition"}
_CLOSURES = {"arrow_function", "function_expression", "generator_function"}
_DECLARED = {*_FUNCTIONS, "class_declaration", "abstract_class_declaration", "enum_declaration", "internal_module"}
_MEMBERS = {"public_field_definition", "enum_assignment"}
_MESSAGE = re.compile(r"(this\.)?(console|log|logger)\.\w+")
_BIGINT = re.compile(r"\bbigint\b|\bBigInt\(|\dn\b")


def _scope_of(node: SgNode) -> str | None:
    return named(node).strip("\"'") if node.kind() in _DECLARED or _is_constant(node) else None


def _is_constant(node: SgNode) -> bool:
    if node.kind() != "variable_declarator" or not named(node).isidentifier():
        return node.kind() in _MEMBERS
    return named(node).isupper() or not _function_around(node)


def _function_around(node: SgNode) -> SgNode | None:
    return next((above for above in node.ancestors() if above.kind() in _FUNCTIONS | _CLOSURES), None)


def _is_inert(node: SgNode) -> bool:
    kind = node.kind()
    return kind in _INERT or (kind == "call_expression" and bool(_MESSAGE.fullmatch(named(node, "function"))))


def _sites(tree: Tree, node: SgNode) -> Iterator[Site]:
    match node.kind():
        case "binary_expression" | "augmented_assignment_expression" | "update_expression":
            yield from _operator(node)
        case "unary_expression" if parts(node)[0].text() == "!":
            yield replacing("logic", parts(node)[0], "!!", node)
        case "if_statement" | "while_statement" | "do_statement" | "ternary_expression":
            yield from _condition(node)
        case "throw_statement":
            yield from _error(unwrapped(operands(node)[0]))
        case "call_expression":
            yield from _call(tree, node)
        case "number":
            yield from _number(node)
        case "true" | "false" if outer(node).kind() == "return_statement":
            yield replacing("constant", node, "false" if node.kind() == "true" else "true", outer(node))


def _operator(node: SgNode) -> Iterator[Site]:
    sides, operator = operands(node), next(each for each in parts(node) if not each.is_named())
    old = operator.text()
    if old == "??":
        yield Site("logic", Edit(span(sides[0])[1], span(node)[1], ""), span(node))
    elif old == "/" and _BIGINT.search((_function_around(node) or node).text()):
        amount, divisor = (side.text() for side in sides)
        yield replacing("rounding", node, f"(({amount}) + {divisor} - 1n) / {divisor}")
    elif old in rules.OPERATORS and old != "in":
        kind, new = rules.OPERATORS[old]
        if kind != "arithmetic" or not any(map(_is_text, sides)):
            yield replacing(kind, operator, new, node)


def _is_text(node: SgNode) -> bool:
    """Whether an operand is a string, or a sum that ends in one."""
    node = unwrapped(node)
    return node.kind() in _TEXT or (node.kind() == "binary_expression" and operands(node)[-1].kind() in _TEXT)


def _condition(node: SgNode) -> Iterator[Site]:
    condition, body = unwrapped(node.field("condition") or node), node.field("consequence")
    refuses = body is not None and any(each.kind() == "throw_statement" for each in (body, *body.children()))
    if condition.kind() not in ("true", "false"):
        yield replacing("guard" if refuses else "condition", condition, "false")


def _error(thrown: SgNode) -> Iterator[Site]:
    name = thrown.field("constructor") or thrown.field("function") or thrown
    if name.text() != "Error":
        yield Site("error", Edit(*span(thrown), 'new Error("mutant")'), span(name))


def _call(tree: Tree, node: SgNode) -> Iterator[Site]:
    function = operands(node)[0]
    name = function.field("property") or function
    statement = outer(outer(node)) if outer(node).kind() == "await_expression" else outer(node)
    if statement.kind() == "expression_statement" and rules.GUARD_NAME.fullmatch(name.text()):
        yield replacing("guard", node, "undefined")
    is_maths = named(function, "object") == "Math"
    if twin := rules.OPPOSITES.get(name.text()) if is_maths else rules.rounded_the_other_way(name.text(), tree.words):
        yield replacing("rounding", name, twin, node)


def _number(node: SgNode) -> Iterator[Site]:
    context = outer(node)
    is_key = context.kind() == "subscript_expression" or (
        context.kind() == "pair" and span(context)[0] == span(node)[0]
    )
    if not is_key and rules.is_rule(node.text(), is_named=_is_constant(context)):
        around = outer(context) if context.kind() == "arguments" else context
        yield replacing("constant", node, rules.next_number(node.text()), around)


GRAMMAR = Grammar(_sites, _scope_of, _is_inert)
