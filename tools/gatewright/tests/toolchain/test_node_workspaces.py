import json
import subprocess

import pytest
from gatewright.core import environment
from gatewright.core.errors import CouldNotRun, GateFailed, UsageError
from gatewright.core.toolchain import node, node_manager, node_workspace

PNPM = "pnpm@12.31.0"
LOCKED_PNPM = "packageManagerDependencies:\r\n  pnpm:\r\n    specifier: ^11\r\n    version: 11.2.0\r\n"


def workspace_of(project, name):
    run = project.run()
    return node_workspace.of(run, run.workspace.named(name, "the test"))


def environment_of(project, name="app", **options):
    run = project.run(**options)
    return node.environment(run, run.workspace.named(name, "the test"))


@pytest.mark.parametrize(
    ("contents", "root"),
    [
        ({"package.json": '{"workspaces": ["./packages/*/"]}'}, "."),
        ({"package.json": '{"workspaces": {"packages": ["packages/{app,lib}"]}}'}, "."),
        ({"pnpm-workspace.yaml": "\ufeffpackages:\r\n  - '**'\r\n"}, "."),
        ({"pnpm-workspace.yaml": "packages: ['packages/*', '!**/app']"}, "packages/app"),
        ({"package.json": '{"workspaces": ["*"]}', "yarn.lock": ""}, "packages/app"),
        ({"package.json": '{"workspaces": ["packages/*"]}', "packages/app/yarn.lock": ""}, "packages/app"),
    ],
)
def test_the_folder_that_a_package_is_installed_from(project, contents, root):
    project.write({"packages/app/package.json": "{}", **contents})
    assert workspace_of(project, "app").root == project.root / root


def test_a_foundry_project_uses_the_package_json_above_it(project):
    project.write({"package.json": "{}", "contracts/foundry.toml": ""})
    assert workspace_of(project, "contracts").root == project.root


@pytest.mark.parametrize(
    ("contents", "name", "major"),
    [
        ({}, "npm", "10"),
        ({"pnpm-lock.yaml": "lockfileVersion: '6.0'"}, "pnpm", "8"),
        ({"pnpm-lock.yaml": "lockfileVersion: '9.0'"}, "pnpm", "10"),
        ({"pnpm-lock.yaml": LOCKED_PNPM}, "pnpm", "11"),
        ({"yarn.lock": "# yarn lockfile v1"}, "yarn", "1"),
        ({"yarn.lock": "__metadata:\r\n  version: 8\r\n"}, "yarn", "4"),
        ({"bun.lockb": ""}, "bun", "1"),
        (
            {"package.json": '{"packageManager": "yarn@3.1.0+sha224.ab"}', "yarn.lock": "", "bun.lock": ""},
            "yarn",
            "3",
        ),
        (
            {"package.json": '{"devEngines": {"packageManager": {"name": "pnpm", "version": "9.1.0"}}}'},
            "pnpm",
            "9",
        ),
    ],
)
def test_the_manager_follows_the_pin_else_the_lockfile(project, contents, name, major):
    wanted = node_manager.wanted(workspace_of(project.write({"package.json": "{}", **contents}), "root"))
    assert (wanted.name, wanted.version.partition(".")[0]) == (name, major)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"package.json": '{"workspaces": ["*"], "packageManager": "pnpm@latest"}'}, "full version"),
        ({"yarn.lock": "", "package-lock.json": ""}, "lockfiles of npm and yarn"),
        ({"pnpm-workspace.yaml": "packages: ["}, "not valid YAML"),
        ({"package.json": '{"workspaces": ["{a"]}'}, "unbalanced"),
        (
            {
                "package.json": '{"workspaces": ["*"], "packageManager": "yarn@4.1.0"}',
                ".yarnrc.yml": "yarnPath: yarn-4.0.0.cjs",
                "yarn-4.0.0.cjs": "",
            },
            "names 4.0.0",
        ),
    ],
)
def test_unclear_settings_are_refused(project, contents, message):
    project.write({"package.json": '{"workspaces": ["*"]}', "app/package.json": "{}", **contents})
    with pytest.raises(UsageError, match=message):
        environment_of(project)


