"""The one supervisor: every child starts here, in its own process group, and none outlives the run."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Literal, NamedTuple, TypeVar

from gatewright.core import secrets
from gatewright.core.errors import CouldNotRun, GatewrightError, Interrupted
from gatewright.core.reaper import descendant_groups, signal_groups
from gatewright.core.wakeup import main_thread_woken

T = TypeVar("T")
R = TypeVar("R")
Argv = Sequence[str | Path]

DEFAULT_TIMEOUT = 3600.0
GRACE_SECONDS = 3.0
_TAIL_BYTES = 16_000

_children: set[Child] = set()
_starting = threading.Lock()
_stop_signal: int | None = None


class Result(NamedTuple):
    """A finished child. `stdout` and `stderr` are for parsers; `output` is their masked end, for people."""

    code: int
    stdout: str
    stderr: str
    seconds: float
    timed_out: bool

    @property
    def ok(self) -> bool:
        return self.code == 0 and not self.timed_out

    @property
    def output(self) -> str:
        streams = (secrets.mask(text[-2 * _TAIL_BYTES :])[-_TAIL_BYTES:] for text in (self.stdout, self.stderr))
        return "\n".join(filter(None, map(str.strip, streams)))

    @property
    def ending(self) -> str:
        """How it ended, to follow the tool's name in a sentence."""
        return f"was stopped at its deadline, after {self.seconds:.0f} s" if self.timed_out else ending(self.code)

    def require(self, what: str, remedy: str = "", error: type[GatewrightError] = CouldNotRun) -> Result:
        """Return this result if the child succeeded, else raise `error` with its output."""
        if not self.ok:
            raise error(f"{what} {self.ending}.", remedy, output=self.output)
        return self


def ending(code: int) -> str:
    if code < 0:
        return f"was killed by {signal.Signals(-code).name}"
    return f"exited with {code}"


class Child:
    """A running child; leaving its `with` block ends its whole process group.

    Output goes to unlinked files, so a chatty child never blocks and nothing stays on disk. With
    `streams="pipe"` the caller talks to the child through `stdin` and `stdout`; with `"terminal"` the
    child shares ours.
    """

    def __init__(
        self,
        argv: Argv,
        *,
        env: Mapping[str, str],
        cwd: Path | None = None,
        streams: Literal["capture", "pipe", "terminal"] = "capture",
        stdin: IO[bytes] | None = None,
    ) -> None:
        self._logs = [tempfile.TemporaryFile() for _ in range(2)]  # noqa: SIM115 - closed by __exit__
        self._stopping = threading.Lock()
        self._started = time.monotonic()
        wiring: dict[str, tuple[IO[bytes] | int | None, ...]] = {
            "capture": (stdin or subprocess.DEVNULL, *self._logs),
            "pipe": (subprocess.PIPE, subprocess.PIPE, self._logs[1]),
            "terminal": (None, None, None),
        }
        with _starting:
            check_interrupted()
            reaper = _reaper()
            try:
                self._process = _spawn(argv, env, cwd, *wiring[streams], reaper=reaper)
            except CouldNotRun:
                _tell(reaper, "?")
                raise
            self.pid = self._process.pid
            _tell(reaper, f"+{self.pid}")
            _children.add(self)
        self.stdin, self.stdout = self._process.stdin, self._process.stdout

    def __enter__(self) -> Child:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        for stream in (*self._logs, self.stdin, self.stdout):
            if stream:
                with suppress(BrokenPipeError):
                    stream.close()

    def poll(self) -> int | None:
        """The exit code, negative for a signal; None while it runs."""
        return self._process.poll()

    def tail(self) -> str:
        """The masked end of what it has printed so far."""
        return Result(0, *self._read(2 * _TAIL_BYTES), seconds=0, timed_out=False).output

    @contextmanager
    def deadline(self, seconds: float | None, grace: float = GRACE_SECONDS) -> Iterator[threading.Event]:
        """Stop it if the block takes longer than `seconds`. The event says whether it did."""
        late = threading.Event()

        def expire() -> None:
            late.set()
            self.stop(grace)

        timer = threading.Timer(threading.TIMEOUT_MAX if seconds is None else seconds, expire)
        timer.daemon = True
        timer.start()
        try:
            yield late
        finally:
            timer.cancel()

    def wait(self, timeout: float | None = DEFAULT_TIMEOUT) -> Result:
        """Wait for its end, stopping it at the deadline."""
        with self.deadline(timeout) as late:  # `Popen.wait(timeout)` polls, and adds up to 50 ms to every child
            code = self._process.wait()
        check_interrupted()
        return Result(code, *self._read(), seconds=time.monotonic() - self._started, timed_out=late.is_set())

    def stop(self, grace: float = GRACE_SECONDS) -> None:
        """Ask it to end, wait at most `grace` seconds, then kill whatever is left."""
        with self._stopping:
            if self not in _children:
                return
            groups = {self.pid}
            if self.poll() is None:
                groups |= descendant_groups(self.pid)
                signal_groups(groups, signal.SIGTERM)
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(grace)
            signal_groups(groups, signal.SIGKILL)
            self._process.wait()
            _tell(_reaper(), f"-{self.pid}")
            _children.discard(self)

    def _read(self, last: int = sys.maxsize) -> tuple[str, str]:
        def read(log: IO[bytes]) -> str:
            # pread, because the child shares this file's offset.
            size = os.fstat(log.fileno()).st_size
            return os.pread(log.fileno(), min(size, last), max(0, size - last)).decode(errors="replace")

        return read(self._logs[0]), read(self._logs[1])


