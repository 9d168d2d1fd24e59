"""Files in the scope of which no tool said a word: their package has no tests, or the tool passed them over."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gatewright.core.run import Run
from gatewright.engines import declared
from gatewright.engines.report import NotRun
from gatewright.gates.coverage.model import Coverage, Language
from gatewright.gates.coverage.scope import Scope, source_text

_COMMENT_OR_STRING = re.compile(declared.COMMENT_OR_STRING, re.DOTALL)
_NO_CODE = re.compile(r"\s*(#|(pragma|import)\b|[\s{}()\[\];,]*$)")
_SOLIDITY_BODY = re.compile(r"\b(function|modifier|constructor|receive|fallback)\b[^;{]{0,2000}\{\s*[^\s}]")
_CONTRACT = re.compile(r"\b(contract|library)\s")


class Completed(NamedTuple):
    coverage: Coverage
    remarks: list[NotRun]


def counted(run: Run, scope: Scope, reported: Coverage) -> Completed:
    """The coverage of exactly the scope. In a file that is missing from `reported`, each line of code is uncovered."""
    done = Completed({path: reported[path] for path in scope.sources if path in reported}, [])
    for path in sorted(scope.sources.keys() - reported.keys()):
        language = scope.sources[path].language
        code = _without_comments(source_text(run.root / path), language)
        if language == "solidity" and not _SOLIDITY_BODY.search(code):
            continue
        if language == "solidity" and not _CONTRACT.search(code):
            done.remarks.append(NotRun(path, "forge cannot measure functions outside a contract"))
        elif lines := {str(at): 0 for at, line in enumerate(code.split("\n"), 1) if not _NO_CODE.match(line)}:
            done.coverage[path] = {"lines": lines}
            done.remarks.append(NotRun(path, "no tool measured it, so every line counts as uncovered"))
    return done._replace(remarks=[*done.remarks, *_taken_for_tests(run, scope)])


def _taken_for_tests(run: Run, scope: Scope) -> Iterator[NotRun]:
    for path in (path for path, source in scope.sources.items() if source.language == "solidity"):
        for contract in declared.contracts(source_text(run.root / path)):
            if contract.tests and contract.deployable:
                yield NotRun(f"{path}:{contract.name}", "forge omits a contract with a function named like a test")


def _without_comments(text: str, language: Language) -> str:
    return text if language == "python" else _COMMENT_OR_STRING.sub(lambda found: "\n" * found[0].count("\n"), text)
