"""Checks of who may act that let everybody, or the wrong party, through."""

import re
from collections.abc import Iterator

from gatewright.gates.audit.rules import functions
from gatewright.gates.audit.rules.hit import Hit
from gatewright.gates.audit.source import Source, start_of, words

_ORIGIN = r"\btx\s*\.\s*origin\b"
_OPERAND = r"[\w$.]+(?:\(\w*\))?"
_ORIGIN_CHECK = re.compile(
    rf"{_ORIGIN}\s*[!=]=\s*(?P<right>{_OPERAND})|(?<![\w$.])(?P<left>{_OPERAND})\s*[!=]=\s*{_ORIGIN}"
    rf"|(?:\b(?:require|if)\s*\(\s*!?\s*[\w$.]+\[|\b_?(?:has|check)Role\s*\([^();]*,)\s*{_ORIGIN}"
)
# These ask whether the caller is a contract, or whether the call is a simulation.
_NO_IDENTITY = re.compile(r"msg\.sender|_?msgSender\(\)|address\((?:0x)?\d+\)|(?i:.*estimat.*)")
_ALWAYS = re.compile(
    r"\|\|\s*true\s*(?=\)|\|\||,)|\(\s*true\s*\|\||\b(?:require|assert)\s*\(\s*true\s*[,)]|\bif\s*\(\s*false\s*&&"
    r"|\bor\s+True\s*:|\bif\s+(?:True\s+or|False\s+and)\b"
)
_SWITCH = re.compile(r"""(?<![\w$])([\w$]+)["']?\s*(?::\s*bool(?:ean)?\s*)?[:=]\s*(?:(true|True)|false|False)\b""")
_CHECKS = (
    r"(?:auth[nz]?|authori[sz]ation|authentication|access control"
    r"|(?:permission|signature|owner|role)s? (?:checks?|verification))"
)
_ON_IS_BYPASS = re.compile(rf"\b(?:skip|bypass|disable|no) {_CHECKS}\b|\b{_CHECKS} (?:bypass|disabled)\b")
_OFF_IS_BYPASS = re.compile(r"^(?:verify signature|reject unauthorized)$")
_GUARD_MODIFIER = re.compile(r"^only\b|\bauth\b|^(?:authorized|restricted)$")


def bypasses(source: Source) -> Iterator[Hit]:
    for found in source.in_code(_ALWAYS, "true", "false"):
        yield Hit(found.start(), "A constant decides this condition, so it checks nothing.")
    yield from _switches(source)
    yield from _hollow_guards(source)
    for found in source.in_code(_ORIGIN_CHECK, "origin") if source.language == "solidity" else ():
        if not _NO_IDENTITY.fullmatch(found["left"] or found["right"] or ""):
            yield Hit(found.start(), "Any contract that the user calls passes a `tx.origin` check. Use `msg.sender`.")


def _switches(source: Source) -> Iterator[Hit]:
    for found in _SWITCH.finditer(source.uncommented) if source.mentions("true", "false") else ():
        is_code = source.code[found.end() - 1] != " "
        if is_code and (_ON_IS_BYPASS if found[2] else _OFF_IS_BYPASS).search(words(found[1])):
            yield Hit(found.start(), f"`{found[1]}` turns a check off in shipped code.")


def _hollow_guards(source: Source) -> Iterator[Hit]:
    for function in source.nodes(*functions.KINDS[source.language]):
        name, is_modifier = functions.name_of(function), function.kind() == "modifier_definition"
        if not (_GUARD_MODIFIER if is_modifier else functions.GUARD).search(name) or not (
            body := function.field("body")
        ):
            continue
        does, kinds = functions.statements(source, body), {each.kind() for each in function.children()}
        if "modifier_invocation" in kinds:
            continue
        if does in (["_"], ["returntrue"], ["returnTrue"]) or (name == "authorize upgrade" and not does):
            # A virtual one is a default that its heirs are meant to replace.
            yield Hit(
                start_of(function), "This guard lets everybody through.", "warning" if "virtual" in kinds else "error"
            )
