"""`audit.quality` on whole repositories: roles, exemptions, flags and odd files."""

from hashlib import sha256

import pytest
from gatewright.core import workers
from gatewright.core.errors import UsageError
from gatewright.core.options import Shard
from gatewright.gates import docs
from gatewright.gates.audit import quality, roles, rules, scope, source
from gatewright.gates.audit.findings import Survey
from hypothesis import given
from hypothesis import strategies as st
from support import CHECKOUT, Repo

LOGS = "f();\nconsole.log(1);\n"
TWO_PACKAGES = {"a/package.json": {}, "a/src/x.ts": LOGS, "b/package.json": {}, "b/src/x.ts": "f();\n"}


def audit(repo, strict=False, **options):
    with repo.run(**options) as run:
        return quality.check(run, strict=strict)


def errors(repo, **options):
    return [check.id for check in audit(repo, **options).checks if check.bad]


def exempt(path, more=""):
    return f'[[tool.gatewright.audit.exemptions]]\nrule = "debug-log"\npath = "{path}"\nreason = "A report."\n{more}'


def test_the_command_says_what_ran_then_goes_red_without_showing_the_key(repo):
    result = repo.write({"src/a.ts": "f();\n"}).invoke("audit.quality")
    assert result.returncode == 0
    assert "Read 5 files with 12 rules (unfinished, " in result.stdout

    key = sha256(b"made up").hexdigest()
    result = repo.write({"src/a.ts": f'f();\nconst privateKey = "0x{key}"; // TODO\n'}).invoke("audit.quality")
    assert result.returncode == 1
    assert repo.outcomes("audit.quality")["private-key src/a.ts:2"] == "failed"
    written = [file.read_text() for file in (repo.root / ".gatewright").rglob("*") if file.is_file()]
    assert not any(key[:16] in text for text in [result.stdout, *written])


def test_workers_find_what_one_process_finds(repo, monkeypatch):
    rule = '[tool.gatewright.audit.scope.quiet]\nreason = "No."\npaths = ["a/"]\nnames = ["cons*"]\n'
    allowed = "// gatewright-allow debug-log: a report\nconsole.log(1);\n"
    pages = {"a.md": "[a](b.md#gone)", "b.md": "[b](c.md)", "bad.md": b"\0"}
    repo.write({**TWO_PACKAGES, **pages, "a/y.ts": allowed, "a/z.ts": b"\0", "a/x.png": b"\0"}).configure(rule)
    monkeypatch.setattr(workers, "LEAST_SHARE", 1)
    with repo.run(jobs=1) as alone, repo.run(jobs=2) as spread:
        for gate in (quality, scope, docs):
            assert (verdict := gate.check(alone)).outcome == "failed"
            assert gate.check(spread) == verdict


def test_a_failure_says_how_to_accept_a_finding(repo):
    assert "gatewright-allow" not in str(audit(repo).notes)
    assert "gatewright-allow RULE: reason" in audit(repo.write(TWO_PACKAGES)).notes[-1]


def test_a_warning_is_listed_and_fails_only_when_asked(repo):
    repo.write({"tests/a.py": "# TODO more\n"})
    verdict = audit(repo)
    assert verdict.outcome == "passed"
    rule, finding = verdict.tables[0].rows[0]
    assert (rule, finding.split()[0]) == ("unfinished", "tests/a.py:1")
    assert errors(repo, strict=True) == ["unfinished tests/a.py:1"]
    assert errors(repo.configure('audit.severity.unfinished = "error"')) == ["unfinished tests/a.py:1"]


def test_a_rule_that_is_off_is_listed_as_not_run(repo):
    verdict = audit(repo.write({"a.ts": LOGS}).configure('audit.severity.debug-log = "off"'))
    assert verdict.outcome == "passed"
    assert "debug-log" not in verdict.details["rules"]
    assert ("debug-log", "turned off") in [(each.id, each.reason) for each in verdict.not_run]


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("p/src/a.ts", "shipped"),
        ("p/src/docs/a.py", "shipped"),
        ("p/src/test/A.sol", "test"),
        ("p/checks/A.sol", "test"),
        ("p/src/a.spec.ts", "test"),
        ("p/script/A.sol", "tooling"),
        ("p/vitest.config.ts", "tooling"),
        ("p/src/a.min.js", "generated"),
        ("p/src/testing/a.ts", "shipped"),
    ],
)
def test_roles(repo, path, role):
    repo.write({"p/foundry.toml": '[profile.default]\ntest = "checks"'}).configure('audit.shipped = ["testing/"]')
    with repo.run() as run:
        assert roles.role_of(run, path) == role


def test_an_exemption_covers_only_what_it_names_and_is_recorded(repo):
    repo.write({"a.ts": "console.log(report);\nconsole.log(1);\n", "b.ts": LOGS})
    verdict = audit(repo.configure(exempt("a.ts", 'contains = "report"')))
    assert [check.id for check in verdict.checks if check.bad] == ["debug-log a.ts:2", "debug-log b.ts:2"]
    assert verdict.details["exempted"] == [{"rule": "debug-log", "file": "a.ts", "line": 1, "reason": "A report."}]


