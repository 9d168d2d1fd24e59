"""Installing dependencies only when what they were installed from, or the install itself, has changed."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from gatewright.core import files
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.toolchain import cache

_SCHEMA = 1


class Install:
    """`inputs` are the files to install from; `state` describes the result cheaply, and notices damage."""

    def __init__(
        self, run: Run, target: Path, inputs: Iterable[Path], settings: object, state: Callable[[], object]
    ) -> None:
        self._record = run.state / "installs" / cache.digest(str(target))
        self._inputs, self._settings, self._state = sorted(inputs), settings, state

    def is_fresh(self) -> bool:
        with suppress(OSError):
            return self._record.read_text() == cache.digest(self._wanted(), self._state())
        return False

    def ensure(self, what: str, install: Callable[[], object]) -> None:
        if self.is_fresh():
            return
        with files.locked(self._record.with_suffix(".lock"), f"another run to install {what}"):
            if self.is_fresh():
                return
            log.info("installing %s", what)
            self._record.unlink(missing_ok=True)
            wanted = self._wanted()  # before, so that an edit made meanwhile is noticed by the next run
            install()
            files.write(self._record, cache.digest(wanted, self._state()))

    def _wanted(self) -> object:
        return _SCHEMA, files.digest(Path("/"), map(str, self._inputs)), self._settings
