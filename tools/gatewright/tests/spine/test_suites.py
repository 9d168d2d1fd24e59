import json

import pytest
from gatewright import Check
from gatewright.engines.anvil import Anvil
from gatewright.gates import required
from support import is_gone

REPORTER = """
    import sys
    tags = {"p": "", "f": "<failure message='no'/>", "s": "<skipped/>"}
    cases = "".join(f"<testcase name='t{i}'>{tags[c]}</testcase>" for i, c in enumerate(sys.argv[2]))
    open(sys.argv[1], "w", encoding="utf-8-sig").write(f"<testsuites><testsuite>\\r\\n{cases}</testsuite></testsuites>")
    sys.exit(int(sys.argv[3]))
"""
KEY = "0x" + "ab" * 32


def suite(repo, command, more="", top=""):
    return repo.write({"report.py": REPORTER}).configure(
        f"{top}\n[tool.gatewright.suites.own]\ncommand = {json.dumps(command)}\n{more}"
    )


def script(repo, code, more="", top=""):
    return suite(repo, ["python", "-c", code], f"exit-code-only = true\n{more}", top)


@pytest.mark.parametrize(
    ("cases", "exit_code", "more", "expected"),
    [
        ("pps", "0", "", 0),
        ("ppf", "0", "", 1),
        ("ppp", "1", "", 1),
        ("ss", "0", "", 1),
        ("", "0", "", 1),
        ("pppf", "1", "min-pass-percent = 75", 0),
        ("ppfs", "1", "min-pass-percent = 60", 1),
        ("ppss", "0", "min-pass-percent = 60", 1),
        ("pppp", "1", "min-pass-percent = 50", 1),
    ],
)
def test_a_suite_is_judged_by_its_report_and_its_exit(repo, cases, exit_code, more, expected):
    suite(repo, ["python", "report.py", "{junit}", cases, exit_code], more)
    assert repo.invoke("suites.run").returncode == expected
    assert repo.receipt("own")["counts"]["passed"] == cases.count("p")


def test_an_old_or_broken_report_is_no_report(repo):
    assert (
        suite(repo, ["python", "report.py", "a.xml", "p", "0"], "junit = '*.xml'").invoke("suites.run").returncode == 0
    )
    assert suite(repo, ["python", "-c", ""], "junit = '*.xml'").invoke("suites.run").returncode == 3
    result = suite(repo, ["python", "-c", "open('a.xml', 'w').write('<testsuite><testc')"], "junit = 'a.xml'").invoke(
        "suites.run"
    )
    assert (result.returncode, "not JUnit XML" in result.stdout) == (3, True)


def test_a_report_that_counts_a_failure_without_listing_it_is_red(repo):
    report = "<testsuite tests='5' errors='1'><testcase name='a'/></testsuite>"
    suite(repo, ["python", "-c", f"import sys; open(sys.argv[1], 'w').write({report!r})", "{junit}"])
    assert repo.invoke("suites.run").returncode == 1


def test_a_keyed_url_is_masked_whatever_its_name_and_even_shortened(repo):
    code = "import os; url = os.environ['GRAPH']; exit(url + ' ' + url[:5] + '...' + url[-12:])"
    script(repo, code, "needs-env = ['GRAPH']\nlane = 'external-readonly'")
    result = repo.invoke("suites.run", env={"GRAPH": "http://127.0.0.1:1/v2/abcdef9S3cretInPath"})
    assert ("*** http:...***" in result.stdout, "S3cret" in result.stdout) == (True, False)


def test_a_missing_prerequisite_is_an_error_unless_the_suite_is_optional(repo):
    result = script(repo, "", "needs-commands = ['no-such-tool']").invoke("suites.run")
    assert (result.returncode, "the command no-such-tool" in result.stdout) == (3, True)
    script(repo, "", "needs-env = ['MODEL']\nrequired = false").invoke("suites.run")
    assert repo.receipt("own")["outcome"] == "skipped"
    assert repo.invoke("suites.run", env={"MODEL": "small"}).returncode == 0


def test_a_suite_gets_its_service_and_its_chain(repo):
    server = """
        import os, runpy
        print(os.getpid(), file=open("pid", "w"), flush=True)
        runpy.run_module("http.server", run_name="__main__")
    """
    client = """
        import os, urllib.request, web3
        urllib.request.urlopen(os.environ["API"])
        assert web3.Web3(web3.HTTPProvider(os.environ["ETH_RPC_URL"])).eth.chain_id == 31337
    """
    repo.write({"server.py": server, "client.py": client})
    service = "{ command = ['python', 'server.py', '-b', '127.0.0.1', '{port}'], url-env = 'API', ready-path = '/' }"
    assert (
        script(repo, "import client", f"chain = 'local'\nservices = [{service}]").invoke("suites.run").returncode == 0
    )
    assert is_gone(int(repo.read("pid")))


def test_a_service_that_dies_is_reported_with_its_output(repo):
    service = """{ command = ["python", "-c", "exit('no database')"], url-env = "API" }"""
    result = script(repo, "", f"services = [{service}]").invoke("suites.run")
    assert (result.returncode, "no database" in result.stdout) == (3, True)


