"""The only code that talks to an endpoint. It retries transport faults, within bounds, and nothing else."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import msgspec

from gatewright.core import secrets
from gatewright.core.errors import CouldNotRun
from gatewright.engines.fork.endpoints import Endpoint
from gatewright.engines.fork.methods import EXECUTING, RpcError

BATCH = 100
_SMALLER_BATCHES = (50, 20, 10, 3, 1)
CONNECTIONS = 16
FIRST_PAUSE = 0.25
LONGEST_PAUSE = 30.0
# No call is tried again after this many seconds.
PATIENCE = 35.0
# After one call has used up its retries, the rest fail at once for this long, and do not each wait too.
DEAD_FOR = 60.0

# Providers share no code for throttling: Infura's -32005 also means "too many logs". "Header not found"
# comes from a node behind a load balancer that lags.
_THROTTLED = re.compile(
    r"rate.?limit|rate exceeded|too many requests|request (limit|count)|credits limited|per second"
    r"|compute units|capacity|header not found|try again|temporarily|timed? ?out",
    re.I,
)
_REVERTED = re.compile(r"revert|out of gas|invalid (opcode|jump)|insufficient funds|evm error|gas required", re.I)
_PRUNED = re.compile(r"trie node|prun|historical state|archive|state.* (not |un)available", re.I)

Call = tuple[str, list[Any]]


@dataclass
class Tally:
    """Every attempt: `calls` counts JSON-RPC calls, `requests` HTTP requests, `retries` their causes."""

    calls: int = 0
    requests: int = 0
    retries: Counter[str] = field(default_factory=Counter)


class Declined(CouldNotRun):
    """The endpoint is there, and will not answer this call."""


class _Transient(Exception):
    def __init__(self, cause: str, words: str = "", wait: float = 0) -> None:
        self.cause, self.words, self.wait = cause, words, wait


class _Reply(NamedTuple):
    status: int
    body: Any
    text: bytes


class Upstream:
    """A JSON-RPC client for one endpoint, as an async context manager. No error of its holds the URL."""

    def __init__(self, endpoint: Endpoint, *, timeout: float = 15, retries: int = 6) -> None:
        import aiohttp  # slow to load, and a warm run makes no client

        self.name = f"The endpoint ({endpoint.source})"
        self._endpoint, self._retries, self._timeout = endpoint, retries, timeout
        self._slots = asyncio.Semaphore(CONNECTIONS)
        self._batch_size = BATCH
        self._not_before = 0.0
        self._dead: tuple[float, CouldNotRun] | None = None
        self._proxy = _proxy(endpoint.url)
        headers = {"Content-Type": "application/json", "User-Agent": "gatewright"}
        if endpoint.authorization:
            headers["Authorization"] = endpoint.authorization
        self._http = aiohttp.ClientSession(headers=headers, timeout=aiohttp.ClientTimeout(total=timeout))

    async def __aenter__(self) -> "Upstream":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.close()

    async def call(self, method: str, params: list[Any], tally: Tally | None = None) -> Any:
        """The result. Raises `RpcError` for a revert, and `CouldNotRun` for any failure of the endpoint."""
        tally, attempt, deadline = tally or Tally(), 0, time.monotonic() + PATIENCE
        while True:
            try:
                reply = await self._post(_request(1, (method, params)), 1, tally)
                return self._result(method, self._single(reply))
            except _Transient as fault:
                if attempt == self._retries or fault.wait > LONGEST_PAUSE or time.monotonic() > deadline:
                    raise self._give_up(fault, attempt + 1) from None
                self._back_off(fault, attempt, tally)
                attempt += 1

    async def many(self, calls: Sequence[Call], tally: Tally | None = None) -> list[Any]:
        """Each call's result, or the error that `call` would raise, in batches as large as are accepted."""
        tally, size = tally or Tally(), self._batch_size
        if len(calls) > size:
            parts = [self.many(calls[start : start + size], tally) for start in range(0, len(calls), size)]
            return [outcome for part in await asyncio.gather(*parts) for outcome in part]
        try:
            if len(calls) <= 1:
                return [await self.call(*call, tally) for call in calls]
            found = await self._batch(calls, tally)
        except (RpcError, CouldNotRun) as error:
            return [error] * len(calls)
        if not found:  # No two providers refuse a batch alike, so any batch without a result was too large.
            self._batch_size = min(self._batch_size, max(size for size in _SMALLER_BATCHES if size < len(calls)))
        left = [index for index in range(len(calls)) if index not in found]
        found.update(zip(left, await self.many([calls[index] for index in left], tally), strict=True))
        return [found[index] for index in range(len(calls))]

    async def _batch(self, calls: Sequence[Call], tally: Tally) -> dict[int, Any]:
        """The results that one batch yields, by position. Replies may be missing or in any order."""
        requests = [_request(index, call) for index, call in enumerate(calls)]
        found, throttled = {}, None
        try:
            body = (await self._post(requests, len(calls), tally)).body
        except _Transient as fault:
            body, throttled = [], fault
        for item in body if isinstance(body, list) else [body]:
            if isinstance(item, dict) and type(index := item.get("id")) is int and 0 <= index < len(calls):
                try:
                    found[index] = self._result(calls[index][0], item)
                except _Transient as fault:
                    throttled = fault
                except (RpcError, Declined):
                    continue  # asked again in a smaller batch or alone, where the error is beyond doubt
        if throttled:
            self._back_off(throttled, 0, tally)
        return found

    async def _post(self, payload: Any, calls: int, tally: Tally) -> _Reply:
        async with self._slots:
            while (pause := self._not_before - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            if self._dead and time.monotonic() < self._dead[0]:
                raise self._dead[1].with_traceback(None)
            tally.calls += calls
            tally.requests += 1
            status, wait, text = await self._send(msgspec.json.encode(payload))
        reply = _Reply(status, _decoded(text), text)
        if status in (408, 425, 429) or (status >= 500 and not _has_error(reply.body)):
            raise _Transient(f"HTTP {status}", self._words(text.decode(errors="replace")), wait)
        return reply

    async def _send(self, data: bytes) -> tuple[int, float, bytes]:
        import aiohttp

        # The library's own messages quote the URL, so none of them is kept. A redirect would pass it on.
        try:
            async with self._http.post(
                self._endpoint.url, data=data, proxy=self._proxy, allow_redirects=False
            ) as response:
                return response.status, _seconds(response.headers.get("Retry-After")), await response.read()
        except TimeoutError:
            raise _Transient(f"no reply in {self._timeout:g} s") from None
        except aiohttp.ClientSSLError:
            raise CouldNotRun(f"{self.name} failed the TLS check.", "Check it and SSL_CERT_FILE.") from None
        except ValueError:
            raise CouldNotRun(f"{self.name} has an unusable URL or `auth`.", "Correct it.") from None
        except (aiohttp.ClientError, OSError) as error:
            refused = isinstance(error, aiohttp.ClientConnectorError)
            raise _Transient("no connection" if refused else "connection lost") from None

    def _single(self, reply: _Reply) -> dict[str, Any]:
        if reply.status not in (401, 403) and _has_error(reply.body):
            return dict(reply.body)
        words = self._words(reply.text.decode(errors="replace"))
        if reply.status != 200:
            raise Declined(f"{self.name} answered HTTP {reply.status}.", "Check its URL and key.", output=words)
        if not isinstance(reply.body, dict) or reply.body.get("id") != 1:
            raise _Transient("a reply that is not JSON-RPC", words)
        return reply.body

    def _result(self, method: str, reply: dict[str, Any]) -> Any:
        if not _has_error(reply):
            if "result" not in reply:
                raise _Transient("a reply without a result")
            return reply["result"]
        error = reply["error"] if isinstance(reply["error"], dict) else {"message": reply["error"]}
        code, data = error.get("code"), error.get("data")
        words = self._words(str(error.get("message", "")))
        if method in EXECUTING and (code == 3 or _REVERTED.search(words)):
            kept = _decoded(secrets.mask(msgspec.json.encode(data).decode()).encode())
            raise RpcError(code if isinstance(code, int) else -32000, words, kept)
        if code == 429 or _THROTTLED.search(words) or (code == -32005 and method != "eth_getLogs"):
            raise _Transient("throttled", words)
        if _PRUNED.search(words):
            remedy = "Use an archive endpoint, or move the pin with `invoke fork.pin`."
            raise Declined(f"{self.name} no longer has that block's state.", remedy, output=words)
        raise Declined(f"{self.name} refused {method}.", "Use an endpoint that serves it.", output=words)

    def _back_off(self, fault: _Transient, attempt: int, tally: Tally) -> None:
        """Hold back every call, not this one alone: a rate limit counts them all."""
        tally.retries[fault.cause] += 1
        pause = min(max(fault.wait, FIRST_PAUSE * 2**attempt), LONGEST_PAUSE)
        self._not_before = max(self._not_before, time.monotonic() + pause)

    def _give_up(self, fault: _Transient, attempts: int) -> CouldNotRun:
        asked = f", and asks for a pause of {fault.wait:.0f} s" if fault.wait > LONGEST_PAUSE else ""
        error = CouldNotRun(
            f"{self.name} still failed at attempt {attempts} ({fault.cause}){asked}.",
            "Check the provider and run again: what was fetched is kept.",
            output=fault.words,
        )
        self._dead, self._not_before = (time.monotonic() + DEAD_FOR, error), 0
        return error

    def _words(self, text: str) -> str:
        """The provider's own words, which may echo the key, on one short line."""
        url = urlsplit(self._endpoint.url)
        text = secrets.mask(text)
        # Keys that are too short to be masked everywhere.
        for short in (url.password, url.path.rpartition("/")[2], *(value for _, value in parse_qsl(url.query))):
            text = text.replace(short, secrets.MASK) if short and len(short) > 3 else text
        return " ".join(text[:1000].split())[:300]


def _request(number: int, call: Call) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": number, "method": call[0], "params": call[1]}


def _decoded(text: bytes) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def _has_error(body: Any) -> bool:
    return isinstance(body, dict) and body.get("error") is not None


def _seconds(retry_after: str | None) -> float:
    """`Retry-After` is a number of seconds or a date."""
    from email.utils import parsedate_to_datetime

    if retry_after and re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    with suppress(ValueError, TypeError):
        return parsedate_to_datetime(retry_after or "").timestamp() - time.time()
    return 0


def _proxy(url: str) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    # Looked up once: aiohttp's `trust_env` does it in a thread for every request.
    parts = urlsplit(url)
    local = parts.hostname in ("127.0.0.1", "localhost", "::1")
    return None if local or proxy_bypass(parts.hostname or "") else getproxies().get(parts.scheme)
