"""Facts about history: the logs of one event up to the pin, read in chunks."""

from collections import deque
from collections.abc import Iterator, Mapping
from hashlib import sha256
from itertools import chain as joined
from typing import Annotated, Any

import msgspec
from eth_abi import grammar
from eth_abi.abi import encode

from gatewright.core import process
from gatewright.core.config.section import Section
from gatewright.core.errors import CouldNotRun, suggest
from gatewright.engines import abi
from gatewright.engines.fork.upstream import Declined
from gatewright.gates.facts import values
from gatewright.gates.facts.access import Access
from gatewright.gates.facts.reading import Log, Read, Reading, cell, require_code
from gatewright.gates.verdict import plural

MOST_CHUNKS = 100_000
_AT_ONCE = 8

_Quantity = Annotated[str, msgspec.Meta(pattern=r"^0x[0-9a-fA-F]{1,16}\Z")]
_Word = Annotated[str, msgspec.Meta(pattern=r"^0x[0-9a-fA-F]{64}\Z")]


class _Entry(msgspec.Struct, rename="camel"):
    """A log as an endpoint sends it."""

    address: str
    topics: list[_Word]
    data: Annotated[str, msgspec.Meta(pattern=r"^0x[0-9a-fA-F]*\Z")]
    block_number: _Quantity
    log_index: _Quantity
    transaction_hash: _Word
    removed: bool | None = None

    @property
    def place(self) -> tuple[int, int]:
        return int(self.block_number, 16), int(self.log_index, 16)


class Logs(Section):
    """`where` gives values for indexed parameters. All logs are counted, and the `last` ones are listed."""

    at: str
    logs: str
    from_block: Annotated[int, msgspec.Meta(ge=0)]
    where: dict[str, Any] = {}
    last: Annotated[int, msgspec.Meta(ge=0, le=10_000)] = 20

    def prepare(self, names: Mapping[str, str], pin: int, chunk: int) -> Read:
        event, address = abi.signature(self.logs), values.address(self.at, names)
        wanted = {"address": address, "topics": _topics(event, self.where, names)}
        spans = _spans(self.from_block, pin, chunk)
        filters = "".join(f", `{key}` = {_filter(event, key, value, names)}" for key, value in self.where.items())
        source = f"`{event.name}` from block {self.from_block}{filters}"
        columns = [f"`{each.name or each.type}`" for each in event.inputs]

        def read(chain: Access) -> Reading:
            count, digest, latest = 0, sha256(), deque[Log](maxlen=self.last)
            for entry in _entries(chain, wanted, spans):
                log = Log(entry.place[0], entry.transaction_hash.lower(), _cells(event, entry))
                count += 1
                digest.update(msgspec.json.encode(log))
                latest.append(log)
            if not count:
                require_code(chain, address)
            listed = f"; the last {len(latest):,} below" if 0 < len(latest) < count else ""
            return Reading(plural(count, "log") + listed, source, columns, list(latest), digest.hexdigest())

        return read


def _spans(first: int, pin: int, chunk: int) -> list[tuple[int, int]]:
    """Cut at multiples of `chunk`, so that an edit of `from-block` leaves the later requests as they are cached."""
    if first > pin:
        raise ValueError(f"`from-block` is after the pin, {pin}")
    if len(starts := range(first - first % chunk, pin + 1, chunk)) > MOST_CHUNKS:
        raise ValueError(
            f"this takes {len(starts):,} requests, over {MOST_CHUNKS:,}: raise `from-block` or `log-chunk`"
        )
    return [(max(start, first), min(start + chunk - 1, pin)) for start in starts]


def _entries(chain: Access, wanted: dict[str, Any], spans: list[tuple[int, int]]) -> Iterator[_Entry]:
    def read(span: tuple[int, int]) -> list[_Entry]:
        return _checked(_fetch(chain, wanted, *span), wanted, *span)

    for start in range(0, len(spans), _AT_ONCE):
        yield from joined(*process.side_by_side(read, spans[start : start + _AT_ONCE], _AT_ONCE))


def _fetch(chain: Access, wanted: dict[str, Any], first: int, last: int) -> list[Any]:
    """Providers limit the range or the size, each in its own words, so any refusal halves the range."""
    params = [{**wanted, "fromBlock": hex(first), "toBlock": hex(last)}]
    try:
        return list(chain.ask("eth_getLogs", params))
    except Declined:
        if first == last:
            raise
    middle = (first + last) // 2
    found = _fetch(chain, wanted, first, middle) + _fetch(chain, wanted, middle + 1, last)
    chain.keep("eth_getLogs", params, found)
    return found


def _checked(found: list[Any], wanted: dict[str, Any], first: int, last: int) -> list[_Entry]:
    """In the chain's order and once each, however the endpoint listed them."""
    remedy = "Use another endpoint, after `invoke fork.prune --all`."
    try:
        entries = {each.place: each for each in msgspec.convert(found, list[_Entry]) if not each.removed}
    except msgspec.ValidationError:
        raise CouldNotRun(f"An endpoint gave a malformed log for blocks {first} to {last}.", remedy) from None
    for (block, _), entry in entries.items():
        topics = [each.lower() for each in entry.topics]
        matches = all(topic is None or topics[i : i + 1] == [topic] for i, topic in enumerate(wanted["topics"]))
        if not (matches and first <= block <= last and entry.address.lower() == wanted["address"]):
            raise CouldNotRun(f"An endpoint gave a log of block {block} that it was not asked for.", remedy)
    return [entries[place] for place in sorted(entries)]


def _topics(event: abi.Signature, where: Mapping[str, Any], names: Mapping[str, str]) -> list[str | None]:
    indexed = [each for each in event.inputs if each.indexed]
    if unknown := where.keys() - (known := {each.name for each in indexed if _is_word(each.type)}):
        raise ValueError(f"`{min(unknown)}` is no indexed parameter of a plain type. {suggest(min(unknown), known)}")
    topics: list[str | None] = [f"0x{event.hashed.hex()}"]
    for kind, name, _ in indexed:
        topics.append(
            f"0x{encode([kind], [values.argument(kind, where[name], names)]).hex()}" if name in where else None
        )
    while topics[-1] is None:
        topics.pop()
    return topics


def _filter(event: abi.Signature, name: str, written: Any, names: Mapping[str, str]) -> str:
    kind = next(each.type for each in event.inputs if each.name == name)
    return cell(kind, values.argument(kind, written, names))


def _cells(event: abi.Signature, entry: _Entry) -> list[str]:
    if len(topics := entry.topics[1:]) != (declared := sum(each.indexed for each in event.inputs)):
        raise ValueError(f"the logs have {len(topics)} `indexed` parameters, not {declared}")
    data = iter(values.decoded([each.type for each in event.inputs if not each.indexed], bytes.fromhex(entry.data[2:])))
    words = (bytes.fromhex(topic[2:]) for topic in topics)
    return [_topic(each.type, next(words)) if each.indexed else cell(each.type, next(data)) for each in event.inputs]


def _topic(kind: str, word: bytes) -> str:
    return cell(kind, values.decoded([kind], word)[0]) if _is_word(kind) else f"hash {cell('bytes32', word)}"


def _is_word(kind: str) -> bool:
    """Of any other indexed parameter, a log holds only the hash."""
    parsed = grammar.parse(kind)
    return not (parsed.is_dynamic or parsed.is_array or isinstance(parsed, grammar.TupleType))
