"""The flags that every stage shares, declared once for Nox and Invoke."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from gatewright.core.errors import UsageError


class Shard(NamedTuple):
    number: int
    of: int

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"

    def holds(self, key: str) -> bool:
        """Each key is in one shard, on every machine, whatever other keys there are."""
        from hashlib import sha256

        return int.from_bytes(sha256(key.encode()).digest()[:8]) % self.of == self.number - 1


class Options(NamedTuple):
    package: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    owner: tuple[str, ...] = ()
    area: tuple[str, ...] = ()
    suite: tuple[str, ...] = ()
    tier: tuple[str, ...] = ()
    lane: tuple[str, ...] = ()
    changed: bool = False
    base: str | None = None
    shard: Shard | None = None
    seed: int | None = None
    jobs: int | None = None
    forge_profile: str | None = None
    offline: bool = False
    receipt: str | None = None
    quiet: bool = False
    node: str | None = None
    python: str | None = None
    # Not a flag: the arguments meant for the runner.
    extra: tuple[str, ...] = ()

    @property
    def runtime(self) -> str:
        """The matrix leg, such as `node22`; empty on the development runtimes."""
        return (f"node{self.node}" if self.node else "") + (f"python{self.python}" if self.python else "")


FLAGS = {
    "package": "Only this package. Repeatable.",
    "path": "Only tests or sources under this path. Repeatable.",
    "owner": "Only packages and suites of this owner. Repeatable.",
    "area": "Only packages and suites in this area. Repeatable.",
    "suite": "Only this suite of your own. Repeatable.",
    "tier": "Only stages of this tier. Repeatable.",
    "lane": "Only stages in this lane: hermetic, external-readonly or live. Repeatable.",
    "changed": "Only what the changes since the base affect.",
    "base": "The ref to compare with. Default: the CI event's base, else the default branch.",
    "shard": "Part I of N, as I/N.",
    "seed": "The seed for fuzzing and generated cases.",
    "jobs": "How much runs at once. Default: the number of cores.",
    "forge_profile": "The foundry.toml profile.",
    "offline": "Ask no endpoint: a fork cache miss is an error.",
    "receipt": "Also write the receipt to this file.",
    "quiet": "Print only failures and the outcome.",
    "node": "Only the Node packages, on this version of Node.",
    "python": "Only the Python packages, on this version of Python.",
}


def parse(given: Mapping[str, Any]) -> Options:
    """Options from what a command line gave: text, lists of text and switches."""
    values: dict[str, Any] = {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
    for name, least in (("seed", 0), ("jobs", 1)):
        values[name] = whole_number(name, values.get(name), least)
    for name in ("node", "python"):
        if values.get(name) is not None and not re.fullmatch(r"[0-9]+(\.[0-9]+){0,2}", values[name]):
            raise UsageError(f"--{name} got `{values[name]}`.", "Give a version, such as 22 or 3.12.")
    if values.get("shard") is not None:
        values["shard"] = _shard(values["shard"])
    return Options(**values)


def whole_number(flag: str, text: str | int | None, least: int = 0) -> int | None:
    if text is None:
        return None
    if not re.fullmatch(r"[0-9][0-9_]{0,30}", str(text)) or not least <= int(str(text).replace("_", "")) < 2**63:
        raise UsageError(f"--{flag} got `{text}`.", f"Give a whole number from {least} to 2^63 - 1.")
    return int(str(text).replace("_", ""))


def _shard(text: str) -> Shard:
    match = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard got `{text}`.", "Give I/N with I from 1 to N, such as 2/4.")
    return Shard(int(match[1]), int(match[2]))
