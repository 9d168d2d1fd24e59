"""Pairs of contracts, compiled once by the real solc, and what an upgrade from one to the other would break."""

import msgspec
import pytest
from gatewright.core.errors import GateFailed
from gatewright.gates.contracts.artifacts import Build
from gatewright.gates.contracts.storage import analysis, compatible, slots
from gatewright.gates.contracts.storage.layout import Layout
from support import FOUNDRY_TOML, PRAGMA, Repo

SLOT = "0x183a6125c38840424c4a85fa12bab2ab606c4b6d0e7cc73c0c06ba5300eab500"  # the example in ERC-7201
FORMULA = 'keccak256(abi.encode(uint256(keccak256("example.main")) - 1)) & ~bytes32(uint256(0xff))'
NOTE = "/// @custom:storage-location erc7201:example.main\n"


def contract(body, before=""):
    return f"{before} contract C {'is B ' if 'contract B' in before else ''}{{ {body} }}"


def space(members, slot=SLOT, note=NOTE):
    getter = "function s() internal pure returns (S storage $) { bytes32 at = L; assembly { $.slot := at } }"
    return f"\n{note}struct S {{ {members} }} bytes32 constant L = {slot}; {getter}"


def with_struct(members, use):
    return contract(f"struct S {{ {members} }} {use}")


def in_library(members):
    return contract("function f() external { Lib.s().a = 1; }", f"library Lib {{ {space(members)} }}")


def overridden(slot):
    getter = "function s() internal pure returns (S storage $) { bytes32 at = l(); assembly { $.slot := at } }"
    place = "function l() internal pure {} returns (bytes32) {{ return {}; }}".format
    base = f"contract B {{\n{NOTE} struct S {{ uint a; }} {place('virtual', SLOT)} {getter} }}"
    return contract(place("override", slot), base)


def private_pair(order):
    return f"contract X {{ uint private v; }} contract Y {{ uint private v; }} contract C is {order} {{}}"


ELSEWHERE = "bytes32(uint256(7))"
SAFE = {
    "appended": ("uint a;", "uint a; uint b;"),
    "packed into spare bytes": ("uint128 a; uint b;", "uint128 a; uint128 c; uint b;"),
    "gap used": ("uint a; uint[3] __gap; uint z;", "uint a; uint b; uint[2] __gap; uint z;"),
    "gap used up": ("uint a; uint[1] __gap; uint z;", "uint a; uint b; uint z;"),
    "gap of a base used": (
        contract("uint z;", "contract B { uint[9] private __gap; }"),
        contract("uint z;", "contract B { uint a; uint[8] private __gap; }"),
    ),
    "constants": ("uint a;", "uint constant K = 1; uint immutable i = 2; uint transient t; uint a;"),
    "address to contract": ("address payable a;", "C a;"),
    "wrapped value": ("uint96 a;", "type P is uint96; P a;"),
    "enum extended": ("enum E { A, B } E e;", "enum E { A, B, D } E e;"),
    "mapped struct grown": tuple(with_struct(m, "mapping(uint => S) m;") for m in ("uint a;", "uint a; uint b;")),
    "element padding used": tuple(with_struct(m, "S[] l;") for m in ("uint8 a;", "uint8 a; uint8 b;")),
    "struct renamed": ("struct S { uint a; } S s;", "struct T { uint a; } T s;"),
    "recursive struct": tuple(with_struct(f"mapping(uint => S) kids; {m}", "S s;") for m in ("", "uint b;")),
    "namespace grown": (space("uint a;"), space("uint a; uint b;")),
    "namespace added": ("uint a;", "uint a;" + space("uint a;")),
    "slot spelled out": (space("uint a;"), space("uint a;", FORMULA)),
    "namespace annotated": (space("uint a;", note=""), space("uint a;")),
    "another contract's namespace": tuple(
        contract("function f(D d) external { d.g(); }", f"contract D {{ {space(m)} function g() public {{ s(); }} }}")
        for m in ("uint a;", "bool b;")
    ),
}
BROKEN = {
    "inserted": ("uint a;", "uint b; uint a;", "`a` moved from slot 0 to slot 1"),
    "swapped": ("uint a; uint b;", "uint b; uint a;", "`b` moved from slot 1 to slot 0"),
    "offset": ("uint8 a;", "uint8 b; uint8 a;", "to slot 0, offset 1"),
    "removed": ("uint a; uint b;", "uint a;", "`b` was removed."),
    "renamed": ("uint a;", "uint b;", "`b` has its place"),
    "retyped": ("uint a;", "int a;", "from uint256 to int256"),
    "widened": ("uint64 a;", "uint128 a;", "from uint64 to uint128"),
    "turned into a gap": ("uint a;", "uint[1] __gap;", "`a` was removed"),
    "not a gap": ("uint[2] _gaps;", "uint a;", "`_gaps` was removed"),
    "gap not shrunk": ("uint[3] __gap; uint z;", "uint b; uint[3] __gap; uint z;", "`z` moved"),
    "gap shrunk too far": ("uint[3] __gap; uint z;", "uint b; uint[1] __gap; uint z;", "`z` moved"),
    "bases swapped": (private_pair("X, Y"), private_pair("Y, X"), "`v` moved"),
    "layout moved": ("uint a;", "contract C layout at 2**200 { uint a; }", "`a` moved"),
    "key retyped": ("mapping(uint => uint) m;", "mapping(address => uint) m;", "`m[key]` changed"),
    "array shortened": ("uint[3] a;", "uint[2] a;", "from uint256[3] to uint256[2]"),
    "array made dynamic": ("uint[1] a;", "uint[] a;", "changed its type"),
    "enum reordered": ("enum E { A, B } E e;", "enum E { B, A } E e;", "(A, B) to enum C.E (B, A)"),
    "wrapped type changed": ("type P is uint96; P a;", "type P is int96; P a;", "(uint96) to C.P (int96)"),
    "inline struct grown": (*(with_struct(m, "S s; uint z;") for m in ("uint a;", "uint a; uint b;")), "`z` moved"),
    "element grown": (*(with_struct(m, "S[] l;") for m in ("uint a;", "uint a; uint b;")), "from 32 to 64 bytes"),
    "nested member": (
        *(f"struct I {{ {m} }} struct S {{ I[] i; }} mapping(uint => S) m;" for m in ("uint a;", "bool a;")),
        "`m[].i[].a` changed its type",
    ),
    "namespace reordered": (space("uint a; uint b;"), space("uint b; uint a;"), "erc7201:example.main: a` moved"),
    "namespace removed": (space("uint a;"), "uint a;", "erc7201:example.main was removed"),
    "constant changed": (space("uint a;"), space("uint a;", ELSEWHERE), f"moved from slot {SLOT}"),
    "slot overridden": (overridden(SLOT), overridden(ELSEWHERE), f"moved from slot {SLOT}"),
    "slot hidden": (space("uint a;"), space("uint a;", 'sha256("x")'), "cannot be worked out"),
    "inherited namespace": (
        *(contract("", f"contract B {{ {space(m)} }}") for m in ("uint a;", "int a;")),
        "to int256",
    ),
    "library's namespace": (in_library("uint a;"), in_library("uint z; uint a;"), "a` moved"),
    "diamond storage": (*(space(m, 'keccak256("d")', "") for m in ("uint a;", "uint z; uint a;")), "a` moved"),
}
CASES = {**SAFE, **BROKEN}
SHARED = contract(space("uint a;") + f"\n{NOTE}struct T {{ bool b; }}")


