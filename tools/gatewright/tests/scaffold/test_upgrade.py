import json
from pathlib import Path

import pytest
from gatewright.scaffold.gather import File

CODE = "tools/gatewright/src/gatewright/__init__.py"
DROPPED = "tools/gatewright/src/gatewright/gates/docs/__init__.py"
WORKFLOW = ".github/workflows/ci.yml"
RECORD = "tools/gatewright/installed.json"


@pytest.fixture
def adopted(theirs, script, source, unlocked):
    """A repository that the next version, which `source` now is, differs from."""
    script("init", theirs.root)
    source |= {CODE: File(b"one = 11\n"), WORKFLOW: File(b"new\n"), "docs/new.md": File(b"# New\n")}
    del source[DROPPED]
    return theirs


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_unedited_files_are_replaced_added_and_removed(adopted, script, tree, line_end):
    adopted.write({name: content.replace(b"\n", line_end) for name, content in tree(adopted.root).items()})
    adopted.write({DROPPED.replace("__init__.py", "__pycache__/a.pyc"): "", "tools/gatewright/mine.py": "mine"})
    result = script("upgrade", adopted.root)
    assert result.returncode == 0 and "edited" not in result.stdout
    assert [adopted.read(name) for name in (CODE, WORKFLOW, "tools/gatewright/docs/new.md")] == [
        "one = 11\n",
        "new\n",
        "# New\n",
    ]
    assert not (adopted.root / DROPPED).parents[1].exists() and adopted.read("tools/gatewright/mine.py") == "mine"
    after = tree(adopted.root)
    assert "No unedited file differs" in script("upgrade", adopted.root).stdout and tree(adopted.root) == after


def test_edited_files_are_kept_and_named_until_they_are_settled(adopted, script):
    edits = dict.fromkeys([WORKFLOW, DROPPED, "tools/gatewright/docs/gas.md"], "edited\n")
    result = script("upgrade", adopted.write(edits).root)
    assert {name: adopted.read(name) for name in edits} == edits and adopted.read(CODE) == "one = 11\n"
    assert all(f"Kept {name}" in result.stdout for name in edits)
    assert adopted.read(f".gatewright/upgrade/{WORKFLOW}") == "new\n"
    assert f"Kept {WORKFLOW}" in script("upgrade", adopted.root).stdout
    assert WORKFLOW not in script("upgrade", adopted.write({WORKFLOW: "new\n"}).root).stdout


def test_a_deleted_workflow_stays_deleted_and_a_deleted_module_returns(adopted, script):
    for name in (CODE, WORKFLOW):
        (adopted.root / name).unlink()
    script("upgrade", adopted.root)
    assert adopted.read(CODE) == "one = 11\n" and not (adopted.root / WORKFLOW).exists()


def test_a_new_workflow_does_not_take_the_name_of_the_users(adopted, script, source):
    source[".github/workflows/weekly.yml"] = File(b"ours\n")
    script("upgrade", adopted.write({".github/workflows/weekly.yml": "mine\n"}).root)
    source[".github/workflows/weekly.yml"] = File(b"ours again\n")
    script("upgrade", adopted.root)
    assert adopted.read(".github/workflows/weekly.yml") == "mine\n"
    assert adopted.read(".github/workflows/gatewright-weekly.yml") == "ours again\n"


def test_a_dry_run_and_a_full_disk_change_nothing(adopted, script, tree, monkeypatch):
    before, write = tree(adopted.root), Path.write_bytes
    assert f"remove {DROPPED}" in script("upgrade", adopted.root, "--dry-run").stdout

    def full(path, content):
        if "ci.yml" in path.name:
            raise OSError(28, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", full)
    assert script("upgrade", adopted.root).returncode == 3 and tree(adopted.root) == before


def test_a_run_that_died_before_its_record_is_finished_by_the_next(adopted, script, tree):
    old_record = adopted.read(RECORD)
    script("upgrade", adopted.root)
    finished = tree(adopted.root)
    assert "Kept" not in script("upgrade", adopted.write({RECORD: old_record}).root).stdout
    assert tree(adopted.root) == finished


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"schema": 2}, "schema 2"),
        ({"version": "99.0"}, "Install a newer"),
        ({"files": {"tools/gatewright/../../tasks.py": "0"}}, "never writes"),
        (None, "cannot be told from your edits"),
    ],
)
def test_a_record_that_cannot_be_trusted_stops_it(adopted, script, tree, change, message):
    if change:
        adopted.write({RECORD: json.loads(adopted.read(RECORD)) | change})
    else:
        (adopted.root / RECORD).unlink()
    before, result = tree(adopted.root), script("upgrade", adopted.root)
    assert (result.returncode, tree(adopted.root)) == (2, before) and message in result.stdout


def test_the_lockfile_is_listed_when_it_follows(adopted, script, source):
    assert "uv.lock" not in script("upgrade", adopted.root).stdout
    manifest = "tools/gatewright/pyproject.toml"
    source[manifest] = File(b"# changed\n" + source[manifest].content)
    assert "relock uv.lock" in script("upgrade", adopted.root, "--dry-run").stdout
