"""Seed phrases: words of BIP-39's English list whose checksum holds."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from gatewright.gates.audit.rules.hit import Hit, public_secret
from gatewright.gates.audit.source import Source

_LENGTHS = (24, 21, 18, 15, 12)
# Between the words may stand what a list, a joined string, a comment or a numbered backup puts there.
# Atomic groups, because before Python 3.11.5 a possessive quantifier on a group loses characters.
_RUN = re.compile(r"\b(?>(?:[a-z]{3,8}(?>(?:[\s\"',+#*/]|\b\d\d?[.)]){1,40})){11,})(?:[a-z]{3,8}\b)?")
_WORD = re.compile(r"[a-z]+")
_LONGEST_RUN = 100


def phrases(source: Source) -> Iterator[Hit]:
    for start, run in _runs(source.text):
        # Such as `test test ... junk` and `abandon abandon ... about`.
        if len(set(run)) <= 4:
            yield from public_secret(source, start, "mnemonic")
        elif _holds_phrase(run):
            yield Hit(start, "A seed phrase. Treat it as stolen: move the funds and roles of all its accounts.")


def _runs(text: str) -> Iterator[tuple[int, list[str]]]:
    for candidate in _RUN.finditer(text):
        found = _WORD.finditer(text, candidate.start(), candidate.end())
        for listed, group in groupby(found, lambda word: word[0] in _wordlist()):
            if listed and len(run := list(group)) >= min(_LENGTHS):
                yield run[0].start(), [word[0] for word in run]


def _holds_phrase(run: Sequence[str]) -> bool:
    """Among the many windows of a word list, one always has a good checksum by chance."""
    if len(run) > _LONGEST_RUN or list(run[2:]) == sorted(run[2:]):
        return False
    from eth_account.hdaccount.mnemonic import Mnemonic

    windows = (run[start : start + size] for size in _LENGTHS for start in range(len(run) - size + 1))
    return any(map(Mnemonic().is_mnemonic_valid, map(" ".join, windows)))


@cache
def _wordlist() -> frozenset[str]:
    """Read from eth-account's file, since importing it takes longer than a whole audit."""
    spec = find_spec("eth_account")
    assert spec and spec.origin
    return frozenset(Path(spec.origin).with_name("hdaccount").joinpath("wordlist", "english.txt").read_text().split())