def test_a_stale_exemption_fails_unless_a_filter_hid_its_file(repo):
    repo.write({**TWO_PACKAGES, "a/src/x.ts": "f();\n"}).configure(exempt("a/src/x.ts"))
    assert errors(repo) == errors(repo, package=("a",)) == ["exemption pyproject.toml:5"]
    assert errors(repo, package=("b",)) == []
    assert errors(repo.configure(exempt("gone.ts")), package=("b",)) == ["exemption pyproject.toml:5"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (exempt("a.ts").replace('reason = "A report."', ""), "reason"),
        (exempt("a.ts").replace("A report.", " "), "reason"),
        (exempt("a.ts").replace("debug-log", "debug-logs"), "Did you mean `debug-log`"),
        ('audit.severity.todo = "off"', "`todo`, which is no rule"),
    ],
)
def test_wrong_settings_are_refused(repo, settings, message):
    with pytest.raises(UsageError, match=message):
        audit(repo.configure(settings))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("console.log(1); // gatewright-allow debug-log: a report\nconsole.log(2);", ["debug-log a.ts:2"]),
        ("// gatewright-allow debug-log: a reason that\n// goes on\nconsole.log(1);", []),
        ("/* gatewright-allow debug-log: */\nconsole.log(1);", ["debug-log a.ts:2", "exemption a.ts:1"]),
        ("// gatewright-allow debug-log: a report\nf();", ["exemption a.ts:1"]),
        ("// gatewright-allow debugging: a report\nf();", ["exemption a.ts:1"]),
        ('console.log("// gatewright-allow debug-log: a string");', ["debug-log a.ts:1"]),
    ],
)
def test_exemptions_in_comments(repo, text, expected):
    assert sorted(errors(repo.write({"a.ts": text}))) == expected


def test_filters_and_shards(repo):
    repo.write(TWO_PACKAGES)
    assert errors(repo, package=("b",)) == errors(repo, path=("b/src",)) == []
    assert errors(repo, path=("a/src/x.ts",)) == ["debug-log a/src/x.ts:2"]
    shards = [audit(repo, shard=Shard(number, 3)) for number in (1, 2, 3)]
    assert sum(each.details["files"] for each in shards) == audit(repo).details["files"]
    assert [check.package for each in shards for check in each.checks if check.bad] == ["a"]


def test_changed_reads_what_changed_and_everything_after_a_setting_or_a_deletion(repo):
    repo.write(TWO_PACKAGES).commit()
    with repo.run(changed=True) as run:
        assert not quality.foresee(run).absent
    assert audit(repo.write({"logo.png": b"\x89PNG\0"}), changed=True).outcome == "skipped"
    assert errors(repo.write({"b/src/new.ts": LOGS}), changed=True) == ["debug-log b/src/new.ts:2"]
    assert len(errors(repo, changed=True, base="no-such-ref")) == 2
    assert len(errors(repo.configure("seed = 2"), changed=True)) == 2
    repo.commit().git("rm", "-q", "b/src/x.ts")
    assert len(errors(repo, changed=True)) == 2


def test_files_as_people_save_them(repo):
    saved = {"bom.ts": LOGS.encode("utf-8-sig"), "cr lf.ts": LOGS.replace("\n", "\r\n").encode()}
    repo.write({**saved, "latin.ts": b"// caf\xe9\nconsole.log(1);", "logo.png": b"\x89PNG\0"})
    (repo.root / "link.ts").symlink_to("nowhere")
    assert errors(repo) == ["debug-log bom.ts:2", "debug-log cr lf.ts:2", "debug-log latin.ts:2"]


def test_text_that_cannot_be_read_is_an_error(repo, monkeypatch):
    monkeypatch.setattr(source, "MAX_PARSED_BYTES", 10_000)
    repo.write({"wide.ts": LOGS.encode("utf-16"), "wide.env": "A=1".encode("utf-16"), "huge.ts": "f();" * 3000})
    assert errors(repo) == ["unreadable huge.ts:1", "unreadable wide.env:1", "unreadable wide.ts:1"]


def test_minified_code_is_named_as_not_parsed(repo):
    repo.write({"bundle.js": "console.log(1);" * 20_000})
    assert ("bundle.js", "minified, so read only for secrets") in [(n.id, n.reason) for n in audit(repo).not_run]
    with repo.configure('audit.scope.ours = { reason = "No.", paths = ["*"], names = ["sweep"] }').run() as run:
        assert [check.id for check in scope.check(run).checks if check.bad] == ["ours bundle.js:1"]


PIECES = [*"\"'`{}();\n é😀#\\", "//", "/*", "*/", "try", "catch", "except:", "import ", "from ", "hex", "TODO", "f"]


@given(st.sampled_from(["a.sol", "a.ts", "a.jsx", "a.py"]), st.lists(st.sampled_from(PIECES), max_size=30))
def test_no_text_breaks_a_rule_or_moves_a_position(name, pieces):
    file, survey = source.Source(name, "".join(pieces)), Survey.of([], [], [])
    rules.apply(survey, file)
    assert all(kept in (" ", given) for kept, given in zip(file.code, file.text, strict=True))
    assert all(1 <= each.line <= file.text.count("\n") + 1 for each in survey.findings)


def test_this_project_passes_with_the_library_as_one_of_its_packages(tmp_path):
    repo = Repo.example(tmp_path)
    with repo.run() as run:
        for gate in (quality, scope, docs):
            assert gate.foresee(run) is None
            assert [(check.id, check.reason) for check in gate.check(run).checks if check.bad] == []
    repo.git("mv", "tools/gatewright", "library")
    verdict = audit(repo)
    assert [(check.id, check.reason) for check in verdict.checks if check.bad] == []
    assert verdict.details["rules"]["auth-bypass"] >= len(list(CHECKOUT.glob("tools/gatewright/src/*/core/**/*.py")))
