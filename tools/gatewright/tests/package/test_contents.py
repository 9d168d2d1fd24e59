"""The judges that need no consumer."""

import random
import re
from pathlib import Path

import pytest
from gatewright.core import secrets
from gatewright.core.config.package import Shipping
from gatewright.core.errors import UsageError
from gatewright.gates.package import archive
from gatewright.gates.package.archive import Archive
from gatewright.gates.package.npm import contents
from gatewright.gates.package.npm.declarations import Declarations
from gatewright.gates.package.npm.tarball import Manifest, Tarball, leaves
from gatewright.gates.package.python import contents as python_contents
from gatewright.gates.package.python.distribution import Distribution
from hypothesis import given
from hypothesis import strategies as st

MADE_UP = "ab12" * 16
PEM = "-----BEGIN PRIVATE " + "KEY-----"


def in_memory(files, **manifest):
    packed = Archive(Path("kit.tgz"), "", {name: text.encode() for name, text in files.items()})
    return Tarball(packed, Manifest("kit", "1.0.0", **manifest))


def problems(files, shipping=None, **manifest):
    tarball = in_memory({"index.js": "", "index.d.ts": "", **files}, **manifest)
    found = contents.problems(tarball, Declarations(tarball), shipping or Shipping())
    return [*found, *contents.uninstallable(tarball, [], {"internal"})]


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("dist/.env.production", "", "secret"),
        ("Deploy.KEY", "", "secret"),
        ("dist/tls.js", f"key = '{PEM}\\n{MADE_UP}'", "secret"),
        ("wallet.json", f'{{"crypto": {{"ciphertext": "{MADE_UP}"}}}}', "secret"),
        ("config.json", f'{{"privateKey": "0x{MADE_UP}"}}', "secret"),
        ("dist/add.test.js", "", "tests"),
        ("src/Vault.t.sol", "", "tests"),
        ("dist/esm/test/add.js", "", "tests"),
        ("dist/math/__tests__/add.js", "", "tests"),
        ("kit/test_add.py", "def test_add(): ...", "tests"),
        ("dist/split.js", f"key = '{PEM}\\n' +\n  '{MADE_UP}'", "secret"),
        ("notes.xlsx", "", "not-allowed"),
        ("broadcast/Deploy.s.sol/1/run-latest.json", "{}", "not-allowed"),
        ("index.js", "export const f = () => import('./chunk.js');", "lazy-import"),
        ("index.js", "exports.f = function () { return require('left-pad'); };", "lazy-import"),
        ("index.d.ts", "export function f(a: import('./gone').A): void;", "types-import"),
    ],
)
def test_what_a_tarball_must_not_hold(name, text, code):
    first = problems({name: text})[0]
    assert first.code == code
    assert name in first.sentence
    assert MADE_UP not in first.sentence


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env.example", "RPC_URL="),
        ("_esm/actions/test/mine.js", ""),
        ("dist/pem.js", f"if (text.startsWith('{PEM}')) parse(text)"),
        ("index.js", "function f() { try { require('fast') } catch {} } // require('other')"),
        ("index.js", "const f = () => [import('fast').catch(() => {}), import('node:fs'), require('fs/promises')]"),
        ("index.d.ts", "/** import x from 'absent' */\nexport type A = 'from \"b\"' | 'from';"),
    ],
)
def test_what_only_looks_wrong(name, text):
    assert problems({name: text}) == []


def test_a_key_that_the_build_inlined():
    secrets.register(f"http://127.0.0.1:9/v2/{MADE_UP}")
    secrets.register("http://localhost:8545")
    assert [each.code for each in problems({"index.js": f"const key = '{MADE_UP}'"})] == ["secret"]
    assert problems({"README.md": "Connect to http://localhost:8545."}) == []


def test_the_allow_list_can_be_narrowed_and_never_lets_a_secret_through():
    narrow = Shipping(allow=("/index.*", ".env"))
    assert [each.code for each in problems({"extra.js": "", ".env": ""}, narrow)] == ["secret", "not-allowed"]
    assert problems({"dist/test/mine.js": ""}, Shipping(reviewed=("dist/test/",))) == []


@pytest.mark.parametrize("range", ["workspace:^", "catalog:", "link:../a", "file:../a", "../a"])
def test_ranges_that_only_a_workspace_understands(range):
    assert [each.code for each in problems({}, peer_dependencies={"a": range})] == ["local-range"]


