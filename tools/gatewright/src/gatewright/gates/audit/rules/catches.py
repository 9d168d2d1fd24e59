"""Error handlers that hide a failure, or turn it into a success."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from gatewright.gates.audit.rules import functions
from gatewright.gates.audit.rules.hit import Hit, error_if_shipped
from gatewright.gates.audit.source import Source, start_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_EVERYTHING = re.compile(r"except\*?\s*:|\b(?:Base)?Exception\b")
_SUPPRESS_ALL = re.compile(r"\bsuppress\s*\([^()]*\b(?:Base)?Exception\b")
_NOTHING = ("pass", "...")
_GOOD = r"(?:is_?)?(?:ok|valid|allowed|authori[sz]ed|success|verified|viable|safe|healthy)"
_SUCCESS = re.compile(rf"""(?i)return\(?true\)?$|return\(?\{{(?:.*,)?{_GOOD}:true\b|(?:\w+\.)?{_GOOD}=true$""")
_QUESTION = re.compile(r"^(?:is|has|can|may|should)\b|\b(?:check|verif|valid|allow)")
# To these questions, "yes" is the careful answer.
_BAD_NEWS = re.compile(
    r"\b(?:not|no|missing|absent|gone|dead|invalid|stale|expired|fail\w*|revert\w*|throws?|errors?|broken|paused"
    r"|blocked|denied|den(?:y|ies)|reject\w*|(?:black|block) ?listed|sanctioned|frozen|locked|empty|retry|needs?"
    r"|changed|dirty|unsafe|unavailable|offline|busy)\b"
)
# Anyone can submit a permit first, so OpenZeppelin advises ignoring its failure.
_PERMIT = re.compile(r"try\s[^{;]*\.\s*permit\s*\(")


class _Handler(NamedTuple):
    """A `broad` one takes every error."""

    node: SgNode
    start: int
    body: SgNode
    broad: bool = True


def empty(source: Source) -> Iterator[Hit]:
    for handler in _handlers(source):
        does_nothing = all(each in _NOTHING for each in functions.statements(source, handler.body))
        if handler.broad and does_nothing and not _is_permit(source, handler):
            severity = "warning" if handler.node.find(kind="comment") else error_if_shipped(source)
            yield Hit(handler.start, "Every error is swallowed here. Handle it, or catch only one kind.", severity)
    for found in source.in_code(_SUPPRESS_ALL, "suppress") if source.language == "python" else ():
        severity = "warning" if _is_explained(source, found.end()) else error_if_shipped(source)
        yield Hit(found.start(), "Every error is suppressed here. Name those that you expect.", severity)


def fail_open(source: Source) -> Iterator[Hit]:
    for handler in _handlers(source):
        does = functions.statements(source, handler.body)
        if not any(map(_SUCCESS.match, does)) or _BAD_NEWS.search(name := functions.around(source, handler.node)):
            continue
        is_guard = functions.GUARD.search(name)
        if is_guard or handler.broad:
            # A handler that does more, in a function that asks nothing, may be reporting its own recovery.
            is_sure = is_guard or len(does) == 1 or _QUESTION.search(name)
            message = "A failure counts as success here. Refuse, or let the error through."
            yield Hit(handler.start, message, "error" if is_sure else "warning")


def _handlers(source: Source) -> Iterator[_Handler]:
    if source.language == "python":
        for clause in source.nodes("except_clause") if "except" in source.text else ():
            for body in (each for each in clause.children() if each.kind() == "block"):
                heading = source.code[start_of(clause) : start_of(body)]
                yield _Handler(clause, start_of(clause), body, bool(_EVERYTHING.search(heading)))
    elif "catch" in source.text:
        for clause in source.nodes("catch_clause"):
            if block := clause.field("body"):
                yield _Handler(clause, start_of(clause), block)
        yield from _promise_handlers(source) if source.language == "typescript" else ()


def _promise_handlers(source: Source) -> Iterator[_Handler]:
    for name in source.tree.find_all(kind="property_identifier", regex="^catch$"):
        call = (member := name.parent()) and member.parent()
        arguments = call.field("arguments") if call else None
        for callback in arguments.named_children()[:1] if arguments else ():
            if body := callback.field("body"):
                yield _Handler(callback, start_of(name), body)


def _is_explained(source: Source, start: int) -> bool:
    """Whether the rest of the line has a comment."""
    end = source.text.find("\n", start)
    rest = slice(start, end if end >= 0 else None)
    return source.text[rest] != source.uncommented[rest]


def _is_permit(source: Source, handler: _Handler) -> bool:
    attempt = handler.node.parent()
    return source.language == "solidity" and bool(attempt and _PERMIT.match(source.code_of(attempt)))
