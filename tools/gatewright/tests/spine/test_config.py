import tomllib

import pytest
from gatewright.core import config, files, options
from gatewright.core.errors import CouldNotRun, UsageError
from hypothesis import given
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("toml", "expected"),
    [
        ("sead = 1", "unknown key `sead` in [tool.gatewright]. Did you mean `seed`?"),
        ("packages.a.forge_profile = 'x'", "[tool.gatewright.packages.a]. Did you mean `forge-profile`?"),
        ("package.esm-only = true", "It belongs in [tool.gatewright.package.packages.NAME]."),
        ("tiers.frok.paths = []", "cannot be `frok`. Did you mean `fork`?"),
        ("stages.unit.timeout = 'long'", "tool.gatewright.stages.unit.timeout is wrong: Expected `float`"),
        ("suites.s.command = 'a b'", "tool.gatewright.suites.s.command is wrong: Expected `array`"),
        ("suites.s.command = ['a']", "either a JUnit report"),
        ("suites.s = { command = ['{junit}'], services = [{ comand = [] }] }", "Did you mean `command`?"),
        ("suites.'../s' = { command = ['{junit}'] }", "a name in [tool.gatewright.suites]"),
    ],
)
def test_a_wrong_setting_is_named(toml, expected):
    with pytest.raises(UsageError) as caught:
        config.parse(tomllib.loads(toml))
    assert expected in str(caught.value)


KEYS = st.sampled_from([*config.Config.__struct_encode_fields__, "unit", "command", "paths", "block", "chain-id"])
VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_table_is_accepted_or_explained(table):
    try:
        assert isinstance(config.parse(table), config.Config)
    except UsageError as error:
        assert "tool.gatewright" in str(error)


def test_a_file_saved_on_windows_reads_the_same(repo):
    repo.write({"pyproject.toml": "\ufeff\r\n[tool.gatewright]\r\n\r\nseed = 7\r\n".encode()})
    assert config.load(repo.root).seed == 7


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"[tool.gatewright]\n<<<<<<< HEAD\nseed = 1\n", "pyproject.toml:2 has merge-conflict markers"),
        (b"[tool.gatewright\n", "is not valid TOML"),
        ("[tool.gatewright]".encode("utf-16"), "Save it as UTF-8"),
        (b"[project]\n", "has a [tool.gatewright] table"),
    ],
)
def test_an_unreadable_configuration_exits_with_2(repo, content, expected):
    result = repo.write({"pyproject.toml": content}).invoke("plan")
    assert (result.returncode, expected in result.stdout, "Traceback" in result.stdout) == (2, True, False)


@pytest.mark.parametrize("flags", [{"shard": "0/2"}, {"shard": "3/2"}, {"shard": "a"}, {"seed": "-1"}, {"jobs": "0"}])
def test_a_wrong_flag_is_named(flags):
    with pytest.raises(UsageError, match=f"--{next(iter(flags))} got"):
        options.parse(flags)


@given(st.text(), st.integers(1, 20))
def test_a_key_is_in_exactly_one_shard(key, count):
    assert sum(options.Shard(number, count).holds(key) for number in range(1, count + 1)) == 1


def test_a_write_that_fails_changes_no_file(tmp_path):
    (tmp_path / "baseline").write_text("kept")
    (tmp_path / "blocked").write_text("a file, so nothing can be written under it")
    with pytest.raises(CouldNotRun, match="Cannot write"):
        files.write_all({tmp_path / "baseline": "new", tmp_path / "blocked/other": "new"})
    assert (tmp_path / "baseline").read_text() == "kept"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["baseline", "blocked"]


def test_a_newer_format_is_refused():
    with pytest.raises(UsageError, match="schema 2; this Gatewright reads up to 1"):
        files.parse_stored('{"schema": 2}', dict, "file", schema=1)
