"""Works out the slot that assembly gives a struct: `$.slot := LOCATION`.

The compiler does not check an annotation against that constant, and the constant is what counts.
"""

from collections.abc import Callable, Iterator, Sequence
from operator import add, and_, lshift, mul, or_, rshift, sub, xor

from gatewright.gates.contracts.storage.syntax import Node, Syntax, walk

_WORD = 2**256
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": add,
    "-": sub,
    "*": mul,
    "&": and_,
    "|": or_,
    "^": xor,
    "<<": lambda a, b: lshift(a, min(b, 256)),
    ">>": rshift,
    "**": lambda a, b: pow(a, b, _WORD),
}
_DEEPEST = 60


class _Unknown(Exception):
    """The value depends on the call, or takes an operation that is not followed."""


def erc7201(name: bytes) -> int:
    return _keccak((_keccak(name) - 1).to_bytes(32)) & ~0xFF


def _keccak(data: bytes) -> int:
    from eth_hash.auto import keccak

    return int.from_bytes(keccak(data))


class Slots:
    """Constant expressions as they come out in one contract, whose `bases` decide which override runs."""

    def __init__(self, syntax: Syntax, bases: Sequence[Node]) -> None:
        self._syntax, self._bases = syntax, bases

    def assigned(self, assembly: Node) -> Iterator[tuple[Node, int | None]]:
        """The structs that a block of assembly points at, each with its slot if that is a constant."""
        outside = {each["src"]: each["declaration"] for each in assembly["externalReferences"]}
        for statement in (each for each in walk(assembly.get("AST")) if each["nodeType"] == "YulAssignment"):
            target = statement["variableNames"][0]
            if target["name"].endswith((".slot", "_slot")) and (struct := self._struct(outside.get(target["src"]))):
                try:
                    yield struct, self._yul(statement["value"], outside)
                except _Unknown:
                    yield struct, None

    def _struct(self, variable: int | None) -> Node | None:
        nodes = self._syntax.nodes
        found = nodes.get(nodes[variable]["typeName"].get("referencedDeclaration")) if variable else None
        return found if found and found["nodeType"] == "StructDefinition" else None

    def _yul(self, value: Node, outside: dict[str, int]) -> int:
        if value["nodeType"] == "YulLiteral" and value["kind"] == "number":
            return _number(value["value"])
        if value["nodeType"] == "YulIdentifier" and value["src"] in outside and "." not in value["name"]:
            return _word(self._variable(outside[value["src"]], 0))
        raise _Unknown

    def _variable(self, id: int | None, depth: int) -> int | bytes:
        node = self._syntax.nodes.get(id or -1, {})
        value = node.get("value") if node.get("constant") else self._syntax.initial_values.get(id or -1)
        if not value or id in self._syntax.reassigned:
            raise _Unknown
        return self._value(value, depth)

    def _value(self, node: Node, depth: int) -> int | bytes:
        if (depth := depth + 1) > _DEEPEST:
            raise _Unknown
        match node:
            case {"nodeType": "Literal", "kind": "number", "subdenomination": str()}:
                raise _Unknown
            case {"nodeType": "Literal", "kind": "number"}:
                return _number(node["value"])
            case {"nodeType": "Literal", "kind": "string" | "hexString" | "unicodeString"}:
                return bytes.fromhex(node["hexValue"])
            case {"nodeType": "Identifier" | "MemberAccess"}:
                return self._variable(node.get("referencedDeclaration"), depth)
            case {"nodeType": "TupleExpression", "components": [inner], "isInlineArray": False}:
                return self._value(inner, depth)
            case {"nodeType": "UnaryOperation", "operator": "~"}:
                return ~_word(self._value(node["subExpression"], depth)) % _WORD
            case {"nodeType": "BinaryOperation", "operator": operator} if operator in _OPERATORS:
                left, right = (_word(self._value(node[side], depth)) for side in ("leftExpression", "rightExpression"))
                return _OPERATORS[operator](left, right) % _WORD
            case {"nodeType": "FunctionCall"}:
                return self._call(node, depth)
        raise _Unknown

    def _call(self, call: Node, depth: int) -> int | bytes:
        callee, arguments = call["expression"], [self._value(each, depth) for each in call["arguments"]]
        if function := self._syntax.nodes.get(callee.get("referencedDeclaration")):
            return self._value(self._returned(function, arguments), depth)
        result = call["typeDescriptions"]["typeString"].split()[0]
        match call["kind"], callee.get("name") or callee.get("memberName"), arguments:
            case "typeConversion", _, [value] if result in ("uint256", "bytes32"):
                return _word(value)
            case "typeConversion", _, [bytes(value)] if result in ("bytes", "string"):
                return value
            case _, "keccak256", [bytes(data)]:
                return _keccak(data)
            case _, "erc7201", [bytes(name)]:
                return erc7201(name)
            case _, "encode", [int(word)]:
                return word.to_bytes(32)
            case _, "encodePacked", [bytes(data)]:
                return data
        raise _Unknown

    def _returned(self, function: Node, arguments: Sequence[object]) -> Node:
        """The expression of a function that takes nothing and only returns."""
        if function.get("virtual"):
            members = (member for base in self._bases for member in base["nodes"])
            same = (m for m in members if m.get("name") == function["name"] and not m["parameters"]["parameters"])
            function = next(same, function)
        match function.get("body"):
            case {"statements": [{"nodeType": "Return", "expression": dict(expression)}]} if not arguments:
                return expression
        raise _Unknown


def _number(text: str) -> int:
    try:
        return int(text, 16 if text.startswith("0x") else 10)
    except ValueError:
        raise _Unknown from None


def _word(value: int | bytes) -> int:
    """A short string becomes a word by padding on the right."""
    if isinstance(value, bytes) and len(value) > 32:
        raise _Unknown
    return value if isinstance(value, int) else int.from_bytes(value.ljust(32, b"\0"))
