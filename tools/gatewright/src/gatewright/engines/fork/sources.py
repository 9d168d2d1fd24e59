"""Where each chain's answers can come from in this run: an endpoint, a local origin, or only its cache."""

from contextlib import ExitStack
from pathlib import Path

from gatewright.core import environment
from gatewright.core.errors import CouldNotRun, UsageError
from gatewright.core.run import Run
from gatewright.engines.fork import caches, endpoints
from gatewright.engines.fork.endpoints import Endpoint
from gatewright.engines.fork.origin import Origin
from gatewright.engines.fork.store import FILE


class Source:
    """One chain of the configuration. `block` is None where the table has no number."""

    def __init__(self, run: Run, name: str, block: int | None = None) -> None:
        self.run, self.name, self.settings = run, name, run.config.fork[name]
        configured = self.settings.block if isinstance(self.settings.block, int) else None
        self.block = configured if block is None else block
        self.folder: Path = caches.chain_folder(run, name)
        self.fingerprint = ""
        self.cleanup = ExitStack()
        self._endpoint = None if self.settings.origin or run.options.offline else endpoints.find(run, name)
        self._origin: Origin | None = None

    @property
    def reachable(self) -> bool:
        return not self.run.options.offline and bool(self._endpoint or self.settings.origin)

    @property
    def lacking(self) -> CouldNotRun | None:
        """The error for a chain that has neither an endpoint nor a cache."""
        if self.reachable or (self.folder / str(self.block) / FILE).is_file():
            return None
        cache = "is unpinned, so it has no cache" if self.block is None else f"has no cache of block {self.block}"
        return self.unreachable(f"The fork `{self.name}` {cache}")

    def check(self) -> None:
        """Refuse a chain without a pin, and a run that would hand the endpoint's key to the tests."""
        if self.block is None and self.settings.block != "latest":
            raise UsageError(
                f"[tool.gatewright.fork.{self.name}] pins no block, so no two runs would test the same state.",
                f'Run `invoke fork.pin --chain {self.name}`, or ask for an unpinned fork with `block = "latest"`.',
            )
        if self.run.lane == "live":
            return
        if passed := environment.for_tests(self.run).keys() & endpoints.needed(self.run, self.name):
            raise UsageError(
                f"{min(passed)} holds the endpoint of `{self.name}` or its key, and would reach the tests.",
                "Only the fork cache sees its value: take it out of `pass-env` and `env`.",
            )

    def identify(self) -> None:
        """Learn the fingerprint of a local origin, which its caches must match."""
        if self.settings.origin and self.block is not None:
            self._origin = Origin(self.run, self.name, self.block, self.cleanup)
            self.fingerprint = self._origin.fingerprint()

    def endpoint(self) -> Endpoint:
        """For a miss. A chain without an endpoint of its own has nothing to fall back to."""
        if self.reachable and (found := self._origin.endpoint() if self._origin else self._endpoint):
            return found
        raise self.unreachable("It is not in the cache")

    def unreachable(self, problem: str) -> CouldNotRun:
        if self.run.options.offline:
            return CouldNotRun(f"{problem}, and the run is offline.", "Run once without --offline.")
        return CouldNotRun(f"{problem}, and no endpoint is set.", endpoints.remedy(self.run, self.name))


def names(run: Run) -> list[str]:
    if not run.config.fork:
        raise UsageError(
            "No chain is configured to fork.",
            "Add [tool.gatewright.fork.NAME] with `chain-id`, `block` and `url-env` to pyproject.toml.",
        )
    return list(run.config.fork)


def configured(run: Run) -> list[Source]:
    return [Source(run, name) for name in names(run)]
