"""Wheels with one planted defect each, in real uv environments."""

import pytest

TYPED = {"kit/__init__.py": "def add(a: int, b: int) -> int:\n    return a + b\n", "kit/py.typed": ""}
# mypy is the slow row, so the tests that are not about types leave it out.
UNTYPED = "typed = false"


def test_a_sound_wheel_passes(gate, make):
    files = {**TYPED, "kit/__main__.py": "raise SystemExit(9)", "kit/cli.py": "def main() -> None: print(1)"}
    rows = gate(make.wheel(files, scripts=["kit = kit.cli:main"]))
    assert list(rows) == ["wheel", "sdist", "floors", "typed", "contents"]
    assert (rows.verdict.outcome, list(rows.skipped)) == ("passed", ["sdist"])
    assert rows["wheel"].data["configuration"].endswith("2 modules, 1 command")


TYPE_DEFECTS = {
    "import-untyped": {"kit/__init__.py": TYPED["kit/__init__.py"]},
    "no-untyped-call": {**TYPED, "kit/more.py": "def add(a, b): return a + b"},
    "attr-defined": {**TYPED, "kit/__init__.py": "from kit._a import A", "kit/_a.py": "class A: ..."},
    "any": {**TYPED, "kit/abi.py": 'import json\n__all__ = ["ABI"]\nABI = json.loads("[]")'},
}


@pytest.mark.parametrize(("code", "files"), TYPE_DEFECTS.items(), ids=TYPE_DEFECTS)
def test_what_a_strict_consumer_cannot_use(gate, make, code, files):
    assert gate(make.wheel(files)).red == {"typed": code}


RUN_DEFECTS = {
    "a deep module that does not parse": ({"kit/deep/__main__.py": "def ("}, "SyntaxError"),
    "a missing data file": ({"kit/abi.py": "open(__file__ + '.json')"}, "FileNotFoundError"),
    "an undeclared import in a function": ({"kit/a.py": "def f():\n  import yaml"}, "ModuleNotFoundError"),
    "a missing module in a function": ({"kit/a.py": "def f():\n  from . import gone"}, "ImportError"),
    "a name that __all__ only promises": ({"kit/a.py": "__all__ = ['gone']"}, "AttributeError"),
    "an exit while importing": ({"kit/a.py": "import os\nos._exit(0)"}, "exit"),
}


@pytest.mark.parametrize(("files", "code"), RUN_DEFECTS.values(), ids=RUN_DEFECTS)
def test_what_does_not_import(gate, make, files, code):
    assert gate(make.wheel({**TYPED, **files}), settings=UNTYPED).red == {"wheel": code, "floors": code}


def test_guarded_imports_are_optional(gate, make):
    guarded = """
        import sys
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            import yaml
        if sys.platform == "win32":
            import win32api
            from ._windows import console
        def f():
            import winreg
            try:
                import ujson
            except ImportError:
                pass
    """
    files = {"kit/__init__.py": guarded, "kit/_windows.py": "import pywintypes"}
    assert gate(make.wheel(files), settings=UNTYPED).verdict.outcome == "passed"


def test_a_wheel_without_modules_proves_nothing(gate, make):
    assert gate(make.wheel({}), settings=UNTYPED).red["wheel"] == "empty"


@pytest.mark.parametrize(("target", "code"), [("kit:gone", "AttributeError"), ("kit:add", "command")])
def test_a_console_script_must_start(gate, make, target, code):
    assert gate(make.wheel(TYPED, scripts=[f"kit = {target}"]), settings=UNTYPED).red["wheel"] == code


def test_floors_are_really_installed(gate, make, registry):
    registry.publish(make.wheel({"base.py": ""}, "base", "1.0"))
    registry.publish(make.wheel({"base.py": "NEW = 1"}, "base", "2.0"))

    def with_range(versions):
        files = {"kit.py": "def f():\n  from base import NEW"}
        return gate(make.wheel(files, metadata=[f"Requires-Dist: base{versions}"]), settings=UNTYPED)

    rows = with_range(">=1")
    assert rows.red == {"floors": "ImportError"}
    assert rows["floors"].data["configuration"].endswith("base 1.0")
    assert with_range("").red == {"floors": "no-floor"}
    assert with_range(">=2").red == {}


