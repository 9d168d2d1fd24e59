"""A workspace is packed by the package manager that publishes it."""

import pytest
from gatewright.core.toolchain import node_manager, node_workspace

BUILD = "mkdir -p dist && cp src/* dist/"


def member(name, code, **manifest):
    published = {"version": "1.0.0", "main": "dist/index.js", "files": ["dist"], "scripts": {"build": BUILD}}
    return {
        f"{name}/package.json": {"name": f"gatewright-test-{name}", **published, **manifest},
        f"{name}/src/index.js": code,
        f"{name}/src/index.d.ts": "export const one: 1;",
    }


@pytest.mark.parametrize(
    ("manager", "range"),
    [
        ("pnpm@10.18.3", "workspace:^"),
        ("npm@10.9.4", "^1.0.0"),
        ("yarn@1.22.22", "^1.0.0"),
        ("yarn@4.10.3", "workspace:^"),
        ("bun@1.5.0", "workspace:^"),
    ],
)
def test_siblings_pass_and_a_file_left_out_fails(repo, manager, range):
    uses_core = 'exports.one = require("gatewright-test-core").one;'
    repo.write(
        {
            "package.json": {"name": "root", "private": True, "packageManager": manager, "workspaces": ["core", "kit"]},
            "pnpm-workspace.yaml": "packages: [core, kit]\n",
            **member("core", "exports.one = 1;"),
            **member("kit", uses_core, dependencies={"gatewright-test-core": range}),
        }
    )
    with repo.run() as run:
        tool = node_manager.resolve(run, node_workspace.of(run, run.workspace.named("kit", "the test")))
    assert repo.call(tool.path, "install").returncode == 0
    assert repo.invoke("package.gate").returncode == 0
    repo.edit("kit/package.json", '"dist"\n', '"dist/*.d.ts"\n').edit("kit/package.json", '"main"', '"exports"')
    repo.edit("kit/package.json", '"dist/index.js"', '"./dist/index.js"')
    assert repo.invoke("package.gate", "--package", "kit").returncode == 1
    assert repo.outcomes("package.gate")["require"] == "failed"