def path(case, side):
    return f"src/{[*CASES].index(case)}/{side}.sol"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("layouts") / "my répo")
    for case, sources in CASES.items():
        for side, text in zip(("Old", "New"), sources, strict=False):
            repo.write({path(case, side): PRAGMA + (text if "contract C" in text else contract(text))})
    with repo.write({"foundry.toml": FOUNDRY_TOML, "src/Shared.sol": PRAGMA + SHARED}).run() as run:
        yield Build(run, run.workspace.packages[0])


@pytest.fixture(scope="module")
def layouts(build):
    found = analysis.layouts(build, [f"{path(case, side)}:C" for case in CASES for side in ("Old", "New")])
    return {case: [found[f"{path(case, side)}:C"] for side in ("Old", "New")] for case in CASES}


@pytest.mark.parametrize("case", SAFE)
def test_a_safe_upgrade_breaks_nothing(layouts, case):
    assert compatible.breaks(*layouts[case]) == []


@pytest.mark.parametrize("case", BROKEN)
def test_a_break_is_named(layouts, case):
    assert BROKEN[case][2] in " ".join(compatible.breaks(*layouts[case]))


def test_every_layout_fits_itself_after_being_stored(layouts):
    for layout in (layout for pair in layouts.values() for layout in pair):
        stored = msgspec.json.decode(msgspec.json.encode(layout), type=Layout)
        assert (compatible.breaks(stored, layout), stored.digest) == ([], layout.digest)


def test_a_layout_does_not_depend_on_what_else_is_analysed(build, layouts):
    id = f"{path('nested member', 'New')}:C"
    assert analysis.layouts(build, [id])[id] == layouts["nested member"][1]


def test_the_slot_is_that_of_the_standard(layouts):
    assert slots.erc7201(b"example.main") == int(SLOT, 16)
    assert layouts["slot spelled out"][1].namespaces["erc7201:example.main"].slot == SLOT


def test_two_structs_in_one_namespace_are_refused(build):
    with pytest.raises(GateFailed, match=r"share the storage of erc7201:example\.main"):
        analysis.layouts(build, ["src/Shared.sol:C"])
