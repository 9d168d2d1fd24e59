"""Each rule on a planted defect, and on the innocent code that a plain pattern would take for one."""

import pytest
from gatewright.gates.audit import rules
from gatewright.gates.audit.findings import Survey
from gatewright.gates.audit.source import Source


def found(name, text, role="shipped"):
    survey = Survey.of(rules.RULES, [], [])
    rules.apply(survey, Source(name, text, role))
    return sorted({(each.rule, each.line, each.severity) for each in survey.findings})


def in_function(statements):
    return f"contract C {{ function f() external returns (bool) {{\n{statements}\n}} }}"


# The defect of each is on its second line.
DEFECTS = [
    ("unfinished", "a.sol", "contract C {\n/// TODO: check the cap\n}"),
    ("unfinished", "a.sol", "/** é\n * FIXME rounding\n */"),
    ("unfinished", "a.sol", in_function('revert("not implemented");')),
    ("unfinished", "a.ts", "f();\n//TODO(ana) retry"),
    ("unfinished", "a.ts", "f();\n// todo: retry"),
    ("unfinished", "a.ts", 'function f() {\nthrow new Error("Not implemented yet"); }'),
    ("unfinished", "a.py", "x = 1\ny = 2  # HACK until the feed works"),
    ("unfinished", "a.py", 'def f():\n    raise NotImplementedError("TODO")'),
    ("placeholder", "a.ts", 'f();\nconst key = "YOUR_API_KEY";'),
    ("placeholder", "a.py", 'f()\nurl = "https://node.io/v2/<your-api-key>"'),
    ("placeholder", "a.py", 'f()\npassword = "changeme"'),
    ("placeholder", "a.sol", f"contract C {{\naddress t = 0x{'1234567890' * 4}; }}"),
    ("mock-data", "a.ts", "f();\nexport const mockPrices: number[] = [1, 2];"),
    ("mock-data", "a.py", "f()\nFAKE_BALANCE = 100"),
    ("mock-data", "a.py", "f()\nfrom unittest import mock"),
    ("mock-data", "src/a.ts", 'f();\nimport { user } from "../test/users.js";'),
    ("mock-data", "src/a.ts", 'f();\nconst feed = require("./__mocks__/feed");'),
    ("mock-data", "src/a.sol", '// x\nimport {Feed} from "../test/mocks/Feed.sol";'),
    ("mock-data", "a.sol", "// x\ncontract MockOracle {}"),
    ("auth-bypass", "a.sol", in_function("require(tx.origin == owner);")),
    ("auth-bypass", "a.sol", in_function("if (owner() != tx.origin) revert();")),
    ("auth-bypass", "a.sol", in_function("require(admins[tx.origin]);")),
    ("auth-bypass", "a.sol", in_function("require(msg.sender == owner || true);")),
    ("auth-bypass", "a.sol", "contract C {\nmodifier onlyOwner() { /* require(ok); */ _; } }"),
    ("auth-bypass", "a.sol", "contract C {\nfunction _authorizeUpgrade(address) internal override {} }"),
    ("auth-bypass", "a.ts", "f();\nconst isAuthorized = (user) => true;"),
    ("auth-bypass", "a.ts", "class A {\nhasRole(role: string): boolean { return true; } }"),
    ("auth-bypass", "a.ts", "f();\nserve({ skipAuth: true });"),
    ("auth-bypass", "a.py", 'f()\ndef is_admin(user):\n    """Doc."""\n    return True'),
    ("auth-bypass", "a.py", 'f()\ndecode(token, options={"verify_signature": False})'),
    ("auth-bypass", "a.py", "f()\nBYPASS_AUTH = True"),
    ("empty-catch", "a.sol", in_function("try feed.read() {} catch {}")),
    ("empty-catch", "a.ts", "try { f(); }\ncatch (error) {}"),
    ("empty-catch", "a.jsx", "send(<a />)\n.catch(() => {});"),
    ("empty-catch", "a.py", "try: f()\nexcept Exception:\n    pass"),
    ("empty-catch", "a.py", "try: f()\nexcept: ..."),
    ("empty-catch", "a.py", "f()\nwith contextlib.suppress(Exception): f()"),
    ("fail-open", "a.sol", in_function("try list.has(a) returns (bool ok) { return ok; } catch { return true; }")),
    ("fail-open", "a.ts", "function canSend() { try { return ask(); }\ncatch (e) { warn(e); return true; } }"),
    ("fail-open", "a.ts", "try { f(); }\ncatch { return { reasons: [], viable: true }; }"),
    ("fail-open", "a.ts", "f();\nconst ok = await verify(a).catch(() => true);"),
    ("fail-open", "a.py", "try: f()\nexcept Exception:\n    allowed = True"),
    ("debug-log", "a.sol", in_function("console2.log(1);")),
    ("debug-log", "a.sol", '// x\nimport "forge-std/console.sol";'),
    ("debug-log", "a.ts", "f();\nconst s = `${console.log(1)}`;"),
    ("debug-log", "a.mjs", "f();\ndebugger;"),
    ("debug-log", "a.py", "f()\nbreakpoint()"),
    ("focused-test", "a.ts", 'f();\nit.only("a", () => {});'),
    ("focused-test", "a.ts", 'f();\ndescribe.concurrent.only.each([1])("a", () => {});'),
    ("focused-test", "a.js", 'f();\nfit("a", () => {});'),
    ("focused-test", "a.js", 'f();\ntest("a b", { only: true }, () => {});'),
    ("focused-test", "a.py", "f()\n@pytest.mark.only\ndef test_a(): ..."),
]

