import pytest
from support import CHECKOUT, Repo

IMPORTS = 'import { beforeAll, describe, expect, test } from "vitest";\n'
OK = IMPORTS + 'test("ok", () => {});\n'


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The example's Node workspace, without its sources."""
    repo = Repo.create(tmp_path_factory.mktemp("node") / "my répo")
    kept = Repo(CHECKOUT).git(
        "ls-files", "package.json", "pnpm-*", "biome.json", ".node-version", "packages/*/package.json"
    )
    repo.write({name: (CHECKOUT / name).read_bytes() for name in kept.splitlines()})
    return repo.commit()


@pytest.fixture
def sdk(installed):
    def write(files):
        installed.git("clean", "-fdq")
        installed.git("checkout", ".")
        return installed.write({f"packages/sdk-ts/{name}": text for name, text in files.items()})

    return write


def test_each_file_runs_in_its_own_tier_without_the_shells_keys(sdk):
    unit = IMPORTS + 'test("env", () => expect(process.env.BASE_RPC_URL).toBeUndefined());\ntest.skip("no", () => {});'
    repo = sdk({"a.test.ts": unit, "(b).fork.test.ts": "throw new Error()"})
    assert repo.nox("unit", env={"BASE_RPC_URL": "http://127.0.0.1:1/"}).returncode == 0
    assert repo.outcomes("unit") == {"a.test.ts > env": "passed", "a.test.ts > no": "skipped"}
    assert repo.receipt("unit")["tools"]["node"].startswith("22.")


def test_a_configuration_that_loads_dotenv_finds_no_secret(sdk):
    config = "process.loadEnvFile('.env.local'); export default {};"
    test = IMPORTS + 'test("env", () => expect([process.env.PRIVATE_KEY, process.env.PLAIN]).toEqual(["", "1"]));'
    repo = sdk({"vitest.config.mjs": config, "a.test.ts": test, ".env.local": "PRIVATE_KEY=made-up\nPLAIN=1"})
    assert repo.nox("unit").returncode == 0


def test_the_test_scripts_settings_apply_and_its_other_commands_are_named(sdk):
    repo = sdk({"a.test.ts": 'test("global", () => {});'})
    repo.edit("packages/sdk-ts/package.json", "vitest run", "vitest run --globals && node other.js")
    assert repo.nox("unit").returncode == 0
    assert "sdk-ts: node other.js" in [entry["id"] for entry in repo.receipt("unit")["not_run"]]
    assert repo.edit("packages/sdk-ts/package.json", "node other.js", "hardhat test").nox("unit").returncode == 1


def test_one_configuration_at_the_root_runs_a_package_without_its_own(sdk):
    repo = sdk({"a.test.ts": OK, "b.fork.test.ts": "throw new Error()"})
    repo.edit("packages/sdk-ts/package.json", '"test": "vitest run",', "")
    repo.write({"vitest.config.mjs": 'export default { test: { projects: ["packages/sdk-ts"] } }'})
    assert repo.nox("unit").returncode == 0
    assert repo.outcomes("unit") == {"a.test.ts > ok": "passed"}


def test_the_rerun_command_runs_only_the_failed_test(sdk):
    repo = sdk(
        {"a.test.ts": OK + 'describe("g (1)", () => test("bad?", () => expect(1).toBe(2)));', "data.test.ts": OK}
    )
    result = repo.nox("unit")
    assert "expected 1 to be 2" in result.stdout
    assert "at packages/sdk-ts/a.test.ts:3" in result.stdout
    repo.rerun(result)
    assert repo.outcomes("unit") == {"a.test.ts > ok": "skipped", "a.test.ts > g (1) > bad?": "failed"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.test.ts": OK, "b.test.ts": OK + 'beforeAll(() => { throw new Error("hook") });'}, "a hook failed"),
        ({"a.test.ts": OK + 'test("b", () => { Promise.reject(new Error("late")) });'}, "named no failed test"),
        ({"a.test.ts": OK + 'test.only("b", () => {});'}, ".only"),
        ({"a.test.ts": IMPORTS + 'let n = 0; test("flaky", { retry: 2 }, () => expect(n++).toBe(1));'}, "retry"),
        ({"a.test.ts": IMPORTS + 'test("b", () => expect(1).toMatchSnapshot());'}, "napshot"),
        (
            {"a.test.ts": OK, "vitest.config.mjs": 'export default { test: { include: ["no/**"] } }'},
            "collected no unit test",
        ),
    ],
    ids=["hook", "unhandled", "focused", "retried", "unwritten snapshot", "not included"],
)
def test_a_run_that_hides_something_is_red(sdk, files, expected):
    result = sdk(files).nox("unit")
    assert (result.returncode, expected in result.stdout) == (1, True)


def test_suites_check_finds_a_file_that_vitest_leaves_out(sdk):
    repo = sdk({"a.test.ts": OK, "b.test.ts": OK, "vitest.config.mjs": 'export default { test: { include: ["a.*"] } }'})
    assert repo.invoke("suites.check").returncode == 1
    assert repo.outcomes("suites.check") == {"a.test.ts": "passed", "b.test.ts": "failed"}


def test_lint_and_typecheck_go_red_on_planted_faults(sdk):
    repo = sdk({"a.ts": 'const unused: number = "text";\n\nexport {};\n', "tsconfig.json": {"include": ["a.ts"]}})
    assert repo.call("nox", "-s", "lint", "typecheck", "--", "--package", "sdk-ts").returncode == 1
    assert (repo.outcomes("lint"), repo.outcomes("typecheck")) == ({"biome": "failed"}, {"tsc": "failed"})
    assert "`invoke fmt`" in repo.receipt("lint")["checks"][0]["reason"]


def test_fmt_has_biome_correct_a_file_but_no_declared_binding(sdk):
    repo = sdk(dict.fromkeys(["a.ts", "bound.ts"], untidy := "export const a   = 'b'"))
    repo.edit("packages/sdk-ts/package.json", '"gatewright-bindings": {', '"gatewright-bindings": {"bound.ts": "c:C",')
    assert (
        repo.invoke("fmt", "--package", "sdk-ts").returncode,
        repo.nox("lint", "--package", "sdk-ts").returncode,
    ) == (0, 0)
    assert [repo.read(f"packages/sdk-ts/{name}.ts") for name in ("a", "bound")] == ['export const a = "b";\n', untidy]
