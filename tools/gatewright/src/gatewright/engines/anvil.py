"""One native anvil, on a port that the system chose and a private socket."""

from __future__ import annotations

import signal
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from gatewright.core import environment, files, process
from gatewright.core.errors import CouldNotRun
from gatewright.core.run import Run
from gatewright.core.toolchain import foundry
from gatewright.engines.chain.rpc import Disconnected, Rpc

_LOG_LINES = 25
_SILENCE_SECONDS = 2.0


class Anvil:
    """Inside its `with` block the node answers at `url` and through `rpc`; after it, nothing is left."""

    url: str
    rpc: Rpc

    def __init__(self, run: Run, *args: str, port: int = 0) -> None:
        self.port = port
        self._run, self._args = run, args
        self._cleanup = ExitStack()

    def __enter__(self) -> Anvil:
        binary = foundry.tool(self._run, "anvil").path
        with ExitStack() as cleanup:
            folder = Path(cleanup.enter_context(socket_folder()))
            self.rpc = cleanup.enter_context(closing(Rpc(str(folder / "anvil"))))
            ours = ["--host", "127.0.0.1", "--port", str(self.port), "--ipc", self.rpc.path]
            self._summary = folder / "summary.json"
            written: process.Argv = ["--cache-path", folder / "states", "--config-out", self._summary]
            argv: process.Argv = [binary, *ours, *written, *self._args]
            # Its own folder, because anvil loads any .env that it finds, endpoints and keys included.
            child = process.Child(argv, env=environment.for_tests(self._run), cwd=folder)
            self._child = cleanup.enter_context(child)
            self.pid = child.pid
            self._wait_until_ready()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def death(self) -> CouldNotRun | None:
        """How it ended, if it has. A killed process takes a moment to exit, so one that is silent is waited for."""
        deadline = time.monotonic() + (0 if self._answers(_SILENCE_SECONDS) else _SILENCE_SECONDS)
        while (code := self._child.poll()) is None:
            if time.monotonic() >= deadline:
                return None
            time.sleep(0.005)
        remedy = "If memory ran out, use fewer --jobs or less `history`." if code == -signal.SIGKILL else ""
        return self.trouble(f"anvil {process.ending(code)}.", remedy)

    def private_keys(self) -> dict[str, str]:
        """The keys of its funded accounts, by lower-case address."""
        summary = files.read_json(self._summary, dict[str, Any])
        return dict(zip(map(str.lower, summary["available_accounts"]), summary["private_keys"], strict=True))

    def trouble(self, problem: str, remedy: str = "") -> CouldNotRun:
        """An error that carries the end of the node's log."""
        lines = [line for line, _ in groupby(self._child.tail().splitlines())]  # it logs every call
        return CouldNotRun(problem, remedy, output="\n".join(lines[-_LOG_LINES:]))

    def _wait_until_ready(self) -> None:
        limit = self._run.config.chain.start_timeout
        deadline = time.monotonic() + limit
        while not self._is_ready(max(deadline - time.monotonic(), 0.001)):
            process.check_interrupted()
            if (code := self._child.poll()) is not None:
                raise self.trouble(f"anvil {process.ending(code)} before it was ready.", "See its output.")
            if time.monotonic() > deadline:
                raise self.trouble(
                    f"anvil did not answer within {limit:g} s.",
                    "If it is only slow, raise `start-timeout` in [tool.gatewright.chain].",
                )
            time.sleep(0.004)
        self.url = f"http://127.0.0.1:{self.port}"

    def _is_ready(self, seconds: float) -> bool:
        """Judged by a call and by the system's list of sockets, since `--quiet` hides the banner."""
        import psutil

        if not self._answers(seconds):
            return False
        with suppress(psutil.Error):
            for connection in psutil.Process(self.pid).net_connections("tcp4"):
                if connection.status == psutil.CONN_LISTEN:
                    self.port = connection.laddr.port
                    return True
        return False

    def _answers(self, seconds: float) -> bool:
        with suppress(Disconnected), closing(Rpc(self.rpc.path, seconds)) as probe:
            return bool(probe.call("eth_chainId"))
        return False


def socket_folder() -> tempfile.TemporaryDirectory[str]:
    """A private folder whose path is short enough for a Unix socket, which allows about 100 bytes."""
    usual = tempfile.gettempdir()
    return tempfile.TemporaryDirectory(prefix="gatewright-", dir=usual if len(usual.encode()) < 70 else "/tmp")
