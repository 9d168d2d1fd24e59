"""Whatever the text, a parser gives a result or an error of ours."""

import io
import tarfile
import zipfile
from contextlib import suppress
from types import SimpleNamespace
from xml.sax.saxutils import quoteattr

import pytest
from gatewright.core import options, secrets
from gatewright.core.errors import GatewrightError
from gatewright.core.toolchain import node_workspace, poetry
from gatewright.engines import declared
from gatewright.engines.runners import command, forge_filter, script
from gatewright.gates.coverage import lcov
from gatewright.gates.facts.page import Page
from gatewright.gates.gas import snapshots
from gatewright.gates.package import archive
from hypothesis import example, given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

PACKAGE = SimpleNamespace(name="a")


def made_of(*pieces):
    """Text that is mostly the format's own words, since random text never gets past the first check."""
    return st.lists(st.sampled_from(pieces * 3) | st.text(max_size=2), max_size=25).map("".join)


@given(st.lists(made_of("DA:", "BRDA:", "FN:", "FNDA:", "FNL:", "FNA:", "1", "-", ",", "f", "²"), max_size=4))
def test_an_lcov_report_that_is_read_can_be_written(rows):
    with suppress(GatewrightError):
        found = lcov.parse("\n".join(["SF:a.sol", *rows, "end_of_record"]), "forge")
        assert lcov.render(found).endswith("end_of_record\n")


@given(made_of("<testsuite>", "</testsuite>", "<testcase name='a'>", "</testcase>", "<failure/>", "&x;"))
@example("<?xml version='1.0' encoding='nothing'?><testcase/>")
def test_junit_has_no_more_checks_than_cases(text):
    with suppress(GatewrightError):
        assert len(command.parse_junit(text, PACKAGE, "junit.xml")) <= text.count("<testcase")


@given(st.text(st.characters(categories=["L", "P", "S"]), min_size=1), st.data())
def test_a_junit_failure_survives_any_name_and_no_part_of_the_report_passes(name, data):
    text = f"<testsuite><testcase name='a'/><testcase name={quoteattr(name)}><failure/></testcase></testsuite>"
    assert [(each.id, each.outcome) for each in command.parse_junit(text, PACKAGE, "")][1] == (name, "failed")
    with pytest.raises(GatewrightError):
        command.parse_junit(text[: data.draw(st.integers(0, len(text) - 1))], PACKAGE, "")


@given(made_of("contract A", " is B", "{", "}", ";", "function test_a() public", "/*", "*/", "//", '"', "\n"))
def test_a_solidity_test_is_on_the_line_given(source):
    for contract in declared.contracts(source):
        assert all("function" in source.split("\n")[line - 1] for line in contract.tests.values())


@given(made_of("@pytest.mark.fork\n", "def test_a(): pass\n", "class TestA:\n", "  ", "pytestmark = ", "(", "\0"))
@example("@mark.fork(" + "1+" * 5000 + "1)\ndef test_a(): pass")
def test_a_python_test_file_always_has_a_tier(source):
    assert declared.pytest_tiers(source)


@given(made_of("vitest ", "--config", "=", " ", "'", '"', "\\", "&&", ";", "--globals"))
def test_a_test_script_hands_on_only_flags(text):
    args = script.of(SimpleNamespace(package_json={"scripts": {"test": text}})).vitest_args
    assert not args or args[0].startswith("-")


@given(st.lists(made_of("--mt", "--match-path", "=", "a b"), max_size=4))
def test_forge_arguments_are_a_filter_or_are_passed_on(words):
    with suppress(GatewrightError):
        found, others = forge_filter.users_filter({}, words)
        assert found.args() or others == words


@given(made_of("*", "**", "/", "{", "}", ",", "?", "a", "[", "\\"))
def test_a_workspace_pattern_matches_or_is_refused(pattern):
    with suppress(GatewrightError):
        assert node_workspace._compiled(pattern).fullmatch("a/a") is None or {"a", "*", "?"} & {*pattern}


@given(st.sampled_from(["^", "~", ""]), st.lists(st.integers(0, 12).map(str), min_size=1, max_size=3).map(".".join))
def test_a_poetry_range_holds_its_own_version(operator, version):
    assert version in SpecifierSet(poetry.specifier(operator + version))


@given(made_of("^", "~", ">=", "1", ".", "*", ",", "a"))
def test_any_poetry_constraint_is_translated(text):
    assert not set(poetry.specifier(text)) & {"|", " "}


@given(st.sampled_from(["shard", "seed", "jobs", "node", "python"]), made_of("1", "/", "0", "-", "²", "٣", "9" * 5000))
def test_a_flags_value_is_read_or_refused(flag, value):
    with suppress(GatewrightError):
        shard = options.parse({flag: value}).shard
        assert not shard or 1 <= shard.number <= shard.of


@given(made_of('{"a":', '"', "1", "}", "-", "e", "²", "9" * 5000, "true", "["))
def test_a_snapshot_group_holds_whole_numbers(text):
    with suppress(GatewrightError):
        assert all(value >= 0 for value in snapshots.parse_group(text, "A.json").values())


@given(made_of("<!-- fork.facts/1\n", "-->\n", "<!-- /fork.facts -->\n", "```\n", "\r", "\r\n", "\x0c", "> "))
@example("\x0c\r<!-- fork.facts/1\n-->\r<!-- /fork.facts -->\n")
def test_filling_a_page_changes_only_its_regions(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "page.md").write_bytes(text.encode())
    with suppress(GatewrightError):
        page = Page(path.parent, path.name)
        path.write_bytes(page.filled({region: ["new"] for region in page.regions}))
        after = Page(path.parent, path.name)
        assert [after.holds(region) for region in after.regions] == [["new"]] * len(page.regions)


@given(
    st.sampled_from(["u:{}@127.0.0.1", "{}@127.0.0.1", "127.0.0.1/{}", "127.0.0.1/v2/{}/a", "127.0.0.1?a=b&key={}"]),
    st.from_regex(r"[A-Za-z0-9_-]{16,40}", fullmatch=True),
    made_of("http://", "[", "]", "@", ":", "%", "?"),
)
def test_a_key_is_masked_wherever_the_url_holds_it(place, key, other):
    secrets._known = ()
    secrets.register(other)
    secrets.register(f"http://{place.format(key)}")
    assert key not in secrets.mask(f"refused: {key}.")


def packed(suffix):
    buffer = io.BytesIO()
    if suffix == ".whl":
        with zipfile.ZipFile(buffer, "w") as wheel:
            wheel.writestr(zipfile.ZipInfo("é/a.py"), "a = 1\n" * 9, zipfile.ZIP_DEFLATED)
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz") as tarball:
            tarball.addfile(tarfile.TarInfo("package/a.js"))
    return buffer.getvalue()


@pytest.mark.parametrize("suffix", [".whl", ".tgz"])
def test_an_archive_with_any_byte_damaged_is_read_or_refused(tmp_path, suffix):
    whole, path, refused = packed(suffix), tmp_path / f"a{suffix}", 0
    for index, byte in enumerate(whole):
        for flip in (1, 255):
            path.write_bytes(whole[:index] + bytes([byte ^ flip]) + whole[index + 1 :])
            try:
                archive.read(path)
            except GatewrightError:
                refused += 1
    assert refused > len(whole) // 2
