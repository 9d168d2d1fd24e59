"""Which code gets a mutant, what the mutant is, and what its identity survives."""

import ast
import re

import pytest
from gatewright.core.errors import UsageError
from gatewright.engines.mutation import sources
from gatewright.gates.mutation import inventory
from hypothesis import given
from hypothesis import strategies as st
from mutation.helpers import mutants


def changes(suffix, code):
    wrapped = f"contract C {{ function f() public {{ {code} }} }}" if suffix == "sol" else code
    return [f"{each.kind}: {each.change}" for each in mutants(suffix, wrapped)]


@pytest.mark.parametrize(
    ("suffix", "code", "expected"),
    [
        ("sol", "x = a >= b;", ["comparison: a >= b -> a > b"]),
        ("sol", "if (a) revert E(b + 2);", ["guard: a -> false", "error: revert E(b + 2); -> revert();"]),
        ("sol", 'require(a, "NO");', ["guard: a -> true", 'error: require(a, "NO") -> require(a)']),
        ("sol", "x = a ? b : c.d(e);", ["condition: a -> false"]),
        ("sol", "x = !a[b] && c;", ["logic: !a[b] -> a[b]", "logic: !a[b] && c -> !a[b] || c"]),
        ("sol", "x = a.b(c) / d[e];", ["rounding: a.b(c) / d[e] -> ((a.b(c)) + d[e] - 1) / d[e]"]),
        ("sol", "x = a.mulDivUp(b, c);", ["rounding: mulDivUp(b, c) -> mulDivDown(b, c)"]),
        ("sol", "x = Math.mulDiv(a, b, c);", ["rounding: mulDiv(a, b, c) -> mulDiv(a, b, c, Math.Rounding(1))"]),
        ("sol", "g(Math.Rounding.Ceil);", ["rounding: Math.Rounding.Ceil -> Math.Rounding.Floor"]),
        ("sol", "if (a) {} _checkOwner();", ["condition: a -> false", "guard: _checkOwner(); -> {}"]),
        ("sol", "x = 2 days; y = 0x00ff;", ["constant: 2 days -> (2 days + 1)", "constant: 0x00ff -> 0x00fe"]),
        ("sol", "assembly { x := lt(a, 64) }", ["comparison: lt(a, 64) -> iszero(gt(a, 64))"]),
        ("sol", "x = a[2]; y = 0; uint[3] memory z; emit E(a); setUp(); checkpoint();", []),
        ("ts", "x = a < b;", ["comparison: a < b -> a <= b"]),
        ("ts", "x = a ?? b;", ["logic: a ?? b -> a"]),
        ("ts", "x = a / 2n;", ["rounding: a / 2n -> ((a) + 2n - 1n) / 2n", "constant: a / 2n -> a / 3n"]),
        ("ts", "x = a / b;", ["arithmetic: a / b -> a * b"]),
        ("ts", "x = Math.ceil(a);", ["rounding: Math.ceil(a) -> Math.floor(a)"]),
        ("ts", "if (a) throw new E(b + 2);", ["guard: a -> false", 'error: new E(b + 2) -> new Error("mutant")']),
        ("ts", "const FEE = 1;", ["constant: FEE = 1 -> FEE = 2"]),
        ("ts", 'x = "a" + b + `${c + 2}`; console.log(a + 2); type T = 2; y = a[2]; roundUp(a);', []),
        ("py", "x = a is not b", ["comparison: a is not b -> a is b"]),
        ("py", "x = a // b", ["rounding: a // b -> (-(-(a) // (b)))"]),
        ("py", "x = a * b", ["arithmetic: a * b -> a // b"]),
        ("py", "if a:\n  raise E(b + 2)", ["guard: a -> False", 'error: E(b + 2) -> Exception("mutant")']),
        ("py", "x = [a for a in b if a]", ["condition: a -> False"]),
        ("py", "@only_owner\ndef f(): pass", ["modifier: only_owner -> (lambda function: function)"]),
        ("py", "assert a, 'why'", ["guard: a -> True"]),
        (
            "ts",
            "type A<in out type> = (type extends B ? 2 : 3) | (type extends C ? 4 : 5); x = !a;",
            ["logic: !a -> !!a"],
        ),
        ("py", "def f(): return True", ["constant: return True -> return False"]),
        ("py", 'if TYPE_CHECKING:\n  A = 2\nx: L[2] = f"{a + 2}" + b\nlog.info(a + 2)\nT = int | None', []),
    ],
)
def test_a_decision_gets_one_mutant_and_other_code_none(suffix, code, expected):
    assert changes(suffix, code) == expected


def test_a_modifier_is_removed_but_a_base_constructor_is_not():
    code = "contract C is B { constructor() B(x) {} function f() public onlyOwner {} }"
    assert [(each.scope, each.change) for each in mutants("sol", code)] == [("C.f", "onlyOwner -> (removed)")]


