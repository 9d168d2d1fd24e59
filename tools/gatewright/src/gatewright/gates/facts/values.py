"""Arguments as people write them, and a chain's answers as text. Bad input raises `ValueError`."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from eth_abi import grammar
from eth_abi.abi import decode, encode, is_encodable
from eth_abi.exceptions import DecodingError
from eth_utils.address import is_checksum_address, to_checksum_address

from gatewright.core import secrets
from gatewright.core.errors import suggest

_ADDRESS = re.compile(r"0x[0-9a-fA-F]{40}")


def address(written: Any, names: Mapping[str, str]) -> str:
    """An address, or one of the `names` in the chain's table."""
    if not isinstance(written, str):
        raise ValueError("an address is written in quotes")
    if written in names:
        return names[written].lower()
    if not _ADDRESS.fullmatch(written):
        raise ValueError(f"`{written}` is neither an address nor in the chain's `addresses`. {suggest(written, names)}")
    if written[2:] not in (written[2:].lower(), written[2:].upper()) and not is_checksum_address(written):
        raise ValueError(f"{written} has a wrong checksum")
    return written.lower()


def argument(kind: str, written: Any, names: Mapping[str, str]) -> Any:
    value = _converted(grammar.parse(kind), written, names)
    if not is_encodable(kind, value):
        raise ValueError(f"{written!r} is no {kind}")
    return value


def decoded(kinds: Sequence[str], data: bytes) -> tuple[Any, ...]:
    """Refuses data that is left over: a string read as a number would otherwise pass as 32."""
    try:
        values = decode(kinds, data)
        if encode(kinds, values).rstrip(b"\0") == data.rstrip(b"\0"):
            return tuple(values)
    except (DecodingError, UnicodeDecodeError, OverflowError):
        pass
    raise ValueError(f"the answer, of {len(data):,} bytes, is no ({','.join(kinds)})")


def shown(kind: str, value: Any) -> str:
    """One line of ASCII that no other value of the type has."""
    parsed = grammar.parse(kind)
    if parsed.is_array:
        return f"[{', '.join(shown(parsed.item_type.to_type_str(), each) for each in value)}]"
    if isinstance(parsed, grammar.TupleType):
        return f"({', '.join(shown(k.to_type_str(), v) for k, v in zip(parsed.components, value, strict=True))})"
    if kind == "address":
        return str(to_checksum_address(value))
    if kind == "string":
        # Nothing is left that could end a code span, a table's cell or a comment.
        return re.sub(r"[`|<>\x7f]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(secrets.mask(value)))
    return f"0x{value.hex()}" if isinstance(value, bytes) else str(value).lower()


def scaled(number: int, decimals: int) -> str:
    """Exactly, which neither a float nor a `Decimal` of default precision is."""
    whole, part = divmod(abs(number), 10**decimals)
    return f"{'-' if number < 0 else ''}{whole:,}.{part:0{decimals}}".rstrip("0").rstrip(".")


def _converted(kind: Any, written: Any, names: Mapping[str, str]) -> Any:
    if kind.is_array or isinstance(kind, grammar.TupleType):
        if not isinstance(written, list):
            return None
        kinds = [kind.item_type] * len(written) if kind.is_array else kind.components
        fits = len(kinds) == len(written)
        return [_converted(*pair, names) for pair in zip(kinds, written, strict=True)] if fits else None
    if kind.base == "address":
        return address(written, names)
    if kind.base == "bytes":
        digits = rf"{{{kind.sub}}}" if kind.sub else "*"
        return bytes.fromhex(written[2:]) if re.fullmatch(rf"0x([0-9a-fA-F]{{2}}){digits}", _text(written)) else None
    if kind.base in ("int", "uint") and re.fullmatch(r"-?[1-9][0-9]{0,80}|0|0x[0-9a-fA-F]+", _text(written)):
        return int(written, 0)
    return written


def _text(written: Any) -> str:
    return written if isinstance(written, str) else ""
