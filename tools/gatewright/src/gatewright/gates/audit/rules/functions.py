"""Functions and their bodies, alike in every language."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gatewright.gates.audit.source import Source, words

if TYPE_CHECKING:
    from ast_grep_py import SgNode

KINDS = {
    "solidity": ("function_definition", "modifier_definition"),
    "typescript": ("function_declaration", "function_expression", "arrow_function", "method_definition"),
    "python": ("function_definition",),
}
# Names, as `words` gives them, of functions whose answer lets somebody in.
GUARD = re.compile(
    r"\b(?:auth|authori[sz]\w+|authenticat\w+|permissions?|(?:allow|white) ?listed)\b"
    r"|^(?:is|has|check|verify|validate|require|ensure)(?: valid)? (?:admin|owner|role|access|signature|proof|jwt)\b"
)


def name_of(function: SgNode) -> str:
    """In words. A function without a name has that of the variable or property that holds it."""
    holder = function.parent()
    name = function.field("name") or (holder and (holder.field("name") or holder.field("key")))
    return words(name.text()) if name else ""


def around(source: Source, node: SgNode) -> str:
    """The name of the nearest named function around `node`."""
    names = (name_of(each) for each in node.ancestors() if each.kind() in KINDS[source.language])
    return next(filter(None, names), "")


def statements(source: Source, body: SgNode) -> list[str]:
    """The code of each statement directly in `body`, without spaces, semicolons and docstrings."""
    is_block = body.kind() in ("block", "block_statement", "statement_block", "function_body")
    found = [re.sub(r"[\s;]+", "", source.code_of(each)) for each in (body.named_children() if is_block else [body])]
    kept = [each for each in found if each.strip("\"'")]
    return kept if is_block else [f"return{each}" for each in kept]