def test_solidity_operands_follow_the_languages_precedence():
    assert changes("sol", "x = a + b[i] * c / -d ** e;")[:3] == [
        "arithmetic: a + b[i] * c / -d ** e -> a - b[i] * c / -d ** e",
        "rounding: b[i] * c / -d ** e -> ((b[i] * c) + -d ** e - 1) / -d ** e",
        "arithmetic: b[i] * c -> b[i] / c",
    ]


REFORMATTED = {
    "sol": (
        "contract C { function f(uint a) public { if (uint(a) > 1000 && b) revert E('x'); } }",
        """// é
        contract C {
            function added() public {}
            function f(uint256 a) public {
                x = y;
                if (
                    (uint256(a) > 1_000) /* why */ && b
                ) {
                    revert E("x");
                }
            }
        }""",
    ),
    "ts": (
        "function f(a) { if (g(a, 'x') > 1000 && b) throw new E(a) }",
        """// 😀
        function f(a) {
          if ((g(
            a, // why
            "x",
          ) > 1_000) && b) {
            throw new E(a);
          }
        }""",
    ),
    "py": (
        "def f(a):\n  if g(a, 'x') > 1000 and b: raise E(a)",
        """\
        import os

        def f(a):
            if (
                g(a, "x",) > 1_000  # why
                and b
            ):
                raise E(a)
        """,
    ),
}


@pytest.mark.parametrize("suffix", REFORMATTED)
def test_identity_survives_formatting_comments_and_other_edits(suffix):
    before, after = ({each.id for each in mutants(suffix, text)} for text in REFORMATTED[suffix])
    assert before == after
    assert len(before) == 5
    edited = {each.id for each in mutants(suffix, REFORMATTED[suffix][0].replace(">", ">="))}
    assert len(edited & before) == 1  # the error, which is no part of the condition


EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b[i]", "g(a, 7)", "c.d", "10", "-a"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["{} {} {}", "({} {} {})"]),
        inner,
        st.sampled_from(["+", "-", "*", "/", "%", "<<", "&"]),
        inner,
    ),
    max_leaves=8,
)


@given(EXPRESSIONS, st.sampled_from([" ", "\n\t", " /* a < b */ "]))
def test_solidity_operations_are_those_of_a_real_parser(expression, gap):
    """These operators rank in Python as they do in Solidity."""
    operations = [node for node in ast.walk(ast.parse(expression)) if isinstance(node, ast.BinOp)]
    expected = sorted(ast.get_source_segment(expression, node) for node in operations)
    found, spaced = (mutants("sol", f"function f() {{ x = {e}; }}") for e in (expression, expression.replace(" ", gap)))
    operators = [each for each in found if each.kind != "constant"]
    assert len(operators) == len(expected)
    assert len(expression) > 50 or sorted(each.change.partition(" -> ")[0] for each in operators) == expected
    assert [each.id for each in found] == [each.id for each in spaced]
    assert len({each.id for each in found}) == len(found)


@given(EXPRESSIONS)
def test_every_python_mutant_compiles_and_differs(expression):
    text = f"def f():\n    return {expression.replace('/', '//')}\n"
    for mutant in mutants("py", text):
        assert ast.dump(ast.parse(mutant.text)) != ast.dump(ast.parse(text))


def test_a_file_that_does_not_parse_is_refused(repo):
    repo.write({"src/a.py": "x = 1\ndef f():\n    return a > ) b\n"})
    with repo.run() as run, pytest.raises(UsageError, match=re.escape("src/a.py:3 cannot be parsed")):
        inventory.of(run, run.workspace.packages[0])


def test_only_shipped_code_is_mutated_unless_configured(repo):
    names = ["c/foundry.toml", "c/src/A.sol", "c/src/test/A.t.sol", "c/script/D.s.sol", "c/lib/x/src/X.sol"]
    names += ["t/src/a.ts", "t/src/a.test.ts", "t/src/a.d.ts", "t/src/gen/b.ts", "t/lib/c.js", "t/scripts/b.mjs"]
    names += ["p/pyproject.toml", "p/sdk/__init__.py", "p/sdk/a.py", "p/tests/__init__.py", "p/setup.py"]
    repo.write({**dict.fromkeys(names, ""), "t/package.json": {}})
    repo.configure('[tool.gatewright.mutation]\ninclude = ["t/lib/"]\nexclude = ["gen/"]')
    with repo.run() as run:
        found = {each.from_root(file) for each in run.workspace.packages for file in sources.of(run, each)}
    assert found == {"c/src/A.sol", "t/src/a.ts", "t/lib/c.js", "p/sdk/__init__.py", "p/sdk/a.py"}
