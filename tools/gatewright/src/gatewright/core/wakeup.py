"""Python runs handlers in the main thread, but a suspended run that is killed gets the signal in any thread.

The main thread would go on waiting for its child. SIGURG, which means nothing here, ends the wait.
"""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def main_thread_woken() -> Iterator[None]:
    reader, writer = os.pipe()
    os.set_blocking(writer, False)

    def nudge(main: int) -> None:
        while arrived := os.read(reader, 1):
            if arrived[0] != signal.SIGURG:
                signal.pthread_kill(main, signal.SIGURG)
        os.close(reader)

    signal.signal(signal.SIGURG, lambda *_: None)
    threading.Thread(target=nudge, args=[threading.get_ident()], daemon=True).start()
    before = signal.set_wakeup_fd(writer)
    try:
        yield
    finally:
        signal.set_wakeup_fd(before)
        os.close(writer)
