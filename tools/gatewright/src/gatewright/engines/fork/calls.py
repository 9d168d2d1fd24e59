"""Answers JSON-RPC calls from the chains, and journals each call that cannot be answered."""

import asyncio
from collections.abc import Callable
from typing import Any

import msgspec

from gatewright.core import secrets
from gatewright.core.errors import CouldNotRun, GatewrightError
from gatewright.engines.fork.chain import ChainCache, Owns
from gatewright.engines.fork.journal import Journal
from gatewright.engines.fork.methods import RpcError, describe

# Foundry gives up after 45 s. The cache must fail first, or a test could swallow a failure that it never saw.
DEADLINE = 40.0
_AT_ONCE = 200  # calls of one batch
_FAULT = -32099

Reply = dict[str, Any]


class _Call(msgspec.Struct):
    method: str
    params: list[Any] | None = None
    id: int | float | str | None = None


_decode = msgspec.json.Decoder(_Call | list[_Call]).decode


class Calls:
    """Answers for each chain in `chains`. Any other name is refused, for the reason that `refusal` gives."""

    def __init__(self, journal: Journal, refusal: Callable[[str], GatewrightError]) -> None:
        self.chains: dict[str, ChainCache] = {}
        self._journal, self._refusal = journal, refusal
        self._unanswered = 0

    async def respond(self, name: str, body: bytes, owns: Owns) -> bytes:
        """The reply to one call, or to a batch."""
        try:
            asked = _decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return msgspec.json.encode(_reply(None, error=RpcError(-32600, "Not a JSON-RPC request.").body))
        if isinstance(asked, _Call):
            return msgspec.json.encode(self._at_hand(name, asked) or await self._answer(name, asked, owns))
        parts = [await self._batch(name, asked[at : at + _AT_ONCE], owns) for at in range(0, len(asked), _AT_ONCE)]
        return msgspec.json.encode([reply for part in parts for reply in part])

    async def drained(self) -> None:
        """Wait for the calls whose askers have left: a failure of one of them still counts."""
        while self._unanswered:
            await asyncio.sleep(0.005)

    async def _batch(self, name: str, calls: list[_Call], owns: Owns) -> list[Reply]:
        known = [self._at_hand(name, call) for call in calls]
        others = (self._answer(name, call, owns) for call, reply in zip(calls, known, strict=True) if not reply)
        answered = iter(await asyncio.gather(*others))
        return [reply or next(answered) for reply in known]

    def _at_hand(self, name: str, call: _Call) -> Reply | None:
        try:
            result = self._chain(name).at_hand(call.method, call.params or [])
        except Exception as error:
            return self._failed(name, call, error)
        return None if result is None else _reply(call.id, result=msgspec.Raw(result))

    async def _answer(self, name: str, call: _Call, owns: Owns) -> Reply:
        self._unanswered += 1
        try:
            async with asyncio.timeout(DEADLINE):
                result = await self._chain(name).answer(call.method, call.params or [], owns)
            return _reply(call.id, result=msgspec.Raw(result))
        except Exception as error:
            return self._failed(name, call, error)
        finally:
            self._unanswered -= 1

    def _chain(self, name: str) -> ChainCache:
        if name not in self.chains:
            raise self._refusal(name)
        return self.chains[name]

    def _failed(self, name: str, call: _Call, error: Exception) -> Reply:
        """Unless the error is the asker's own business, the run must not stay green."""
        if isinstance(error, RpcError):
            return _reply(call.id, error=error.body)
        asked, fault = describe(call.method, call.params or []), _explained(error)
        self._journal.fault(name, asked, fault)
        # Without the provider's own words, which would make Foundry retry what has been retried.
        message = secrets.mask(f"The fork `{name}` could not answer {asked}. {fault}")
        return _reply(call.id, error=RpcError(_FAULT, message).body)


def _explained(error: Exception) -> GatewrightError:
    if isinstance(error, GatewrightError):
        return error
    if isinstance(error, TimeoutError):
        return CouldNotRun(f"No answer came within {DEADLINE:g} s.", "Check the provider and run again.")
    return CouldNotRun(f"The cache failed with {type(error).__name__}: {error}.", "Please report this.")


def _reply(id: object, **outcome: object) -> Reply:
    return {"jsonrpc": "2.0", "id": id, **outcome}
