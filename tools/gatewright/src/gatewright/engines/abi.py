"""Function and event signatures as people write them. Bad input raises `ValueError`.

This also runs in users' own environments. eth-abi is slow to import, so it loads only where there is a type.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

_PARAMETER = re.compile(r"(\(.*\)[][0-9]*|[][a-z0-9]+)(\s+indexed)?(?:\s+(\w+))?")


class Parameter(NamedTuple):
    type: str
    name: str
    indexed: bool


class Signature(NamedTuple):
    """`hashed` is an event's first topic, and begins with a function's selector."""

    name: str
    inputs: Sequence[Parameter]
    outputs: Sequence[Parameter]

    def __str__(self) -> str:
        return f"{self.name}({','.join(each.type for each in self.inputs)})"

    @property
    def hashed(self) -> bytes:
        return _keccak(str(self))

    def paired(self, args: Sequence[Any]) -> list[tuple[str, Any]]:
        """Each argument after its type."""
        if len(args) != len(self.inputs):
            raise ValueError(f"{self} takes {len(self.inputs)} `args`, not {len(args)}")
        return [(each.type, arg) for each, arg in zip(self.inputs, args, strict=True)]

    def calldata(self, args: Sequence[Any]) -> bytes:
        if not (typed := self.paired(args)):
            return self.hashed[:4]
        from eth_abi.abi import encode

        return self.hashed[:4] + encode([kind for kind, _ in typed], args)


@lru_cache(maxsize=1024)
def signature(text: str) -> Signature:
    """`balanceOf(address)(uint256)` as cast takes it, or `Paid(address indexed to, uint256 amount)`."""
    tight = re.sub(r"\(\s+\)", "()", re.sub(r"\)\s*(returns\s*)?\(", ")(", text.strip()))
    name, *groups = _split(tight, "(")
    if not re.fullmatch(r"[A-Za-z_$][\w$]*", name) or len(groups) not in (1, 2) or any(g[-1] != ")" for g in groups):
        raise ValueError(f"`{text}` is no signature, such as `balanceOf(address)(uint256)`")
    inputs, *outputs = ([_parameter(each.lstrip(",")) for each in _split(g[1:-1], ",") if g != "()"] for g in groups)
    return Signature(name, inputs, outputs[0] if outputs else [])


def canonical(written: str) -> str:
    """A type as it is hashed: `uint` is `uint256`."""
    from eth_abi import grammar
    from eth_abi.abi import is_encodable_type
    from eth_abi.exceptions import ParseError

    kind = str(grammar.normalize("".join(written.split())))  # type: ignore[no-untyped-call]
    try:
        grammar.parse(kind).validate()
        if is_encodable_type(kind):
            return kind
    except (ParseError, ValueError, RecursionError):
        pass
    raise ValueError(f"`{written}` is no ABI type")


@lru_cache(maxsize=1024)
def _keccak(text: str) -> bytes:
    from eth_hash.auto import keccak

    return keccak(text.encode())


def _parameter(text: str) -> Parameter:
    if not (found := _PARAMETER.fullmatch(" ".join(text.split()))):
        raise ValueError(f"`{text.strip()}` is no parameter")
    return Parameter(canonical(found[1]), found[3] or "", bool(found[2]))


def _split(text: str, before: str) -> list[str]:
    """Cut before each such character that is outside all parentheses."""
    cuts, depth = [0], 0
    for index, character in enumerate(text):
        if depth == 0 and character == before:
            cuts.append(index)
        depth += {"(": 1, ")": -1}.get(character, 0)
    return [text[start:end].strip() for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]
