"""The gate with the real vitest."""

import json
import re

from gatewright.gates.coverage.probes.vitest import VitestProbe
from support import CHECKOUT, Repo

SIGN = "export function sign(x: number) {\n  if (x < 0) {\n    return -1;\n  }\n  return 1;\n}\n"
CONFIG = """export default { test: { coverage: {
  include: ["none"], exclude: ["src/**"], reporter: ["html"],
  thresholds: { autoUpdate: true, lines: 99, "src/**": { lines: 99 } },
} } };
"""


def case(source, argument):
    return (
        f'import {{ test }} from "vitest";\nimport {{ sign }} from "{source}";\ntest("it", () => sign({argument}));\n'
    )


def with_the_examples_node_workspace(repo):
    manifests = Repo(CHECKOUT).git("ls-files", "package.json", "pnpm-*", ".node-version", "packages/*/package.json")
    return repo.write({name: (CHECKOUT / name).read_bytes() for name in manifests.splitlines()})


def test_files_merge_by_repository_path_and_the_projects_own_settings_do_not_count(repo, coverage):
    files = {
        "vitest.config.js": CONFIG,
        "src/index.ts": SIGN,
        "src/[never].ts": SIGN,
        "src/types.ts": "export type A = number;\n",
        "test/a.test.ts": case("../src/index", 1),
        "../twin/src/index.ts": SIGN,
        "../twin/test/own.test.ts": case("../src/index", -1),
        "../twin/test/other.test.ts": case("../../sdk-ts/src/index", -1),
    }
    with_the_examples_node_workspace(repo).write({f"packages/sdk-ts/{name}": text for name, text in files.items()})
    repo.write({"packages/twin/package.json": repo.read("packages/sdk-ts/package.json").replace("vault-sdk", "twin")})
    locked = re.search(r"^  packages/sdk-ts:\n(    .*\n)+", repo.read("pnpm-lock.yaml"), re.MULTILINE)[0]
    repo.edit("pnpm-lock.yaml", locked, f"{locked}\n{locked.replace('sdk-ts', 'twin')}")
    verdict = coverage.update()
    assert verdict.outcome == "passed" and not verdict.not_run
    assert coverage.figures(verdict) == {
        ("sdk-ts", "lines"): (3, 6),
        ("sdk-ts", "branches"): (2, 4),
        ("sdk-ts", "functions"): (1, 2),
        ("sdk-ts", "statements"): (3, 6),
        ("twin", "lines"): (2, 3),
        ("twin", "branches"): (1, 2),
        ("twin", "functions"): (1, 1),
        ("twin", "statements"): (2, 3),
    }
    assert repo.read("packages/sdk-ts/vitest.config.js") == CONFIG
    assert not (repo.root / "packages/sdk-ts/coverage").exists()


def test_a_missing_provider_is_named(repo, coverage):
    config = 'export default { test: { coverage: { provider: "istanbul" } } };'
    files = {"vitest.config.js": config, "src/index.ts": SIGN, "a.test.ts": case("./src/index", 1)}
    with_the_examples_node_workspace(repo).write({f"packages/sdk-ts/{name}": text for name, text in files.items()})
    verdict = coverage.check()
    assert verdict.exit_code == 3 and "Add @vitest/coverage-istanbul" in verdict.reason


def test_a_report_without_any_source_sets_no_floor(repo, coverage, monkeypatch):
    monkeypatch.setattr(VitestProbe, "_include", lambda *_: ["nowhere"])
    files = {"src/index.ts": SIGN, "a.test.ts": case("./src/index", 1)}
    with_the_examples_node_workspace(repo).write({f"packages/sdk-ts/{name}": text for name, text in files.items()})
    verdict = coverage.update()
    assert verdict.exit_code == 3 and "measured none of its source files" in verdict.reason


def test_unloaded_files_count_under_a_configuration_at_the_root(repo, coverage):
    files = {"src/index.ts": SIGN, "src/never.ts": SIGN, "a.test.ts": case("./src/index", 1)}
    with_the_examples_node_workspace(repo).write({f"packages/sdk-ts/{name}": text for name, text in files.items()})
    manifest = {**json.loads(repo.read("packages/sdk-ts/package.json")), "scripts": {}}
    config = 'export default { test: { projects: ["packages/sdk-ts"] } };'
    repo.write({"packages/sdk-ts/package.json": manifest, "vitest.config.mjs": config})
    verdict = coverage.update()
    assert (coverage.figures(verdict)["sdk-ts", "functions"], verdict.not_run) == ((1, 2), [])
