import fcntl
import os
import threading
from operator import call

import pytest
from gatewright.core import files, process, workers
from support import wait_until


@pytest.fixture(autouse=True)
def _small_shares(monkeypatch):
    monkeypatch.setattr(workers, "LEAST_SHARE", 2)


def test_results_keep_their_order():
    assert workers.spread(str, range(7), 3) == [*"0123456"]


def test_workers_start_only_where_there_is_enough_to_do():
    assert set(workers.spread(call, [os.getpid] * 3, 8)) == {os.getpid()}
    assert len(set(workers.spread(call, [os.getpid] * 4, 8)) - {os.getpid()}) == 2


def test_a_workers_error_is_raised_as_itself():
    with pytest.raises(ValueError, match="three"):
        workers.spread(int, ["1", "2", "three", "4"], 2)


def test_threads_of_one_run_take_turns_at_a_lock_in_silence(tmp_path, caplog):
    (counter := tmp_path / "count").write_text("0")

    def add(_):
        with files.locked(tmp_path / "lock", "another run"):
            counter.write_text(str(int(counter.read_text()) + 1))

    with caplog.at_level("INFO", "gatewright"):
        process.side_by_side(add, range(200), 8)
    assert (counter.read_text(), caplog.messages) == ("200", [])


def test_waiting_for_another_runs_lock_is_announced(tmp_path, caplog):
    def take():
        with files.locked(tmp_path / "lock", "another run"):
            pass

    with caplog.at_level("INFO", "gatewright"), (tmp_path / "lock").open("a") as theirs:
        fcntl.flock(theirs, fcntl.LOCK_EX)
        (waiter := threading.Thread(target=take)).start()
        wait_until(lambda: caplog.messages == ["waiting for another run"])
        assert waiter.is_alive()
    waiter.join()
