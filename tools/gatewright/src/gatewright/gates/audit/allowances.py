"""Exemptions written in comments: `gatewright-allow RULE: reason`."""

import re
from collections.abc import Collection, Iterator

from gatewright.core.errors import suggest
from gatewright.gates.audit.findings import EXEMPTION, Allowance, Finding, Survey
from gatewright.gates.audit.source import Source, Span

MARK = "gatewright-allow"
_WRITTEN = re.compile(rf"[/*#\s]*{MARK}\b:?\s*(?P<rule>[\w.-]*)[:\s-]*(?P<reason>.*)")
_NEXT_CODE = re.compile(r"\S")


def collect(survey: Survey, source: Source, own: Collection[str], others: Collection[str] | None) -> None:
    """Add those for the rules in `own`. A rule that is not among `others` either is an error, if they are given."""
    for comment, rule, reason in _written(source):
        line = source.line_at(comment.start)
        if rule in own and re.search(r"\w", reason):
            survey.allowances.append(Allowance(source.path, line, rule, _covered_lines(source, comment), reason))
        elif rule in own:
            survey.findings.append(Finding(source.path, line, EXEMPTION, f"Give a reason: `{MARK} {rule}: why`."))
        elif others is not None and rule not in others:
            message = f"`{MARK}` names no rule. {suggest(rule, [*own, *others])}"
            survey.findings.append(Finding(source.path, line, EXEMPTION, message))


def _written(source: Source) -> Iterator[tuple[Span, str, str]]:
    for comment in source.comments if source.grammar and MARK in source.text else ():
        if found := _WRITTEN.match(comment.text):
            yield comment, found["rule"], found["reason"].removesuffix("*/").strip()


def _covered_lines(source: Source, comment: Span) -> range:
    """Its own line, if code comes first on it. Else every line down to the next code."""
    line = source.line_at(comment.start)
    trails = source.uncommented[source.text.rfind("\n", 0, comment.start) + 1 : comment.start].strip()
    following = None if trails else _NEXT_CODE.search(source.uncommented, comment.start)
    return range(line, (source.line_at(following.start()) if following else line) + 1)
