"""Facts about state: what a call returns, what a slot holds, and where a proxy leads."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from eth_abi.abi import encode
from eth_hash.auto import keccak

from gatewright.core.config.section import Section
from gatewright.engines import abi
from gatewright.gates.facts import values
from gatewright.gates.facts.access import Access
from gatewright.gates.facts.reading import Decimals, Read, Reading, cell, require_code


def _slot(name: str, less: int = 0) -> int:
    return int.from_bytes(keccak(name.encode())) - less


_PROXY_SLOTS = {
    "implementation": {
        "EIP-1967": _slot("eip1967.proxy.implementation", 1),
        "ZeppelinOS": _slot("org.zeppelinos.proxy.implementation"),
        "EIP-1822": _slot("PROXIABLE"),
    },
    "admin": {"EIP-1967": _slot("eip1967.proxy.admin", 1), "ZeppelinOS": _slot("org.zeppelinos.proxy.admin")},
    "beacon": {"EIP-1967": _slot("eip1967.proxy.beacon", 1)},
}
_CLONE = re.compile(r"363d3d373d3d3d363d73([0-9a-f]{40})5af43d82803e903d91602b57fd5bf3")
_VALUE_TYPE = re.compile(r"(u?int|bytes)([0-9]+)|address|bool")


class Call(Section):
    at: str
    call: str
    args: list[Any] = []
    item: Annotated[int, msgspec.Meta(ge=0)] | None = None
    decimals: Decimals | None = None

    def prepare(self, names: Mapping[str, str]) -> Read:
        address, function = values.address(self.at, names), abi.signature(self.call)
        kinds = [each.type for each in function.outputs]
        if not kinds:
            raise ValueError(f"the call lacks what it returns, as in `{function}(uint256)`")
        if (self.item or 0) >= len(kinds):
            raise ValueError(f"`item` counts from 0, and the call returns {len(kinds)}")
        typed = [(kind, values.argument(kind, arg, names)) for kind, arg in function.paired(self.args)]
        source = f"`{function.name}({', '.join(values.shown(*each) for each in typed)})`"

        def read(chain: Access) -> Reading:
            found = values.decoded(kinds, chain.reader(address).call(self.call, *(value for _, value in typed)))
            cells = [cell(*pair, self.decimals) for pair in zip(kinds, found, strict=True)]
            if self.item is None:
                return Reading(", ".join(cells), source)
            return Reading(cells[self.item], f"{source}, item {self.item}")

        return read


class Slot(Section):
    """`keys` lead through mappings from `slot`. `offset` is in bytes from the right, as solc's layout gives it."""

    at: str
    slot: int | str
    keys: list[int | str] = []
    type: str = "bytes32"
    offset: Annotated[int, msgspec.Meta(ge=0, le=31)] = 0
    decimals: Decimals | None = None

    def prepare(self, names: Mapping[str, str]) -> Read:
        address, kind = values.address(self.at, names), abi.canonical(self.type)
        slot, end = values.argument("uint256", self.slot, names), 32 - self.offset
        for key in self.keys:
            slot = int.from_bytes(keccak(_key(key, names) + slot.to_bytes(32)))
        if (start := end - _width(kind)) < 0:
            raise ValueError(f"a {kind} does not fit at offset {self.offset}")
        source = f"slot `{slot if slot < 2**32 else hex(slot)}`" + (f", offset {self.offset}" if self.offset else "")

        def read(chain: Access) -> Reading:
            if not (word := chain.reader(address).storage(slot)):
                require_code(chain, address)
            return Reading(cell(kind, _unpacked(kind, word.to_bytes(32)[start:end]), self.decimals), source)

        return read


class Proxy(Section):
    at: str
    proxy: Literal["implementation", "admin", "beacon"]

    def prepare(self, names: Mapping[str, str]) -> Read:
        address = values.address(self.at, names)

        def read(chain: Access) -> Reading:
            found = _in_slots(chain, address, self.proxy)
            if not found and self.proxy == "implementation":
                found = _through_beacon(chain, address) or _cloned(chain, address)
            if not found:
                raise ValueError(f"no proxy {self.proxy} is in any of the standard places")
            return Reading(cell("address", found[1]), f"{self.proxy} ({found[0]})")

        return read


def _in_slots(chain: Access, address: str, role: str) -> tuple[str, str] | None:
    for standard, slot in _PROXY_SLOTS[role].items():
        if word := chain.reader(address).storage(slot):
            return standard, values.decoded(["address"], word.to_bytes(32))[0]
    return None


def _through_beacon(chain: Access, address: str) -> tuple[str, str] | None:
    if beacon := _in_slots(chain, address, "beacon"):
        return "EIP-1967 beacon", values.decoded(["address"], chain.reader(beacon[1]).call("implementation()"))[0]
    return None


def _cloned(chain: Access, address: str) -> tuple[str, str] | None:
    clone = _CLONE.match(chain.code(address).hex())
    return ("EIP-1167", f"0x{clone[1]}") if clone else None


def _key(written: int | str, names: Mapping[str, str]) -> bytes:
    is_number = isinstance(written, int) or re.fullmatch(r"0x[0-9a-fA-F]{64}", written)
    kind = "uint256" if is_number else "address"
    return bytes(encode([kind], [values.argument(kind, written, names)]))


def _width(kind: str) -> int:
    if not (found := _VALUE_TYPE.fullmatch(kind)):
        raise ValueError(f"a slot holds a number, an address, a bool or fixed bytes, not a {kind}")
    return {"address": 20, "bool": 1}.get(kind) or int(found[2]) // (1 if found[1] == "bytes" else 8)


def _unpacked(kind: str, packed: bytes) -> Any:
    if kind.startswith("bytes"):
        return packed
    if kind.startswith("int"):
        return int.from_bytes(packed, signed=True)
    return values.decoded([kind], packed.rjust(32, b"\0"))[0]