INNOCENT = [
    ("a.ts", 'const label = "TODO"; // see TODO.md, `TODO` and the todoList\nit.todo("a");'),
    ("a.py", "def f():\n    raise NotImplementedError('not implemented')\n# 0xXXX is an address"),
    ("a.ts", 'const help = "Pass your API key as the first argument."; const dummySignature = "0x00";'),
    ("a.ts", 'const mockingbird = 1; // import x from "./mocks/x"\nexport * from "./test/mine.js";'),
    ("a.py", "call(\n    mock_results=[1],\n)\nmock_pattern = compile('a')"),
    ("a.sol", in_function("require(tx.origin == msg.sender); emit Seen(tx.origin); // tx.origin == owner")),
    ("a.sol", "contract C { function _authorizeUpgrade(address) internal override onlyOwner {} }"),
    ("a.sol", "contract C { modifier onlyOwner() { _check(); _; } function isOwner() external returns (bool); }"),
    ("a.sol", in_function("try token.permit(a, b) {} catch {}")),
    ("a.ts", 'serve({ skipAuth: false }); const text = "skipAuth: true"; const isAdmin = () => role === 1;'),
    ("a.py", "try: f()\nexcept KeyError:\n    pass\nwith suppress(OSError): f()"),
    ("a.py", "def settled():\n    try: f()\n    except ProcessLookupError:\n        return True"),
    ("a.ts", "function isMissing() { try { stat(); return false; } catch { return true; } }"),
    ("a.ts", "try { f(); } catch { return false; }\nf().catch(report);"),
    ("a.ts", '// console.log(1)\nconst s = "console.log(1); debugger;"; console.error(s); const r = /it.only/;'),
    ("a.tsx", "const a = <p>console.log(1) and it.only</p>;"),
    ("cli.ts", "console.log(result);"),
    ("a.py", '"""print(1); breakpoint()"""\nconsole.print(1)\nprint(1, file=out)'),
    ("a.ts", "query.only(1); fit(points); const o = { only: true };"),
]


@pytest.mark.parametrize(("rule", "name", "text"), DEFECTS)
def test_a_planted_defect_is_an_error_at_its_line(rule, name, text):
    assert found(name, text) == [(rule, 2, "error")]


@pytest.mark.parametrize(("name", "text"), INNOCENT)
def test_innocent_code_has_no_finding(name, text):
    assert found(name, text) == []


@pytest.mark.parametrize(
    ("rule", "name", "text", "role"),
    [
        ("unfinished", "a.ts", "// TODO more cases", "test"),
        ("empty-catch", "a.ts", "try { f(); } catch {}", "tooling"),
        ("empty-catch", "a.ts", "try { f(); } catch { /* the cache is optional */ }", "shipped"),
        ("debug-log", "a.py", "print(1)", "shipped"),
        ("syntax", "a.sol", "contract C { function ) ( }", "shipped"),
    ],
)
def test_doubtful_code_is_a_warning(rule, name, text, role):
    assert found(name, text, role) == [(rule, 1, "warning")]


def test_a_comment_makes_suppress_a_warning_as_it_does_a_handler():
    text = "with suppress(Exception):  # it is tried again\n    f()\nwith suppress(Exception): f('#')"
    assert found("a.py", text) == [("empty-catch", 1, "warning"), ("empty-catch", 3, "error")]


def test_a_narrow_handler_fails_open_only_in_a_guard():
    text = "def check_permission():\n    try: ask()\n    except TimeoutError:\n        return True"
    assert found("a.py", text) == [("fail-open", 3, "error")]


def test_tests_may_mock_and_log_but_not_focus():
    text = 'const mockFeed = { skipAuth: true };\nconsole.log(1);\nit.only("a", f);'
    assert found("a.test.ts", text, "test") == [("focused-test", 3, "error")]


def test_a_merge_conflict_is_unfinished():
    assert ("unfinished", 2, "error") in found("a.ts", f"f();\n{'<' * 7} HEAD\na();\n=======\nb();\n{'>' * 7} x\n")