def test_a_hermetic_run_sees_only_the_allow_list(repo):
    code = (
        "import os; assert not any(map(os.getenv, ['PRIVATE_KEY', 'ANY', 'BASE_RPC_URL'])); assert os.environ['WANTED']"
    )
    script(repo, code, top="pass-env = ['WANT*']").write({".env": "WANTED=1\nBASE_RPC_URL=http://127.0.0.1:1/"})
    assert repo.invoke("suites.run", env={"PRIVATE_KEY": KEY, "ANY": "1"}).returncode == 0


@pytest.mark.parametrize(
    ("name", "value", "lane", "code"),
    [
        ("DEPLOY_SECRET", KEY, "external-readonly", 2),
        ("SEPOLIA_URL", "http://127.0.0.1:1/v2/aMadeUpKey0123456789", "hermetic", 2),
        ("MNEMONIC", "a b c", "hermetic", 2),
        ("BASE_RPC_URL", "http://127.0.0.1:1/", "hermetic", 2),
        ("BASE_RPC_URL", "http://127.0.0.1:1/", "external-readonly", 0),
    ],
)
def test_configuration_cannot_widen_a_lane(repo, name, value, lane, code):
    script(repo, "", f"lane = '{lane}'", top=f"pass-env = ['{name}']")
    assert repo.invoke("suites.run", env={name: value}).returncode == code


def test_a_live_run_needs_consent_for_the_chain_that_the_endpoint_serves(repo):
    tests = {"tests/live/test_a.py": "import os\ndef test_a(): assert os.environ['PRIVATE_KEY']"}
    repo.write(tests).configure("live.chain-ids = [10, 31337]")
    with repo.run() as run, Anvil(run) as anvil:
        keys = {"PRIVATE_KEY": KEY, "LIVE_RPC_URL": f"{anvil.url}/?key=S3cretInTheQuery"}
        assert "has not been acknowledged" in repo.write({".env": "GATEWRIGHT_LIVE=31337"}).nox("live", env=keys).stdout
        assert "endpoint of chain 31337, not 10" in repo.nox("live", env={**keys, "GATEWRIGHT_LIVE": "10"}).stdout
        result = repo.nox("live", env={**keys, "GATEWRIGHT_LIVE": "31337"})
        assert (result.returncode, "S3cret" in result.stdout) == (0, False)
        repo.write({"tests/live/test_a.py": "import pytest\ndef test_a(): pytest.skip()"})
        assert repo.nox("live", env={**keys, "GATEWRIGHT_LIVE": "31337"}).returncode == 1


def test_required_tests_must_each_run_and_pass(repo):
    ids = [f"root:tests/test_a.py::test_{name}" for name in ("ok", "skipped", "gone")]
    repo.write({"tests/test_a.py": "import pytest\ndef test_ok(): pass\ndef test_skipped(): pytest.skip()"})
    assert repo.configure(f"evidence.edge.tests = {json.dumps(ids)}").invoke("suites.run").returncode == 1
    assert list(repo.outcomes("edge").values()) == ["passed", "failed", "failed"]
    assert repo.configure(f"evidence.edge.tests = {json.dumps(ids[:1])}").invoke("suites.run").returncode == 0
    assert repo.invoke("suites.run", "--suite", "edge", "--package", "root").returncode == 2


def test_a_required_test_in_a_file_that_does_not_load_shows_why(repo):
    repo.write({"tests/test_a.py": "def test_ok(): retrun 1\n"})
    output = repo.configure('evidence.edge.tests = ["root:tests/test_a.py::test_ok"]').invoke("suites.run").stdout
    assert "SyntaxError" in output and "Mend `tests/test_a.py` first" in output


def test_a_required_test_that_runs_twice_fails():
    twice = [Check("p", "a.test.ts > x", "passed", file="p/a.test.ts")] * 2
    assert [check.outcome for check in required.judge(["p:a.test.ts > x"], twice)] == ["failed"]


def test_a_required_test_is_not_blamed_for_a_package_that_does_not_compile():
    _, own, other = required.judge(["p:A.sol:A:test()", "q:a.py::test"], [Check("p", "forge", "failed")])
    assert (own.outcome, "Mend `forge`" in own.reason, "check its id" in other.reason) == ("failed", True, True)


@pytest.mark.parametrize(
    ("files", "toml", "culprit"),
    [
        ({"scripts/test_b.py": ""}, "", "scripts/test_b.py"),
        ({"tests/test_b.py": "def helper(): pass"}, "", "tests/test_b.py"),
        ({"tests/e2e/fork/test_b.py": "def test_b(): pass"}, "", "tests/e2e/fork/test_b.py"),
        (
            {"x.rs": ""},
            "\n".join(f"suites.{n} = {{ command = ['{{junit}}'], paths = ['*.rs'] }}" for n in "ab"),
            "x.rs",
        ),
        ({}, "suites.a = { command = ['{junit}'], paths = ['gone/'] }", "gone/"),
        ({}, "packages.root.exclude-paths = ['gone/']", "gone/"),
        ({}, "evidence.e.tests = ['root:tests/gone.py::test_a']", "root:tests/gone.py::test_a"),
    ],
)
def test_suites_check_names_an_unowned_shared_or_dangling_entry(repo, files, toml, culprit):
    repo.write({"tests/test_a.py": "def test_a(): pass", **files}).configure(toml)
    assert repo.invoke("suites.check").returncode == 1
    assert repo.outcomes("suites.check") == {"tests/test_a.py": "passed", culprit: "failed"}
