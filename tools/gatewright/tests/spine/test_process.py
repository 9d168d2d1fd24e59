import signal
import sys
import threading

import psutil
import pytest
from gatewright.core import process, secrets
from gatewright.core.errors import CouldNotRun, Interrupted
from support import is_gone, wait_until

# A suite whose command starts a child of its own, in another session, and records both pids.
FAMILY = """
    import os, pathlib, subprocess, sys, time
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"], start_new_session=True)
    pathlib.Path("pids.tmp").write_text(f"{os.getpid()} {child.pid}")
    pathlib.Path("pids.tmp").rename("pids")
    time.sleep(300)
"""


def python(code):
    return [sys.executable, "-c", code]


def test_arguments_reach_the_child_unsplit():
    words = ["a b", "$HOME", "; exit 1", "*"]
    result = process.run([*python("import sys; print(sys.argv[1:])"), *words], env={})
    assert result.stdout.strip() == str(words)


def test_a_child_that_writes_more_than_a_pipe_holds_is_not_blocked():
    with process.Child(python("print('x' * 5_000_000); print('done')"), env={}) as child:
        wait_until(lambda: child.poll() == 0)
        assert child.tail().endswith("done")
        assert len(child.tail()) < 20_000


def test_a_child_past_its_deadline_is_stopped_and_says_so():
    result = process.run(python("import time; time.sleep(300)"), env={}, timeout=0.1)
    assert not result.ok
    assert "deadline" in result.ending


def test_a_child_that_ignores_polite_signals_is_killed():
    stubborn = "from signal import *; [signal(s, SIG_IGN) for s in (SIGINT, SIGTERM)]; print('up', flush=True); pause()"
    with process.Child(python(stubborn), env={}) as child:
        wait_until(child.tail)
        child.stop(grace=0.1)
        assert child.poll() == -signal.SIGKILL


def test_what_a_finished_child_left_running_is_ended():
    result = process.run(["/bin/sh", "-c", "sleep 300 & echo $!"], env={"PATH": "/bin:/usr/bin"})
    assert wait_until(lambda: is_gone(int(result.stdout)))


def test_a_signal_that_another_thread_gets_ends_the_wait_for_a_child():
    """As `kill %1` after Ctrl-Z can arrive."""
    threading.Timer(0.2, lambda: signal.pthread_kill(threading.get_ident(), signal.SIGTERM)).start()
    with process.Child(python("import time; time.sleep(20)"), env={}) as child:
        with pytest.raises(Interrupted), process.interruptible():
            child.wait()
        assert wait_until(lambda: child.poll() is not None) and child.poll() < 0


def test_a_missing_program_is_named():
    with pytest.raises(CouldNotRun, match="Cannot start no-such-program"):
        process.run(["no-such-program"], env={})


def test_output_for_people_is_masked():
    secrets.register("http://user:hunter2hunter2@127.0.0.1:1/v2/Tok3nInThePath?key=Tok3nInTheQuery")
    result = process.run(python("print('hunter2hunter2 Tok3nInThePath Tok3nInTheQuery')"), env={})
    assert result.output == "*** *** ***"


@pytest.mark.parametrize(
    ("number", "command"),
    [
        (signal.SIGINT, ["invoke", "suites.run"]),
        (signal.SIGTERM, ["invoke", "verify", "--only", "slow"]),
        (signal.SIGKILL, ["invoke", "suites.run"]),
    ],
    ids=["ctrl-c", "sigterm", "kill-9"],
)
def test_a_stopped_run_leaves_no_process_and_no_green_receipt(repo, number, command):
    repo.configure('suites.slow = { command = ["python", "slow.py"], exit-code-only = true }')
    assert repo.write({"slow.py": ""}).invoke("suites.run").returncode == 0
    repo.write({"slow.py": FAMILY})
    with repo.start(*command) as run:
        wait_until((repo.root / "pids").exists)
        run.send_signal(number)
        output = run.communicate()[0]
    assert wait_until(lambda: all(is_gone(int(pid)) for pid in repo.read("pids").split()))
    assert wait_until(lambda: not list((repo.root / ".gatewright/tmp").iterdir()))
    assert run.returncode in (128 + number, -number)
    assert "Traceback" not in output
    assert repo.receipt("slow")["outcome"] == "interrupted"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_nox_with_its_parallel_jobs_and_later_sessions(repo, number):
    slow = "import pathlib, time\ndef test_slow():\n    pathlib.Path('up').touch()\n    time.sleep(300)\n"
    repo.write({"tests/test_a.py": slow, "b/pyproject.toml": "", "b/test_b.py": slow})
    with repo.start("nox", "-s", "unit", "lint") as run:
        wait_until(lambda: (repo.root / "up").exists() and (repo.root / "b/up").exists())
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(number)
        output = run.communicate()[0]
    assert wait_until(lambda: all(is_gone(each.pid) for each in family))
    assert run.returncode != 0
    assert "Traceback" not in output
    assert "session lint" not in output
    assert repo.receipt("unit")["outcome"] == "interrupted"
