"""The time and memory of one whole command, with Gatewright's own share apart from that of the tools it starts."""

import json
import shlex
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from support import Repo

_METERED = Path(__file__).with_name("metered.py")


class Cost(NamedTuple):
    """`own_*` is of the Nox or Invoke process alone, without the audits' workers. `cpu` is of every process."""

    work: str
    seconds: float
    cpu: float
    own_cpu: float
    own_mb: float
    largest_mb: float

    HEADER = "| command | time | CPU | own CPU | own memory | largest process |\n|---|--:|--:|--:|--:|--:|"

    @property
    def line(self) -> str:
        return f"| {self.work} | {self.seconds:.2f} s | {self.cpu:.2f} s | {self.own_cpu:.2f} s | {self.memory} |"

    @property
    def memory(self) -> str:
        return f"{self.own_mb:,.0f} MB | {self.largest_mb:,.0f} MB"


class Growth(NamedTuple):
    """One command at two sizes. Time that grows no faster than the job grows less than tenfold."""

    tenth: Cost
    whole: Cost

    HEADER = (
        "| work | time at a tenth | time | CPU (growth) | own CPU (growth) | own memory | largest process |\n"
        "|---|--:|--:|--:|--:|--:|--:|"
    )

    @property
    def line(self) -> str:
        small, large = self
        pairs = ((small.cpu, large.cpu), (small.own_cpu, large.own_cpu))
        cpu = " | ".join(f"{after:.2f} s ({after / before:.1f}x)" for before, after in pairs)
        return f"| {large.work} | {small.seconds:.2f} s | {large.seconds:.2f} s | {cpu} | {large.memory} |"


def growth(costs: Callable[[Path, int], Iterator[Cost]], folder: Path, size: int) -> Iterator[Growth]:
    """`costs` builds a repository of a given size, and times commands in it."""
    at_both = (costs(folder / f"{costs.__name__}{each}", each) for each in (size // 10, size))
    return (Growth(*pair) for pair in zip(*at_both, strict=True))


def cost(
    repo: Repo, command: str, about: str = "", *, code: int = 0, until: str = "", env: Mapping[str, str] = {}
) -> Cost:
    """Of a command that has to exit with `code`; or of one that stays, until it prints `until`."""
    report, started, lines = repo.root / ".git/cost.json", time.perf_counter(), []
    with repo.start("python", "-P", _METERED, report, *shlex.split(command), env=env) as child:
        for line in child.stdout:
            lines.append(line)
            if until and until in line:
                break
        seconds = time.perf_counter() - started
        if until:
            child.send_signal(signal.SIGINT)
        output = "".join(lines) + child.stdout.read()
    assert until in output if until else child.returncode == code, f"{command}: {child.returncode}\n{output[-4000:]}"
    return Cost(", ".join(filter(None, [f"`{command}`", about])), seconds, *json.loads(report.read_text()))
