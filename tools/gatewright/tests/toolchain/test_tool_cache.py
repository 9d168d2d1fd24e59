import subprocess
import sys

import pytest
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.toolchain import Missing, cache, node

FILL = """
import sys
from gatewright.core.toolchain import cache

def fill(folder):
    (folder / sys.argv[1]).touch()
    print("filling", flush=True)
    sys.stdin.read()
    (folder / "tool").touch()

print(sorted(path.name for path in cache.entry("kind/tool", fill, "tool").iterdir()))
"""


def filling(label):
    argv = [sys.executable, "-c", FILL, label]
    return subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_of_two_runs_at_once_one_fetches_and_both_get_all_of_it(empty_cache):
    first = filling("first")
    assert first.stdout.readline() == "filling\n"
    second = filling("second")
    second.stdin.close()
    with pytest.raises(subprocess.TimeoutExpired):
        second.wait(0.5)
    assert first.communicate()[0] == second.stdout.read() == "['.complete', 'first', 'tool']\n"
    assert second.wait() == 0


def test_what_a_killed_run_left_is_replaced(empty_cache):
    killed = filling("half")
    killed.stdout.readline()
    killed.kill()
    killed.communicate()
    assert not cache.has("kind/tool")
    assert filling("whole").communicate()[0] == "filling\n['.complete', 'tool', 'whole']\n"


def test_an_entry_that_lost_its_program_is_filled_again(empty_cache):
    def fill(folder):
        (folder / "tool").touch()

    (cache.entry("kind/tool", fill, "tool") / "tool").unlink()
    assert (cache.entry("kind/tool", fill, "tool") / "tool").exists()


def test_an_unusable_cache_folder_names_the_setting(empty_cache):
    empty_cache.parent.write_text("a file")
    with pytest.raises(CouldNotRun, match="GATEWRIGHT_CACHE_DIR"):
        cache.entry("kind/tool", print)


def test_an_answer_is_kept_until_its_file_changes(empty_cache, tmp_path):
    program = tmp_path / "program"
    program.write_text("1")
    assert cache.remembered(program, "version", lambda: "one") == "one"
    assert cache.remembered(program, "version", lambda: "asked again") == "one"
    program.write_text("22")
    assert cache.remembered(program, "version", lambda: "two") == "two"


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [("", {"offline": True}, "--offline"), ("downloads = false", {}, "downloads = false")],
)
def test_nothing_is_fetched_while_downloads_are_off(project, empty_cache, no_children, settings, options, cause):
    run = project.write({"pyproject.toml": f"[tool.gatewright.toolchain]\n{settings}"}).run(**options)
    no_children()
    with pytest.raises(Missing, match=f"ms 2.1.3 is not installed.*{cause}.*doctor --install"):
        node.tool(run, "ms", "2.1.3")


@pytest.mark.parametrize(("name", "version"), [("../up", "1"), ("--global", "1"), ("ms", "../1"), ("ms", "")])
def test_a_name_or_version_that_npm_would_misread_is_refused(project, name, version):
    with pytest.raises(UsageError, match="not an npm package"):
        node.tool(project.run(), name, version)