def run(
    argv: Argv,
    *,
    env: Mapping[str, str],
    cwd: Path | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    stdin: str = "",
    terminal: bool = False,
) -> Result:
    """Run a child to its end. A non-zero exit is the caller's to judge; see `Result.require`."""
    with tempfile.TemporaryFile() as feed:
        feed.write(stdin.encode())
        feed.seek(0)
        with Child(argv, env=env, cwd=cwd, streams="terminal" if terminal else "capture", stdin=feed) as child:
            return child.wait(timeout)


def side_by_side(work: Callable[[T], R], items: Iterable[T], jobs: int) -> list[R]:
    """`work` on each item, at most `jobs` at once. Results keep the items' order."""
    items = list(items)
    if jobs == 1 or len(items) <= 1:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(jobs)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def remove_after_death(folder: Path) -> None:
    """Have `folder` removed if this process ends and leaves it behind."""
    if "\n" not in str(folder):
        with _starting:
            _tell(_reaper(), str(folder))


def check_interrupted() -> None:
    """Raise in any thread once a stop signal has arrived. Call it in loops that start no child."""
    if _stop_signal is not None:
        raise Interrupted(_stop_signal)


@contextmanager
def interruptible() -> Iterator[None]:
    """Within the block, Ctrl-C, SIGTERM and SIGHUP end every child and raise `Interrupted`."""
    global _stop_signal

    def stop_children() -> None:
        with _starting:
            children = list(_children)
        for child in children:
            threading.Thread(target=child.stop).start()

    def handle(number: int, _: object) -> None:
        global _stop_signal
        if _stop_signal is None:  # `uv run` forwards a copy of the signal, which must not cut clean-up short
            _stop_signal = number
            threading.Thread(target=stop_children).start()
            raise Interrupted(number)

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    try:
        with main_thread_woken():
            yield
    except KeyboardInterrupt:  # a library may raise its own in place of ours
        raise Interrupted(_stop_signal or signal.SIGINT) from None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        _stop_signal = None


def _spawn(
    argv: Argv,
    env: Mapping[str, str],
    cwd: Path | None,
    *streams: IO[bytes] | int | None,
    reaper: subprocess.Popen[bytes] | None = None,
) -> subprocess.Popen[bytes]:
    stdin, stdout, stderr = streams
    # The child names itself, since we may be killed before we learn its id. One write takes no lock, so it is
    # safe beside threads. It slows the start a little, which git, being brief and frequent, is spared.
    named = argv[0] != "git"
    announce = (lambda: _tell(reaper, f"?{os.getpid()}")) if named and reaper and reaper.poll() is None else None
    try:
        return subprocess.Popen(
            argv,
            env=env,
            cwd=cwd,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            preexec_fn=announce,
        )
    except OSError as error:
        raise CouldNotRun(
            f"Cannot start {error.filename or argv[0]}: {error.strerror}.",
            "Install it or correct the command; `invoke doctor` lists the tools.",
        ) from None


@cache
def _reaper() -> subprocess.Popen[bytes]:
    script = Path(__file__).with_name("reaper.py")
    env = {name: value for name, value in os.environ.items() if name.endswith("LD_LIBRARY_PATH")}
    return _spawn(
        [sys.executable, "-I", "-S", script, *sys.path], env, None, subprocess.PIPE, *[subprocess.DEVNULL] * 2
    )


def _tell(reaper: subprocess.Popen[bytes], line: str) -> None:
    assert reaper.stdin
    with suppress(BrokenPipeError):
        os.write(reaper.stdin.fileno(), os.fsencode(f"{line}\n"))
