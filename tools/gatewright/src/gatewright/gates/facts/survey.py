"""Reads all of one chain's facts, and has a second endpoint read them again."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatewright.core import process
from gatewright.core.errors import CouldNotRun, GatewrightError, UsageError
from gatewright.core.run import Run
from gatewright.engines.fork import methods, session
from gatewright.engines.fork.endpoints import Endpoint
from gatewright.engines.fork.methods import RpcError
from gatewright.engines.fork.service import Service
from gatewright.engines.fork.sources import Source
from gatewright.engines.report import Check, CheckOutcome, ForkUse, NotRun
from gatewright.gates.facts import access, declared
from gatewright.gates.facts.access import Access
from gatewright.gates.facts.declared import Fact
from gatewright.gates.facts.reading import Reading

_AT_ONCE = 8


class Snapshot(NamedTuple):
    """A chain as one endpoint has it. In place of a reading, a text says why a fact does not hold."""

    block_hash: str
    timestamp: int
    readings: dict[Fact, Reading | str]


class Survey:
    """`snapshot` is there only if every fact was read, and confirmed where it has to be: a chain goes as a whole."""

    def __init__(self, run: Run, chain: str, facts: Sequence[Fact]) -> None:
        self._run, self.chain, self.facts = run, chain, facts
        self.snapshot: Snapshot | None = None
        self.checks: list[Check] = []
        self.not_run: list[NotRun] = []
        self.notes: list[str] = []
        self.usage: list[ForkUse] = []
        self.confirmed_by: str | None = None
        self._source = Source(run, chain)
        confirms = chain in run.config.facts.confirm and not run.options.offline
        self._second = access.second_endpoint(run, chain) if confirms else None

    def take(self, *, to_write: bool) -> None:
        if self._source.lacking:
            self._missing()
            return
        with session.service_for(self._run, [self._source]) as service:
            try:
                if snapshot := self._first(service):
                    self.checks += _unread(snapshot) or self._confirm(service, snapshot, to_write=to_write)
                    self.snapshot = None if self.checks else snapshot
            except UsageError:
                raise
            except GatewrightError as error:
                self.checks.append(Check.of_error("", self.chain, error))
            self.usage = service.usage()
        self.notes += service.journal.notes()

    def _first(self, service: Service) -> Snapshot | None:
        cache = service.add(self._source)
        try:
            return _snapshot(access.Cached(service, cache.pin), self.facts)
        except CouldNotRun:
            if self._source.reachable:
                raise
        self._missing()
        return None

    def _missing(self) -> None:
        reason = str(self._source.unreachable(f"The chain `{self.chain}` is missing: its facts are not all cached"))
        self.checks.append(Check("", self.chain, "error" if self._source.settings.required else "skipped", reason))
        self.not_run += [] if self._source.settings.required else [NotRun(self.chain, reason)]

    def _confirm(self, service: Service, first: Snapshot, *, to_write: bool) -> list[Check]:
        if not self._second:
            self._do_without(to_write=to_write)
            return []
        with access.direct(self._run, service, self.chain, declared.pin_of(self._run, self.chain), self._second) as to:
            differences = list(_differences(self.chain, first, _snapshot(to, self.facts), self._second))
        if not differences:
            self.confirmed_by = self._second.source
            self.notes.append(f"{self._second.source} confirmed `{self.chain}` in {to.tally.calls:,} calls.")
        return differences

    def _do_without(self, *, to_write: bool) -> None:
        if not (wanted := self._run.config.facts.confirm.get(self.chain)):
            return
        offline, names = self._run.options.offline, " or ".join(wanted.url_env)
        why = "the run is offline" if offline else f"{names} is not set"
        if wanted.required and (to_write or not offline):
            remedy = "Run without --offline." if offline else "Set it in the shell or in .env."
            raise CouldNotRun(f"The facts of `{self.chain}` cannot be confirmed: {why}.", remedy)
        self.not_run.append(NotRun(f"confirmation of {self.chain}", why))


def check_of(fact: Fact, problem: str = "", output: str = "") -> Check:
    region = fact.region
    outcome: CheckOutcome = "failed" if problem else "passed"
    return Check("", f"{region.file}: {fact.label}", outcome, problem, region.file, region.line, output=output)


def _snapshot(chain: Access, facts: Sequence[Fact]) -> Snapshot:
    def read(fact: Fact) -> Reading | str:
        try:
            return fact.read(chain)
        except (RpcError, ValueError) as error:
            return "the call reverts" if isinstance(error, RpcError) else str(error)

    header = chain.ask("eth_getBlockByNumber", [hex(chain.block), False])
    if not methods.is_quantity(header.get("timestamp")):
        raise CouldNotRun(f"An endpoint gave no time for block {chain.block}.", "Use another endpoint.")
    readings = dict(zip(facts, process.side_by_side(read, facts, _AT_ONCE), strict=True))
    return Snapshot(header["hash"].lower(), int(header["timestamp"], 16), readings)


def _unread(snapshot: Snapshot) -> list[Check]:
    remedy = "Correct its address or its signature, or move the pin."
    found = snapshot.readings.items()
    return [check_of(fact, f"It cannot be read: {why}. {remedy}") for fact, why in found if isinstance(why, str)]


def _differences(chain: str, first: Snapshot, second: Snapshot, endpoint: Endpoint) -> Iterator[Check]:
    remedy = "Find out which is right; `invoke fork.prune --all` drops the cached answers."
    if (first.block_hash, first.timestamp) != (second.block_hash, second.timestamp):
        hashes = f"first: {first.block_hash} at {first.timestamp}\nsecond: {second.block_hash} at {second.timestamp}"
        yield Check("", chain, "failed", f"{endpoint.source} has another block at the pin. {remedy}", output=hashes)
    for fact, reading in first.readings.items():
        if (other := second.readings[fact]) != reading:
            both = f"first: {_brief(reading)}\nsecond: {_brief(other)}"
            yield check_of(fact, f"{endpoint.source} does not confirm it. {remedy}", both)


def _brief(reading: Reading | str) -> str:
    if isinstance(reading, str):
        return reading
    return reading.value + (f" (digest {reading.digest[:12]})" if reading.digest else "")