def test_a_dependency_of_a_dependency_must_be_declared(gate, make, registry):
    registry.publish(make.wheel({"inner.py": ""}, "inner"))
    registry.publish(make.wheel({"outer.py": ""}, "outer", metadata=["Requires-Dist: inner"]))
    path = make.wheel({"kit.py": "import inner"}, metadata=["Requires-Dist: outer>=1"])
    assert gate(path, settings=UNTYPED).red == {"wheel": "undeclared"}
    assert gate(path, settings=f'{UNTYPED}\nignore-imports = ["inner"]').red == {}


def test_only_a_submodule_may_count_on_an_extra(gate, make, registry):
    registry.publish(make.wheel({"fast.py": ""}, "fast"))
    extra = ["Provides-Extra: fast", 'Requires-Dist: fast>=1; extra == "fast"']
    assert not gate(make.wheel({**TYPED, "kit/a.py": "import fast"}, metadata=extra), settings=UNTYPED).red
    assert "wheel" in gate(make.wheel({"kit.py": "import fast"}, metadata=extra), settings=UNTYPED).red


def test_a_probe_runs_against_the_installed_package(gate, make, repo):
    repo.write({"use.py": "import kit\nassert kit.add('1', '1') == 2\n"})
    rows = gate(make.wheel(TYPED), probes=[str(repo.root / "use.py")])
    assert rows.red == {"wheel": "probe", "floors": "probe", "typed": "arg-type"}


def test_no_index_is_asked_for_a_workspace_only_package(gate, make, registry):
    rows = gate(make.wheel(TYPED, metadata=["Requires-Dist: Gatewright>=0.1"]))
    assert set(rows.red.values()) == {"private-dependency"}
    assert registry.asked == []


def test_published_and_an_outage(gate, make, registry):
    registry.publish(make.wheel({"served.py": "import gone"}, "served"))
    assert gate(published=["pypi:served@1.0"]).red["wheel"] == "ModuleNotFoundError"
    assert gate(published=["served==2.0"]).verdict.exit_code == 1
    registry.status = 503
    assert gate(published=["served==1.0"]).verdict.exit_code == 3
    assert gate(make.wheel(TYPED, metadata=["Requires-Dist: served>=1"])).verdict.exit_code == 3


def test_a_private_script_that_nothing_imports_may_need_other_tools(gate, make):
    script = {**TYPED, "kit/_dev/compile.py": "import solcx"}
    rows = gate(make.wheel(script), settings=UNTYPED)
    assert not rows.red and "`kit._dev.compile`" in rows["wheel"].data["configuration"]
    for name, text in (("kit/a.py", "LAZY = '._dev.compile'"), ("kit/__main__.py", "import click")):
        assert gate(make.wheel({**script, name: text}), settings=UNTYPED).red["wheel"] == "ModuleNotFoundError"


def test_what_a_dependency_pins_is_a_part_of_it(gate, make, registry):
    registry.publish(make.wheel({"core.py": ""}, "core"))
    registry.publish(make.wheel({"outer.py": ""}, "outer", metadata=["Requires-Dist: core==1.0"]))
    assert not gate(make.wheel({"kit.py": "import core"}, metadata=["Requires-Dist: outer>=1"]), settings=UNTYPED).red


def test_a_broken_dependency_is_blamed_once(gate, make, registry):
    registry.publish(make.wheel({"base.py": "import pkg_resources"}, "base"))
    files = {"kit/__init__.py": "import base", "kit/a.py": "", "kit/b.py": ""}
    row = gate(make.wheel(files, metadata=["Requires-Dist: base>=1"]), settings=UNTYPED)["wheel"]
    assert "Its dependency `base` lacks `pkg_resources`" in row.reason
    assert "more)" not in row.reason and "survey_script" not in row.output


def test_what_a_subpackage_imports_for_itself_is_no_export(gate, make):
    user = "from kit.sub.path import Path\ndef parse() -> str: return str(Path())"
    assert not gate(make.wheel({**TYPED, "kit/sub/__init__.py": user, "kit/sub/path.py": "class Path: ..."})).red
