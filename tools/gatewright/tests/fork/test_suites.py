"""A project's own suite: what its report may hide, and what it gets of the fork cache."""

from types import SimpleNamespace

import pytest
from fork.fake_endpoint import READER, slot_value, word
from fork.helpers import PIN, table
from gatewright.core.toolchain import foundry
from gatewright.engines.runners.command import parse_junit
from support import FOUNDRY_TOML


@pytest.mark.parametrize(
    ("attributes", "content", "outcomes"),
    [
        ("", "<error message='the setup failed'/>", ["passed", "failed"]),
        ("", "<testcase name='b' status='FAILED'/>", ["passed", "failed"]),
        ("", "<testcase name='b' status='run' result='suppressed'/>", ["passed", "skipped"]),
        ("xmlns='urn:junit'", "<testcase name='b'><failure/></testcase>", ["passed", "failed"]),
    ],
)
def test_a_test_that_did_not_pass_is_seen_however_it_is_reported(attributes, content, outcomes):
    report = f"<testsuite {attributes}><testcase name='a' status='run'/>{content}</testsuite>"
    assert [each.outcome for each in parse_junit(report, SimpleNamespace(name="root"), "junit.xml")] == outcomes


def test_a_suite_on_a_fork_reaches_the_cache_by_an_alias(repo, endpoint):
    with repo.run() as run:
        cast = foundry.tool(run, "cast").path
    read = f"test $('{cast}' storage {READER} 3 --rpc-url base) = {word(slot_value(3, PIN))}"
    suite = f'suites.own = {{ command = ["sh", "-c", "{read}"], exit-code-only = true, chain = "fork" }}\n'
    repo.configure(suite + table()).write({"foundry.toml": FOUNDRY_TOML})
    assert repo.invoke("suites.run").returncode == 0