def test_a_private_sibling_and_a_command_that_cannot_start():
    found = problems({"cli.js": "main()"}, bin="./cli.js", dependencies={"internal": "1.0.0"})
    assert [each.code for each in found] == ["bin", "private-dependency"]


def test_entry_points_follow_node_s_rules():
    exports = {"./*": "./lib/*.js", "./inner/*": None, "./abi/*": "./abi/*", "./types": {"types": "./t.d.ts"}}
    files = dict.fromkeys(("lib/a.js", "lib/a.d.ts", "lib/inner/b.js", "abi/Vault.json", "t.d.ts"), "")
    found = {entry.specifier: entry.kind for entry in in_memory(files, exports=exports).entries}
    assert found == {"kit/a": "code", "kit/abi/Vault.json": "asset", "kit/types": "types"}


PATHS = st.text("ab./*$(", max_size=6).map("./{}".format)
TARGETS = st.recursive(
    PATHS | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["types", "import"]), inner),
    max_leaves=4,
)


@given(TARGETS | st.dictionaries(PATHS, TARGETS, max_size=3), st.lists(st.text("ab./", min_size=1, max_size=5)))
def test_any_exports_map_gives_entries_with_targets(exports, names):
    tarball = in_memory(dict.fromkeys(names, ""), exports=exports)
    entries = tarball.entries
    assert len({entry.subpath for entry in entries}) == len(entries)
    assert exports is None or all(any(leaves(entry.target)) for entry in entries)
    assert all(each.sentence for each in contents.problems(tarball, Declarations(tarball), Shipping()))


@given(st.sets(st.from_regex(r"[A-Z][a-z]{0,5}", fullmatch=True), min_size=1), st.sampled_from(["\n", "\r\n"]))
def test_declared_names_are_found_through_stars_and_not_in_comments(names, end):
    inner = end.join(f"export type {name}<T> = T;" for name in names)
    files = {"index.d.ts": f'/*{end}export type no = 1;{end}*/{end}export * from "./a.js";', "a.d.ts": inner}
    tarball = in_memory({**files, "index.js": ""})
    assert Declarations(tarball).of(tarball.entries[0], ["import"]).names == names


def test_files_that_the_wheel_left_behind(make, repo):
    beside = ("__init__.py", "abi/Vault.json", "__pycache__/a.pyc", "tests/test_a.py", "NOTES.md")
    repo.write({f"src/kit/{name}": "" for name in beside})
    release = Distribution(archive.read(make.wheel({"kit/__init__.py": ""})))
    [problem] = python_contents.problems(release, repo.root, Shipping())
    assert "has `kit/abi/Vault.json`, and the wheel" in problem.sentence
    assert not list(python_contents.problems(release, repo.root, Shipping(omit=("abi/",))))


def test_a_module_is_no_test_by_its_name_alone(make):
    files = {"kit/test_utils.py": "def fund(): ...", "kit/test/client.py": ""}
    assert not list(python_contents.problems(Distribution(archive.read(make.wheel(files))), None, Shipping()))


def test_unreadable_and_oversized_artifacts_are_refused(make, monkeypatch):
    path = make.tarball()
    (cut := path.with_name("cut.tgz")).write_bytes(path.read_bytes()[:150])
    for bad in (cut, path.with_name("absent.whl"), path.parent):
        with pytest.raises(UsageError, match="cannot be read"):
            archive.read(bad)
    monkeypatch.setattr(archive, "MAX_BYTES", 100)
    with pytest.raises(UsageError, match="unpacks to over"):
        archive.read(path)


def test_a_star_stands_for_what_a_regular_expression_finds():
    draw = random.Random(1)

    def word(letters):
        return "".join(draw.choices(letters, k=draw.randint(1, 5)))

    names = {word("ab/") for _ in range(200)}
    tarball = in_memory(dict.fromkeys(names, ""))
    for pattern in (f"./{word('ab/**')}" for _ in range(300)):
        expression = re.escape(pattern).replace(r"\*", "(.+)", 1).replace(r"\*", r"\1")
        found = (re.fullmatch(expression, f"./{name}") for name in sorted(names) if "*" in pattern)
        assert tarball.matches(pattern) == [each[1] for each in found if each], pattern
