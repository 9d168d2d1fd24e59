"""Mocks and other test doubles in shipped code."""

import posixpath
import re
from collections.abc import Iterator

from gatewright.gates.audit import imports
from gatewright.gates.audit.roles import is_test_path
from gatewright.gates.audit.rules.hit import Hit
from gatewright.gates.audit.source import Source, words

_NAME = r"(?P<name>_*(?i:mock|fake|dummy)\w*)"
_LITERAL = r"""\s*(?::[^=\n]{1,80})?=\s*[-\d\[{("'`]"""
# A type or a function, or a variable that is given literal data.
_DECLARED = {
    "solidity": re.compile(rf"\b(?:contract|library|constant|immutable|public|private|internal)\s+{_NAME}"),
    "typescript": re.compile(rf"\b(?:class|function|(?:const|let|var)(?=\s+\w+{_LITERAL}))\s+{_NAME}"),
    "python": re.compile(rf"(?m)(?:\b(?:class|def) +|^[ \t]*+(?=\w++(?!=){_LITERAL})){_NAME}"),
}
# Account abstraction estimates gas with a "dummy signature", so that word alone proves nothing.
_DOUBLE = re.compile(r"(?:mock|mocked|fake)\b|dummy (?:data|users?|prices?|balances?|responses?|results?)\b")
_LIBRARY = re.compile(
    r"(?:unittest\.mock|mock|faker|@faker-js|msw|nock|sinon|ds-test|forge-std/(?:src/)?(?:Test|Vm))(?:[./]|$)"
)
_SURELY_FOR_TESTS = re.compile(r"^tests?/|(?:^|/)_*(?:mocks?|fixtures)_*/|\.(?:test|spec)\b")


def mocks(source: Source) -> Iterator[Hit]:
    for found in source.in_code(_DECLARED[source.language], "mock", "fake", "dummy"):
        if _DOUBLE.match(words(found["name"])):
            yield Hit(found.start("name"), f"`{found['name']}` is a mock in shipped code. Move it to the tests.")
    for each in imports.of(source):
        if _LIBRARY.match(each.module) or _leads_to_tests(source, each.module):
            yield Hit(each.start, "Shipped code imports a mock or a test helper. Move that use to the tests.")


def _leads_to_tests(source: Source, module: str) -> bool:
    """Only the part of the path that the import adds counts. An SDK's `./test/` may be its API for test nodes."""
    target = imports.target(source, module)
    path = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(source.path)}") if target else module
    if source.language == "solidity":
        return is_test_path(path.lstrip("./"))
    return bool(target and _SURELY_FOR_TESTS.search(path.lstrip("./") if path.startswith("..") else f"./{path}"))
