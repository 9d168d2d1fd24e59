"""The operands of a Solidity operator, found among the tokens.

ast-grep's tree cannot say: it reads `a + b[i] * c` as `(a + b)[i] * c`. The tests hold this module to solc's AST.
"""

from collections.abc import Sequence

from gatewright.engines.mutation.sites.tree import Span, Token, Tree

_LEVELS = ("= += -= *= /= %= |= &= ^= <<= >>= ? :", "||", "&&", "== !=", "< > <= >=", "|", "^", "&", "<< >>", "+ -")
_RANK = {sign: rank for rank, level in enumerate((*_LEVELS, "* / %", "**")) for sign in level.split()}
_OPENING, _CLOSING = {"(", "[", "{"}, {")", "]", "}"}
_STOPS = {",", ";", "return", "else", "do", "emit", "try", "delete"}
_BEFORE_UNARY = {*_RANK, *_OPENING, *_STOPS, "!", "~"}
# Beyond this an operand is cut short, so that a generated sum of thousands of terms takes linear time.
_MOST_TOKENS = 2_000


def operand(tree: Tree, operator: int, step: int) -> Span:
    """The left (`step` -1) or right (+1) operand of the token numbered `operator`."""
    sign = tree.tokens[operator].text
    groups_rightwards = sign == "**" or _RANK[sign] == 0
    return _reach(tree.tokens, operator, step, _RANK[sign] + ((step > 0) != groups_rightwards))


def operation(tree: Tree, operator: int) -> Span:
    return operand(tree, operator, -1)[0], operand(tree, operator, 1)[1]


def prefixed(tree: Tree, operator: int) -> Span:
    """A prefix operator with its operand."""
    return tree.tokens[operator].start, _reach(tree.tokens, operator, 1, len(_RANK))[1]


def context(tree: Tree, token: int) -> Span:
    """The operation that a token is an operand of; without one, the operand itself."""
    start, end = _reach(tree.tokens, token + 1, -1, len(_RANK))[0], _reach(tree.tokens, token - 1, 1, len(_RANK))[1]
    beside = (tree.index(start) - 1, tree.index(end))
    operator = max(beside, key=lambda at: _RANK.get(tree.tokens[at].text, 0))
    return operation(tree, operator) if _RANK.get(tree.tokens[operator].text) else (start, end)


def call(tree: Tree, name: int) -> tuple[Span, int]:
    """From a function's name to its closing parenthesis, and the number of arguments."""
    at, count = name + 1, 0
    while tree.tokens[at].text != ")":
        at, count = max(at + 1, tree.index(_reach(tree.tokens, at, 1, 0)[1])), count + 1
    return (tree.tokens[name].start, tree.tokens[at].end), count


def _reach(tokens: Sequence[Token], origin: int, step: int, weakest: int) -> Span:
    """The tokens beside `origin`, up to an unmatched bracket or an operator that ranks below `weakest`."""
    enters, leaves = (_OPENING, _CLOSING) if step > 0 else (_CLOSING, _OPENING)
    at, depth = origin + step, 0
    while 0 <= at < len(tokens) and (depth or abs(at - origin) < _MOST_TOKENS):
        text = tokens[at].text
        if not depth and (text in leaves or _ends(tokens, at, step, weakest)):
            break
        depth += (text in enters) - (text in leaves)
        at += step
    first, last = sorted((origin + step, at - step))
    return tokens[first].start, tokens[last].end


def _ends(tokens: Sequence[Token], at: int, step: int, weakest: int) -> bool:
    text = tokens[at].text
    if text in _RANK:
        return _RANK[text] < weakest and not (text == "-" and tokens[at - 1].text in _BEFORE_UNARY)
    if step < 0 and text in (")", "}"):  # the end of the statement before, unless the expression goes on
        return tokens[at + 1].text[0].isalnum() or tokens[at + 1].text[0] in "_$" or _closes_header(tokens, at)
    return text in _STOPS


def _closes_header(tokens: Sequence[Token], at: int) -> bool:
    """Whether a bracket ends `if (...)`, its kin, or a block."""
    if tokens[at - 1].text in (";", "{", "}") and tokens[at].text == "}":
        return True
    depth = 0
    for before in range(at, 0, -1):
        depth += (tokens[before].text in _CLOSING) - (tokens[before].text in _OPENING)
        if not depth:
            return tokens[before - 1].text in ("if", "while", "for")
    return False
