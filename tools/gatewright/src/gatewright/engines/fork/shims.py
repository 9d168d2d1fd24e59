"""Code that stands in for what a fork cannot execute, such as an oracle in a native precompile.

A hook is a function of a `Reader` that returns a `Shim`. Its reads go through the cache, so they are
recorded for that block only, and the hook runs offline too. The code itself is never stored.
"""

import runpy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gatewright.core.errors import GatewrightError, UsageError, suggest
from gatewright.engines import abi


class Shim(NamedTuple):
    """The runtime `code` to serve, and the `value` that it holds, in words for the report."""

    code: bytes
    value: str


class Reader:
    """The real chain at `block`, for the hook of the shim at `address`."""

    def __init__(self, address: str, block: int, ask: Callable[[str, list[Any]], Any]) -> None:
        self.address, self.block, self._ask = address, block, ask
        self._answers: dict[bytes, bytes] = {}

    def call(self, signature: str, *args: Any, to: str | None = None) -> bytes:
        """What a function such as `"price(uint32)"` returns, at the shim's address unless `to` is given."""
        data = abi.signature(signature).calldata(args)
        request = {"to": to or self.address, "data": f"0x{data.hex()}"}
        answer = bytes.fromhex(self._ask("eth_call", [request, hex(self.block)])[2:])
        if not answer:
            raise ValueError(f"{signature} returned nothing at {request['to']}")
        if request["to"].lower() == self.address.lower():
            self._answers[data] = answer
        return answer

    def storage(self, slot: int, at: str | None = None) -> int:
        return int(self._ask("eth_getStorageAt", [at or self.address, hex(slot), hex(self.block)]), 16)

    def replay(self, value: str) -> Shim:
        """A shim that gives the answers that `call` got at its address, and reverts on any other call."""
        return Shim(answering(self._answers), value)


def run_hook(root: Path, hook: str, reader: Reader) -> Shim:
    file, _, name = hook.rpartition(":")
    try:
        defined = {key: item for key, item in runpy.run_path(str(root / file)).items() if callable(item)}
        if name not in defined:
            raise UsageError(f"{file} has no function `{name}`.", suggest(name, defined))
        code, value = defined[name](reader)
        if not isinstance(code, bytes) or not code:
            raise TypeError("it must return `upstream.replay(...)`, or code as bytes and a description")
    except GatewrightError:
        raise
    except (Exception, SystemExit) as error:
        raise UsageError(f"The shim's hook {hook} failed: {type(error).__name__}: {error}.", "Correct it.") from None
    return Shim(code, str(value))


def answering(answers: Mapping[bytes, bytes]) -> bytes:
    """EVM code that returns the answer for each calldata, and reverts on any other."""
    from eth_hash.auto import keccak

    head = "36 6000 6000 37 36 6000 20"  # the hash of the calldata
    test = "80 7f{hash} 14 62{target:06x} 57"  # if it is this one, jump
    refuse = "6000 80 fd"
    reply = "5b 62{size:06x} 80 62{offset:06x} 6000 39 6000 f3"  # copy the answer from the code, return it

    def size(template: str) -> int:
        return len(bytes.fromhex(template.format(hash="00" * 32, target=0, size=0, offset=0)))

    target = size(head) + size(test) * len(answers) + size(refuse)
    offset = target + size(reply) * len(answers)
    tests, replies = [], []
    for data, answer in answers.items():
        tests.append(test.format(hash=keccak(data).hex(), target=target))
        replies.append(reply.format(size=len(answer), offset=offset))
        target, offset = target + size(reply), offset + len(answer)
    return bytes.fromhex(" ".join([head, *tests, refuse, *replies])) + b"".join(answers.values())
