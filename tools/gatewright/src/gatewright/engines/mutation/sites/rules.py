"""What is a decision in every language, and what it becomes."""

import re
from collections.abc import Container

from gatewright.engines.mutation.mutant import Kind

_COMPARISON = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "===": "!==", "!==": "==="}
_MEMBERSHIP = {"is": "is not", "is not": "is", "in": "not in", "not in": "in"}
_LOGIC = {"&&": "||", "||": "&&", "and": "or", "or": "and"}
_ARITHMETIC = {
    "+": "-",
    "-": "+",
    "*": "/",
    "/": "*",
    "//": "*",
    "%": "*",
    "**": "*",
    "<<": ">>",
    ">>": "<<",
    ">>>": "<<",
    "&": "|",
    "|": "&",
    "^": "&",
}
_UPDATES = {"++": "--", "--": "++", **{f"{old}=": f"{new}=" for old, new in _ARITHMETIC.items()}}
_GROUPS: dict[Kind, dict[str, str]] = {
    "comparison": _COMPARISON | _MEMBERSHIP,
    "logic": _LOGIC,
    "arithmetic": _ARITHMETIC | _UPDATES,
}
OPERATORS = {old: (kind, new) for kind, group in _GROUPS.items() for old, new in group.items()}

_PAIRS = [("ceil", "floor"), ("Ceil", "Floor"), ("min", "max"), ("Expand", "Trunc")]
_PAIRS += [("ROUND_CEILING", "ROUND_FLOOR"), ("ROUND_UP", "ROUND_DOWN"), ("ROUND_HALF_UP", "ROUND_HALF_DOWN")]
OPPOSITES = {**dict(_PAIRS), **{new: old for old, new in _PAIRS}, "trunc": "ceil", "round": "floor"}

GUARD_NAME = re.compile(r"_*(require|check|assert|validate|verify|ensure|only|revertIf|invariant)([A-Z_]\w*)?")
_OTHER_WAY = {"RoundingUp": "", "Up": "Down", "Down": "Up", "_up": "_down", "_down": "_up"}


def rounded_the_other_way(function: str, known: Container[str]) -> str | None:
    """The twin of a function such as `mulDivUp`, if it is `known` to exist."""
    twins = (function.removesuffix(old) + new for old, new in _OTHER_WAY.items() if function.endswith(old))
    return next((twin for twin in twins if twin in known), None)


def next_number(literal: str) -> str:
    """The literal, off by one. Hexadecimal keeps its width, on which Solidity's `bytesN` insists."""
    digits = literal.replace("_", "")
    if found := re.fullmatch(r"(0[xX])([0-9a-fA-F]+)(n?)", digits):
        return f"{found[1]}{int(found[2], 16) ^ 1:0{len(found[2])}x}{found[3]}"
    if found := re.fullmatch(r"([0-9]{1,100})(n?)", digits):
        return f"{int(found[1]) + 1:{'_' if '_' in literal else ''}}{found[2]}"
    return f"({literal} + 1{'n' if literal.endswith('n') else ''})"


def is_rule(literal: str, *, is_named: bool) -> bool:
    """A named number encodes a rule. So does any other but 0 and 1, which comparisons and operators cover."""
    is_address = bool(re.fullmatch(r"0x[0-9a-fA-F]{39,41}", literal))
    return not is_address and (is_named or not re.fullmatch(r"(0x)?0*[01](n|\.0*)?", literal))
