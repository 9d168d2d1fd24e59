import tomllib

import pytest
from gatewright.core.errors import UsageError
from gatewright.scaffold.toml_merge import Extend, merge
from hypothesis import given, settings
from hypothesis import strategies as st

PIECES = [
    "# the project\n[project]\nname   = 'x'  # kept\n",
    "[tool.ruff]\nline-length=99\n\n\n",
    '[tool.uv]\ndefault-groups = [\n    "docs", # why\n]\n',
    "[tool.uv.workspace]\nmembers = [ 'a' ]\n",
    "[build-system]\nrequires = []\n",
    "[[tool.mypy.overrides]]\nmodule = 'a'\n",
    "[tool.gatewright.gas]\n# a note\nmax-increase-percent = 1\n",
]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), unique=True), st.text(min_size=1, max_size=8))
def test_every_line_stays_in_its_order_and_a_second_merge_changes_nothing(pieces, name):
    def merged(text):
        text = merge(text, ["tool", "uv"], {"default-groups": Extend(["gatewright"])})
        return merge(text, ["tool", "gatewright", "packages", name], {"isolate": True, "owner": name})

    before = "".join(pieces)
    after = merged(before)
    remaining = iter(after.splitlines())
    assert all(line in remaining for line in before.splitlines())
    assert tomllib.loads(after)["tool"]["gatewright"]["packages"] == {name: {"isolate": True, "owner": name}}
    assert tomllib.loads(after)["tool"]["uv"]["default-groups"][-1] == "gatewright"
    assert merged(after) == after


@pytest.mark.parametrize(
    "text",
    [
        '[tool.uv]\nsources = { a = { path = "a" } }\n',
        '[tool.uv]\nsources.a = { path = "a" }\n',
        '[tool]\nuv = { sources = { a = { path = "a" } } }\n',
        '[tool.uv.sources.a]\npath = "a"',
    ],
)
def test_any_spelling_of_a_table_takes_a_key(text):
    merged = merge(text, ["tool", "uv", "sources"], {"b": {"path": "b", "editable": True}})
    assert tomllib.loads(merged)["tool"]["uv"]["sources"] == {"a": {"path": "a"}, "b": {"path": "b", "editable": True}}


def test_a_value_that_is_there_wins():
    text = "[a]\nisolate = false\n"
    assert merge(text, ["a"], {"isolate": True}) == text


def test_a_key_of_another_type_is_refused_with_the_lines_to_add():
    with pytest.raises(UsageError, match="by hand") as caught:
        merge("[a]\nb = 1\n", ["a", "b"], {"c": 2})
    assert caught.value.output == "[a.b]\nc = 2\n"