def test_a_manager_that_differs_from_the_pinned_digest_is_refused(project, on_path, monkeypatch):
    monkeypatch.setattr(node_manager, "_on_machine", lambda *_: None)
    project.write({"app/package.json": json.dumps({"packageManager": f"{PNPM}+sha512.{'0' * 128}"})})
    with pytest.raises(CouldNotRun, match="SHA-512"):
        environment_of(project)


def test_corepacks_shim_is_not_taken_for_the_pinned_manager(project, on_path):
    shim = on_path("pnpm", "echo 12.31.0")
    project.write({"app/package.json": json.dumps({"packageManager": PNPM})})
    assert environment_of(project).manager.path != shim


@pytest.fixture
def locked(project):
    """A pnpm workspace with a lockfile and nothing installed. Its one dependency is a folder."""
    project.write(
        {
            "package.json": json.dumps({"packageManager": PNPM}),
            "pnpm-workspace.yaml": "packages: [app]",
            "app/package.json": "{}",
            "which/package.json": '{"name": "which", "version": "1.0.0", "bin": {"which-node": "main.js"}}',
            "which/main.js": "#!/usr/bin/env node\nconsole.log(process.versions.node)",
        }
    )
    found = environment_of(project)
    project.write({"app/package.json": '{"devDependencies": {"which": "file:../which"}}'})
    env = found.env(environment.for_installers(project.run()))
    del env["pnpm_config_pm_on_fail"]  # as at a user's prompt, where pnpm locks its own version too
    subprocess.run(
        found.manage("install", "--lockfile-only", "--no-frozen-lockfile"),
        cwd=project.root,
        env=env,
        check=True,
    )
    return project


def test_it_installs_once_and_runs_programs_under_the_chosen_node(locked, no_children, monkeypatch):
    monkeypatch.setenv("NODE_ENV", "production")
    found = environment_of(locked)
    argv = found.command("which-node")
    assert argv[0] == str(found.node.path)
    assert subprocess.check_output(argv, text=True) == f"{found.node.version}\n"
    assert found.command("vitest") is None
    run = locked.run()
    package = run.workspace.named("app", "the test")
    no_children()
    node.environment(run, package)
    assert run.tools == {"node": found.node.version, "pnpm": "12.31.0"}


def test_a_removed_dependency_is_installed_again(locked):
    environment_of(locked)
    (locked.root / "app/node_modules/which").unlink()
    environment_of(locked)
    assert (locked.root / "app/node_modules/which/main.js").exists()


def test_an_outdated_lockfile_fails_on_every_run_and_is_not_changed(locked):
    environment_of(locked)
    before = (locked.root / "pnpm-lock.yaml").read_bytes()
    locked.write({"app/package.json": '{"devDependencies": {"other": "file:../which"}}'})
    for _ in range(2):
        with pytest.raises(GateFailed, match=r"pnpm-lock\.yaml does not match.*Run `invoke tool -- pnpm install`"):
            environment_of(locked)
    assert (locked.root / "pnpm-lock.yaml").read_bytes() == before


def test_a_node_among_the_dependencies_may_not_take_over_the_scripts(project):
    other = '#!/bin/sh\necho "18.0.0 $0"'
    project.write({"app/package.json": "{}", "app/node_modules/.bin/node": other})
    (project.root / "app/node_modules/.bin/node").chmod(0o755)
    with pytest.raises(UsageError, match=r"is Node 18\.0\.0, so scripts would not run on"):
        environment_of(project)


def test_a_foundry_project_that_only_lists_node_modules_has_nothing_to_install(project):
    project.write({"app/foundry.toml": '[profile.default]\nlibs = ["lib", "node_modules"]'})
    assert environment_of(project).command("tsc") is None
    assert [path.name for path in (project.root / "app").iterdir()] == ["foundry.toml"]


def test_a_new_member_is_locked_by_the_command_that_the_failure_names(locked):
    locked.write({"pnpm-workspace.yaml": "packages: [app, more]", "more/package.json": locked.read("app/package.json")})
    with pytest.raises(GateFailed) as failure:
        environment_of(locked)
    command = str(failure.value).partition("Run `")[2].partition("`")[0]
    assert locked.call(*command.split()).returncode == 0
    environment_of(locked)
    assert (locked.root / "more/node_modules/which/main.js").exists()
    assert "is installed with pnpm, not yarn" in locked.invoke("tool", "--", "yarn", "install").stdout
