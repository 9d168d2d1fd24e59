"""Published packages whose faults, or lack of them, are known from consumers made by hand."""

import pytest

TYPES = ("cjs-node16", "cjs-bundler", "esm-node16", "esm-bundler")
ROWS = (*TYPES, "require", "import")
DOES_NOT_LOAD = {"require": "MODULE_NOT_FOUND", "import": "ERR_MODULE_NOT_FOUND"}

# The rows that fail for the root entry point, with their codes. Every other row passes.
FAILURES = {
    # Published without its build.
    "@gitbeaker/node@29.3.0": {**dict.fromkeys(TYPES, "TS2307"), **DOES_NOT_LOAD},
    # ESM alone, on purpose.
    "chalk@5.3.0": {"cjs-node16": "TS1479", "require": "ERR_REQUIRE_ESM"},
    # Both builds share ESM types, whose relative imports have no extension.
    "ecpair@3.0.1": {"cjs-node16": "TS1479", "esm-node16": "resolves to any"},
    # `module.exports = f`, declared as `export default`.
    "hexoid@1.0.0": {"esm-node16": "TS2349"},
    # Both builds share ESM types.
    "react-chartjs-2@5.2.0": {"cjs-node16": "TS1479"},
    # The types were published, and the code was not.
    "react-promise@1.2.0": DOES_NOT_LOAD,
    # The exports map hides the types.
    "vuex@4.1.0": dict.fromkeys(TYPES, "TS7016"),
    "commander@12.1.0": {},
    "ethers@6.13.4": {},
    "zod@3.25.76": {},
}


def results(repo):
    checks = repo.receipt("package.gate")["checks"]
    return {each["id"]: each.get("data", {}).get("code", each["outcome"]) for each in checks}


@pytest.mark.parametrize("published", FAILURES)
def test_each_consumer_gives_its_known_verdict(repo, published):
    repo.invoke("package.gate", "--published", published, "--entry", ".")
    assert {id: results(repo)[id] for id in ROWS} == dict.fromkeys(ROWS, "passed") | FAILURES[published]


@pytest.mark.parametrize("published", ["ecpair@3.0.1", "hexoid@1.0.0", "commander@12.1.0"])
def test_typescript_5_agrees(repo, published):
    repo.configure('package.typescript = "5.9.3"')
    test_each_consumer_gives_its_known_verdict(repo, published)


def test_a_published_solidity_library(repo):
    assert repo.invoke("package.gate", "--published", "@openzeppelin/contracts@5.0.2").returncode == 0
    assert results(repo)["solidity"] == "passed"


@pytest.mark.parametrize(("published", "typed"), [("hexbytes@1.3.1", "passed"), ("six@1.16.0", "import-untyped")])
def test_a_published_python_package(repo, published, typed):
    repo.invoke("package.gate", "--published", f"pypi:{published}")
    assert [results(repo)[id] for id in ("wheel", "sdist", "floors", "typed")] == [*["passed"] * 3, typed]
