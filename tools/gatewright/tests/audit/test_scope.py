"""`audit.scope`."""

import pytest
from gatewright.core.errors import UsageError
from gatewright.gates.audit import scope

RULE = '[tool.gatewright.audit.scope.ours]\nreason = "Not in the core."\npaths = ["src/"]\n'


def errors(repo, **options):
    with repo.run(**options) as run:
        return [check.id for check in scope.check(run).checks if check.bad]


def solidity(statement):
    return f"contract C {{ function f() public {{\n{statement}\n}} }}"


@pytest.mark.parametrize(
    ("setting", "name", "text"),
    [
        ('names = ["sweep*"]', "a.sol", "contract C { // sweep\nfunction sweepAll() public {} }"),
        ('names = ["sweep"]', "a.ts", 'say("do not sweep this"); sweeper();\nvault["sweep"]();'),
        ('names = ["sweep"]', "a.py", '"""No sweep here."""\nx = f"{sweep}"'),
        ('names = ["delegatecall"]', "a.sol", solidity("assembly { pop(delegatecall(0, 0, 0, 0, 0, 0)) }")),
        ('imports = ["viem"]', "a.ts", 'import "viem-extra"; // import "viem"\nimport { base } from "viem/chains";'),
        ('imports = ["viem"]', "a.ts", 'say(\'import "viem"\'); Buffer.from("viem");\nexport * from "viem";'),
        ('imports = ["viem"]', "a.cjs", "f();\nawait import(`viem`);"),
        ('imports = ["node:*"]', "a.js", 'f();\nrequire("node:fs");'),
        ('imports = ["fs"]', "a.js", 'f();\nrequire("node:fs/promises");'),
        ('imports = ["src/client.ts"]', "deep/a.ts", 'import "./client.js";\nimport "../client.js";'),
        ('imports = ["web3"]', "a.py", "import web3x  # import web3\nfrom web3.types import Wei"),
        ('imports = ["web3"]', "a.py", "f()\nimport os, web3 as w"),
        ('imports = ["web3"]', "a.py", 'f()\nimportlib.import_module("web3")'),
        ('imports = ["sdk.client"]', "sdk/a.py", "from . import errors\nfrom . import client"),
        ('imports = ["src/sdk/client.py"]', "sdk/a.py", "f()\nfrom .client import send"),
        ('imports = ["forge-std"]', "a.sol", '// import "forge-std/A.sol";\nimport {A} from "forge-std/A.sol";'),
        ('imports = ["legacy/"]', "a.sol", '// x\nimport * as A from "../legacy/A.sol";'),
        ('shapes.solidity = ["tx.origin"]', "a.sol", solidity("require(a + b[i] == tx . origin);\n// tx.origin")),
        (
            'shapes.solidity = ["$T.approve($A, type(uint256).max)"]',
            "a.sol",
            solidity("t.approve(f(a, b), type(uint256).max);\nt.approve(a, 1);"),
        ),
        ('shapes.solidity = ["unchecked { $$$ }"]', "a.sol", solidity("unchecked { if (a) { i++; } }")),
        ('shapes.typescript = ["Number($A)"]', "a.js", '"Number(a)";\nx = 1 + Number(a.b);'),
        ('shapes.python = ["float($$$)"]', "a.py", "# float(a)\nx = float(a)"),
    ],
)
def test_a_use_is_found_and_a_mention_is_not(repo, setting, name, text):
    repo.write({f"src/{name}": text, f"other/{name}": text, "src/sdk/__init__.py": "", "src/README.md": text})
    assert errors(repo.configure(RULE + setting)) == [f"ours src/{name}:2"]


def test_the_command_says_what_ran_and_gives_the_reason(repo):
    repo.write({"src/a.ts": "f();"}).configure(RULE + 'names = ["sweep"]')
    assert "Read 1 file with 1 rule (ours)" in repo.invoke("audit.scope").stdout
    result = repo.write({"src/a.ts": "sweep();"}).invoke("audit.scope")
    assert result.returncode == 1
    assert "The name `sweep` is forbidden here. Not in the core." in result.stdout


def test_without_rules_there_is_nothing_to_prove(repo):
    with repo.run() as run:
        assert scope.foresee(run).absent


def test_a_rule_that_covers_no_code_fails_unless_it_is_optional(repo):
    rule = RULE + 'shapes.solidity = ["tx.origin"]\n'
    assert errors(repo.write({"src/a.ts": "f();"}).configure(rule)) == ["ours pyproject.toml:2"]
    with repo.configure(rule + "required = false").run() as run:
        assert scope.foresee(run).absent


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("", "forbids nothing"),
        ('shapes.python = ["f(a"]', "not (valid|one piece of) python"),
        ('shapes.typescript = ["a(); b()"]', "not one piece of typescript"),
        ('shapes.solidity = ["f(a"]', "unbalanced"),
        ('shapes.solidity = ["$A"]', "would match everything"),
        ('shapes.solidity = ["$A == $A"]', "twice"),
        ('names = ["tx.origin"]', "names"),
    ],
)
def test_a_rule_that_could_not_work_is_refused(repo, setting, message):
    with pytest.raises(UsageError, match=message):
        errors(repo.configure(RULE + setting))


def test_exemptions_apply_and_go_stale(repo):
    allowed = "sweep()  # gatewright-allow ours: the one caller\n"
    repo.write({"src/a.py": allowed, "src/b.py": "sweep()", "elsewhere.py": allowed})
    exemption = '[[tool.gatewright.audit.exemptions]]\nrule = "ours"\npath = "b.py"\nreason = "Old."'
    repo.configure(f'{RULE}names = ["sweep"]\n{exemption}')
    assert errors(repo) == ["exemption elsewhere.py:1"]
    assert errors(repo.write({"src/b.py": ""}), path=("src",)) == ["exemption pyproject.toml:9"]
    assert errors(repo, path=("src/a.py",)) == []


def test_changed_skips_when_no_covered_file_changed(repo):
    repo.write({"src/a.py": "sweep()"}).configure(RULE + 'names = ["sweep"]').commit()
    with repo.write({"other.py": "sweep()"}).run(changed=True) as run:
        assert not scope.foresee(run).absent
    assert errors(repo.write({"src/b.py": "sweep()"}), changed=True) == ["ours src/b.py:1"]
