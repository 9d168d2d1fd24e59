"""Tarballs with one planted defect each, in real pnpm, Node and tsc consumers."""

import hashlib

import pytest
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.toolchain import cache
from gatewright.gates.package.npm import consumer

TYPES = ("cjs-node16", "cjs-bundler", "esm-node16", "esm-bundler")
SEE_ESM_TYPES = TYPES[1:]
ESM = {"type": "module", "exports": {".": "./index.js"}, "base": {}}
ESM_FILES = {"index.js": "export const one = 1;", "index.d.ts": "export declare const one: 1;"}
PLAIN = {"exports": None, "main": "index.js", "base": {}}
ADD = "export declare function add(a: number, b: number): number;\n"


def test_a_sound_package_passes_and_the_verdict_says_what_ran(gate, make):
    path = make.tarball()
    rows = gate(path)
    assert list(rows) == [*TYPES, "require", "import", "contents", "peer-floors"]
    assert (rows.verdict.outcome, rows.skipped) == ("passed", {"peer-floors": "declares no peers"})
    assert "resolution bundler, strict, skipLibCheck" in rows["cjs-bundler"].data["configuration"]
    assert rows.verdict.details["artifacts"][0]["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert not rows.verdict.complete


DEFECTS = {
    "a build left out": ({"index.cjs": None}, {}, {"require": "MODULE_NOT_FOUND", "contents": "missing-file"}),
    "types left out": ({"index.d.cts": None}, {}, {"cjs-node16": "TS7016", "contents": "missing-file"}),
    "formats that differ": (
        {"index.mjs": "export const add = () => 0, extra = 1;", "index.d.mts": f"{ADD}export const extra: 1;"},
        {},
        {"require": "names-differ"},
    ),
    "an export without a type": ({"index.d.cts": "export {};"}, {}, {"cjs-node16": "TS2339"}),
    "a type without an export": (
        {"index.d.cts": f"{ADD}export declare function gone(): void;"},
        {},
        {"cjs-node16": "not at run time"},
    ),
    "a value that becomes any": (
        {"index.d.mts": 'export { add } from "./math";', "math.d.ts": ADD},
        {},
        {"esm-node16": "resolves to any"},
    ),
    "a type that becomes any": (
        {"index.d.mts": f'{ADD}export type {{ Sum }} from "./sum";', "sum.d.ts": "export type Sum = 1;"},
        {},
        {"esm-node16": "resolves to any"},
    ),
    "types that vanish": (
        {"index.d.mts": f'{ADD}export * from "./sum";', "sum.d.ts": "export interface Sum<T> { a: T }"},
        {},
        {"esm-node16": "TS2305"},
    ),
    "types from a development dependency": (
        {"index.d.mts": 'import type { Add } from "absent";\nexport declare const add: Add;'},
        {},
        {**dict.fromkeys(SEE_ESM_TYPES, "resolves to any"), "contents": "types-import"},
    ),
    "a false default export": (
        {"index.js": "module.exports = () => 1;", "index.d.ts": "export default function one(): number;"},
        PLAIN,
        {"esm-node16": "TS2349"},
    ),
    "a default that only the types can call": (
        {"index.js": "exports.default = () => 1;", "index.d.ts": "declare function f(): 1;\nexport = f;"},
        PLAIN,
        dict.fromkeys(("cjs-node16", "esm-node16"), "not at run time"),
    ),
    "ESM alone": (ESM_FILES, ESM, {"cjs-node16": "TS1479", "require": "ERR_REQUIRE_ESM"}),
    "a command that crashes": (
        {"cli.cjs": '#!/usr/bin/env node\nrequire("./gone");'},
        {"bin": {"kit": "cli.cjs"}},
        {"commands": "command"},
    ),
    "nothing to import": ({}, {"exports": {}}, {"contents": "empty"}),
    "broken data": (
        {"Vault.json": "["},
        {"base": {}, "exports": None},
        {"require": "SyntaxError", "import": "SyntaxError"},
    ),
    "an exit while loading": ({"index.cjs": "process.exit(0);"}, {}, {"require": "exit"}),
    "a late rejection": ({"index.cjs": "exports.add = () => 0; Promise.reject(1);"}, {}, {"require": "exit"}),
    "a syntax error in one format's types": (
        {"index.d.cts": "export declare function add(: number;"},
        {},
        {"cjs-node16": "TS1138"},
    ),
}


@pytest.mark.parametrize(("files", "manifest", "red"), DEFECTS.values(), ids=DEFECTS)
def test_a_defect_turns_just_its_rows_red(gate, make, files, manifest, red):
    rows = gate(make.tarball(files, **manifest))
    assert (rows.red, rows.verdict.exit_code) == (red, 1)


HARMLESS = {
    "a command that refuses --help": ({"cli.cjs": "#!/usr/bin/env node\nprocess.exit(1);"}, {"bin": "cli.cjs"}),
    "export =": ({"index.js": "module.exports = class {};", "index.d.ts": "export = class A {}"}, PLAIN),
    "any, never, symbols, const enums and an open timer": (
        {
            "index.js": "exports.a = 1; exports.n = 1; exports.s = Symbol(); setInterval(() => {}, 1000);",
            "index.d.ts": "export const a: any, n: never, s: unique symbol;\nexport const enum E { A }",
        },
        PLAIN,
    ),
    "a manifest with a BOM": (
        {"package.json": '\ufeff{"name":"kit",\r\n"version":"1.0.0"}', "index.js": "", "index.d.ts": "export {};"},
        PLAIN,
    ),
}


@pytest.mark.parametrize(("files", "manifest"), HARMLESS.values(), ids=HARMLESS)
def test_what_consumers_can_use_passes(gate, make, files, manifest):
    assert gate(make.tarball(files, **manifest)).verdict.outcome == "passed"


def test_esm_only_names_its_skips(gate, make):
    rows = gate(make.tarball(ESM_FILES, **ESM), settings="esm-only = true")
    assert rows.verdict.outcome == "passed"
    assert {rows.skipped[id] for id in ("cjs-node16", "cjs-bundler", "require")} == {"configured as ESM-only"}


def test_every_entry_is_probed_alone_unless_narrowed(gate, make):
    files = {
        "lib/a.js": "globalThis.ready = true;",
        "lib/b.js": "if (!globalThis.ready) throw new Error('not ready');",
        **{f"lib/{name}.d.ts": "export {};" for name in "ab"},
    }
    path = make.tarball(files, exports={".": "./lib/a.js", "./*": "./lib/*.js"})
    rows = gate(path)
    assert rows.red == {"require": "Error", "import": "Error"}
    assert "`kit/b`" in rows["import"].reason
    assert not gate(path, entries=["."]).red
    with pytest.raises(UsageError, match=r"no entry point `\./bb`\. Did you mean `\./b`"):
        gate(path, entries=["./bb"])


def test_an_entry_that_needs_the_main_thread_passes(gate, make):
    files = {"a.js": "", "b.js": 'process.chdir(".");', "a.d.ts": "export {};", "b.d.ts": "export {};"}
    assert not gate(make.tarball(files, exports={".": "./a.js", "./b": "./b.js"})).red


def test_strict_rows_are_reported_and_do_not_gate(gate, make):
    verdict = gate(make.tarball({"index.d.mts": ADD.replace("b: number", "b: Buffer")}), strict=True).verdict
    assert verdict.outcome == "passed"
    assert [each["outcome"] for each in verdict.details["not_gated"]] == ["passed", *["failed"] * 3]
    assert verdict.tables[0].rows[-1][0] == "esm-bundler-strict"


def test_a_given_probe_runs_in_all_four(gate, make, repo):
    repo.write({"use it.ts": b'\xef\xbb\xbfimport { add } from "kit";\r\nadd("1", 2);\r\n'})
    rows = gate(make.tarball(), probes=[str(repo.root / "use it.ts")])
    assert rows.red == dict.fromkeys(TYPES, "TS2345")
    assert "line 2 of the probe use it.ts" in rows["cjs-node16"].reason


def uses(name):
    return {
        "index.cjs": f'exports.add = require("{name}").add.bind();',
        "index.mjs": f'import {{ add as theirs }} from "{name}"; export const add = theirs.bind();',
    }


def test_a_peer_floor_that_is_too_low(gate, make, registry):
    registry.publish(make.tarball({"index.cjs": "", "index.mjs": ""}, name="peer", version="1.2.0"))
    registry.publish(make.tarball(name="peer", version="1.3.0"))
    rows = gate(make.tarball(uses("peer"), peerDependencies={"peer": "^1.1.0"}))
    assert rows.red == {"peer-floors": "TypeError"}
    assert rows["peer-floors"].data["configuration"] == "peer 1.2.0"
    assert not gate(make.tarball(uses("peer"), peerDependencies={"peer": "^1.3.0"})).red


@pytest.fixture
def kept(tmp_path, monkeypatch, registry):
    """A store of its own, with the usual cache's tools."""
    (root := tmp_path / "cache").mkdir()
    for each in ("npm", "conda", "links", "answers"):
        if (cache.root() / each).exists():
            (root / each).symlink_to(cache.root() / each)
    monkeypatch.setattr(cache, "root", lambda: root)
    return root / "npm-consumers"


def test_kept_dependencies_follow_the_registry_and_fail_no_row(gate, make, registry, kept):
    (kept / "1").mkdir(parents=True)
    registry.publish(make.tarball(name="inner"))
    path = make.tarball(uses("inner"), dependencies={"inner": "1"})
    assert not gate(path).red
    [file] = {each.resolve() for each in kept.rglob("index.cjs")}  # nothing of the artifact stays
    assert file.parent.name == "inner" and file.stat().st_nlink == 1
    assert not (kept / "1").exists()
    file.unlink()
    assert not gate(path).red
    file.write_text("exports.add = () => 0;")
    for version in ("1.0.0", "1.1.0"):  # another content under the same version, and a newer one
        registry.publish(make.tarball({"index.cjs": ""}, name="inner", version=version))
        assert gate(path).red == {"require": "TypeError"}


def test_nothing_is_kept_where_other_packages_could_be_found(gate, make, registry, kept):
    registry.publish(make.tarball(name="inner"))
    (kept.parent / "node_modules/stray").mkdir(parents=True)
    (kept.parent / "node_modules/stray/index.js").write_text("exports.add = () => 0;")
    rows = gate(make.tarball(uses("stray"), dependencies={"inner": "1"}))
    assert rows.red == {"require": "MODULE_NOT_FOUND", "import": "ERR_MODULE_NOT_FOUND"}


def test_advice_says_where_a_setting_goes(gate, make):
    rows = gate(make.tarball(ESM_FILES, **ESM), settings="typed = false")
    assert rows["require"].reason.endswith("Its settings go in [tool.gatewright.package.packages.kit].")


def test_an_optional_peer_that_is_needed(gate, make, registry):
    registry.publish(make.tarball(name="peer"))
    optional = {"peerDependencies": {"peer": "1"}, "peerDependenciesMeta": {"peer": {"optional": True}}}
    assert gate(make.tarball(uses("peer"), **optional)).red == {"optional-peers": "MODULE_NOT_FOUND"}


def test_a_dependency_of_a_dependency_is_out_of_reach_and_no_script_runs(gate, make, registry, tmp_path):
    scripts = dict.fromkeys(("preinstall", "postinstall"), f"touch {tmp_path}/ran")
    registry.publish(make.tarball(name="inner"))
    registry.publish(make.tarball(name="outer", dependencies={"inner": "1"}, scripts=scripts))
    rows = gate(make.tarball(uses("inner"), dependencies={"outer": "1"}, scripts=scripts))
    assert rows.red == {"require": "MODULE_NOT_FOUND", "import": "ERR_MODULE_NOT_FOUND"}
    assert not (tmp_path / "ran").exists()


def test_given_tarballs_are_each_other_s_siblings(gate, make, registry):
    core = make.tarball(name="core")
    assert not gate(make.tarball(uses("core"), dependencies={"core": "^1.0.0"}), core, label="kit@1.0.0").red
    rows = gate(make.tarball(uses("core"), dependencies={"core": "^2.0.0"}), core, label="kit@1.0.0")
    assert rows.red["contents"] == "sibling-range"
    assert registry.asked == []


def test_published_gates_what_the_registry_serves(gate, make, registry):
    registry.publish(make.tarball({"index.mjs": None}, name="@acme/kit"))
    rows = gate(published=["@acme/kit@1.0.0"])
    assert rows.red == {"import": "ERR_MODULE_NOT_FOUND", "contents": "missing-file"}
    assert rows.verdict.details["artifacts"][0]["origin"] == "registry"
    assert gate(published=["@acme/kit@2.0.0"]).verdict.outcome == "failed"


@pytest.mark.parametrize("status", [401, 503])
def test_an_outage_is_an_error(gate, make, registry, status):
    registry.status = status
    rows = gate(make.tarball(dependencies={"outer": "1"}))
    assert (rows.verdict.exit_code, rows["import"].outcome, rows["contents"].outcome) == (3, "error", "passed")
    assert gate(published=["outer@1.0.0"]).verdict.exit_code == 3


def test_a_registry_that_is_down_is_an_error_and_a_missing_dependency_is_not(gate, make, registry):
    path = make.tarball(dependencies={"outer": "1"})
    assert gate(path).verdict.exit_code == 1
    registry.shutdown()
    registry.server_close()
    assert gate(path).verdict.exit_code == 3


def test_a_consumer_that_could_see_other_packages_is_refused(repo, tmp_path, monkeypatch):
    (tmp_path / "node_modules").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with repo.run() as run, pytest.raises(CouldNotRun, match="TMPDIR"):
        consumer.folder(run)


def test_solidity_is_compiled_from_a_consumer(gate, make, registry, repo):
    head = "// SPDX-License-Identifier: MIT\npragma solidity 0.8.30;\n"
    sources = {"src/Kit.sol": f'{head}import "@acme/base/Base.sol";\ncontract Kit is Base {{}}'}
    registry.publish(make.tarball({"Base.sol": head + "contract Base {}"}, base={}, name="@acme/base", exports=None))
    rows = gate(make.tarball(sources, **PLAIN, dependencies={"@acme/base": "1"}))
    assert (rows.red, rows["solidity"].outcome, rows.skipped["import"]) == ({}, "passed", "Solidity only")
    assert gate(make.tarball(sources, **PLAIN)).red == {"solidity": "import-not-found"}
    assert gate(make.tarball({"A.sol": head + "contract A is B {}"}, **PLAIN)).red == {"solidity": "solc"}
