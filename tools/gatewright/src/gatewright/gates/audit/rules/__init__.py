"""The rules of `audit.quality`, and the files that each applies to."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from gatewright.engines.report import NotRun
from gatewright.gates.audit import allowances
from gatewright.gates.audit.findings import UNREADABLE, Finding, Survey
from gatewright.gates.audit.roles import Role
from gatewright.gates.audit.rules import authorization, catches, doubles, endpoints, keys, leftovers, mnemonics
from gatewright.gates.audit.rules.hit import Hit
from gatewright.gates.audit.source import Source


class Rule(NamedTuple):
    find: Callable[[Source], Iterator[Hit]]
    applies: Callable[[Source], bool]


def _text(_: Source) -> bool:
    return True


def _code(source: Source) -> bool:
    return bool(source.grammar) and source.role != "generated"


def _shipped(source: Source) -> bool:
    return bool(source.grammar) and source.role == "shipped"


RULES = {
    "unfinished": Rule(leftovers.unfinished, _code),
    "placeholder": Rule(leftovers.placeholders, _shipped),
    "mock-data": Rule(doubles.mocks, _shipped),
    "auth-bypass": Rule(authorization.bypasses, _shipped),
    "empty-catch": Rule(catches.empty, _code),
    "fail-open": Rule(catches.fail_open, _shipped),
    "private-key": Rule(keys.private_keys, _text),
    "mnemonic": Rule(mnemonics.phrases, _text),
    "rpc-key": Rule(endpoints.keyed_urls, _text),
    "debug-log": Rule(leftovers.debugging, _code),
    "focused-test": Rule(leftovers.focused_tests, _code),
    "syntax": Rule(leftovers.unparsed, _code),
}
NAMES = (*RULES, UNREADABLE)


def examine(root: Path, scope_rules: Collection[str], file: tuple[str, Role]) -> Survey:
    survey = Survey()
    if source := survey.open(root, *file):
        apply(survey, source)
        allowances.collect(survey, source, NAMES, scope_rules)
    return survey


def apply(survey: Survey, source: Source) -> None:
    if source.role != "generated" and source.minified:
        survey.not_run.append(NotRun(source.path, "minified, so read only for secrets"))
        source = Source(source.path, source.text, "generated")
    for name, rule in RULES.items():
        if rule.applies(source):
            survey.applied[name] += 1
            for hit in rule.find(source):
                survey.findings.append(Finding.at(source, source.line_at(hit.start), name, hit.message, hit.severity))
