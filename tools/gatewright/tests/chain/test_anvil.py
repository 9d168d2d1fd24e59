import socket
import sys
import textwrap
from pathlib import Path

import pytest
from gatewright.core import process
from gatewright.core.errors import CouldNotRun
from gatewright.core.toolchain import foundry
from gatewright.engines.anvil import Anvil
from support import is_gone, wait_until


@pytest.fixture
def run(repo):
    with repo.run() as run:
        yield run


@pytest.fixture
def stand_in(run, tmp_path, monkeypatch):
    """Puts a Python program in anvil's place. In it, `ANVIL` is the real command line."""
    real = foundry.tool(run, "anvil")

    def install(body):
        program = tmp_path / "anvil"
        head = f"import os, signal, subprocess, sys, time\nANVIL = [{str(real.path)!r}, *sys.argv[1:]]\n"
        program.write_text(f"#!{sys.executable}\n{head}{textwrap.dedent(body)}")
        program.chmod(0o755)
        monkeypatch.setattr(foundry, "tool", lambda *_: real._replace(path=program))

    return install


def test_a_quiet_node_is_found_ready_on_a_port_of_its_own(run):
    with Anvil(run, "--quiet") as one, Anvil(run, "--chain-id", "5") as other:
        assert (one.rpc.call("eth_chainId"), other.rpc.call("eth_chainId")) == ("0x7a69", "0x5")
        assert one.port != other.port
        socket.create_connection(("127.0.0.1", one.port)).close()


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_any_way_out_stops_it_and_frees_the_port_though_a_client_is_connected(run, error):
    with socket.socket() as client:
        with pytest.raises(error), Anvil(run) as node:
            client.connect(("127.0.0.1", node.port))
            client.sendall(b"POST / HTTP/1.1\r\n")
            raise error
        assert is_gone(node.pid)
        assert not Path(node.rpc.path).parent.exists()
        socket.create_server(("127.0.0.1", node.port)).close()


def test_an_early_exit_is_told_with_its_output(run):
    with pytest.raises(CouldNotRun, match="exited with 2 before it was ready") as caught, Anvil(run, "--nonsense"):
        pass
    assert "--nonsense" in caught.value.output


def test_a_slow_start_is_told_apart_and_cleaned_up(repo, stand_in):
    stand_in("print('warming up', os.getpid(), file=sys.stderr, flush=True); time.sleep(60)")
    repo.configure("chain.start-timeout = 1")
    with repo.run() as run, pytest.raises(CouldNotRun, match=r"within 1 s.*start-timeout") as caught, Anvil(run):
        pass
    assert is_gone(int(caught.value.output.removeprefix("warming up")))


def test_it_keeps_answering_after_printing_more_than_a_pipe_holds(run):
    with Anvil(run) as node:
        for _ in range(20):
            assert set(node.rpc.batch(*[["eth_blockNumber"]] * 500)) == {"0x0"}  # each logs its 16 bytes


def test_one_that_ignores_signals_is_killed(run, stand_in, monkeypatch):
    monkeypatch.setattr(process.Child.stop, "__defaults__", (0.1,))
    stand_in("signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM}); os.execv(ANVIL[0], ANVIL)")
    with Anvil(run) as node:
        assert node.death() is None
    wait_until(lambda: is_gone(node.pid))


def test_a_temporary_folder_too_long_for_a_socket_is_no_obstacle(run, tmp_path, monkeypatch):
    deep = tmp_path / ("long" * 30)
    deep.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(deep))
    with Anvil(run) as node:
        assert node.rpc.call("eth_blockNumber") == "0x0"
