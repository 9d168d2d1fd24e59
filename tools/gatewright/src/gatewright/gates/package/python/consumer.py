"""A throwaway virtual environment that holds one artifact and what it declares, and nothing else."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gatewright.core import environment, files, process
from gatewright.core.run import Run
from gatewright.core.toolchain import cache, python, uv
from gatewright.gates.package import outage
from gatewright.gates.package.children import child, slot

# A consumer has none of the workspace's ways to bend a resolution.
_PLAIN = ("--no-sources", "--resolution", "highest")
_UNBENT = dict.fromkeys(("UV_CONSTRAINT", "UV_OVERRIDE", "UV_EXCLUDE"), "")


class Consumer(NamedTuple):
    """`home` is kept between runs for its caches; `folder` is this run's empty working directory."""

    run: Run
    home: Path
    folder: Path
    version: str

    @property
    def python(self) -> Path:
        return self.home / "venv/bin/python"

    @property
    def bytecode(self) -> Path:
        return self.home / "bytecode"

    def install(self, what: str, wanted: Sequence[str | Path], cause_and_fix: str, *, lowest: bool = False) -> None:
        resolution = (*_PLAIN[:2], "lowest-direct") if lowest else _PLAIN
        arguments: process.Argv = ["pip", "install", "--python", self.python, *resolution, "--", *wanted]
        outage.require(call_uv(self.run, arguments, self.folder), f"Installing {what}", cause_and_fix)

    def start(self, argv: process.Argv, timeout: float = 600) -> process.Result:
        env = python.PythonEnv(self.home / "venv", self.version).env(environment.for_tests(self.run))
        return child(self.run, argv, self.folder, {**env, "PYTHONPYCACHEPREFIX": str(self.bytecode)}, timeout=timeout)

    def interpret(self, *arguments: str | Path) -> process.Result:
        return self.start([self.python, "-I", "-X", f"pycache_prefix={self.bytecode}", *arguments])


@contextmanager
def fresh(run: Run, name: str, row: str, version: str) -> Iterator[Consumer]:
    """Made anew, but at the same path each time: compiling web3's bytecode again would take seconds."""
    base = python.interpreter(run, version)
    home = cache.root() / "consumers" / f"{name}-{row}-{version}"
    with files.locked(home / "lock", f"another package gate on {name}"):
        shutil.rmtree(home / "venv", ignore_errors=True)
        consumer = Consumer(run, home, run.scratch("consumer", outside=True), base.version)
        try:
            arguments: process.Argv = ["venv", "--no-project", "--python", base.path, home / "venv"]
            call_uv(run, arguments, consumer.folder, UV_VENV_SEED="0").require("uv venv")
            yield consumer
        finally:
            shutil.rmtree(home / "venv", ignore_errors=True)


def call_uv(run: Run, arguments: process.Argv, cwd: Path, **variables: str) -> process.Result:
    with slot(run):
        return uv.call(run, arguments, cwd, NO_COLOR="1", UV_COMPILE_BYTECODE="0", **_UNBENT, **variables)
