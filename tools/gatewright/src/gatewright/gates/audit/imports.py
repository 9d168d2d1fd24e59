"""What a source file imports."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from gatewright.gates.audit.source import Source, start_of

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Each ends at the quote that opens a module's name. They run on code in which strings and comments are blank.
_BEFORE_NAME = {
    "solidity": re.compile(r"""\b(?:import|from)\s*["']"""),
    "typescript": re.compile(r"""(?<![\w$.])(?:(?:import|from)\s*["']|(?:import|require)\s*\(\s*["'`])"""),
    "python": re.compile(r"""\b(?:import_module|__import__)\s*\(\s*["']"""),
}
_NAME = re.compile(r"""[^"'`\n]*""")


class Import(NamedTuple):
    """`module` is as written. In Python, `from a import b` gives `a.b`."""

    start: int
    module: str


def of(source: Source) -> Iterator[Import]:
    for found in source.in_code(_BEFORE_NAME[source.language]):
        if name := _NAME.match(source.text, found.end()):
            yield Import(found.start(), name[0])
    if source.language == "python":
        for statement in source.nodes("import_statement", "import_from_statement"):
            yield from _python(statement)


def target(source: Source, module: str) -> str | None:
    """Where a relative import leads, as a path in the repository."""
    if not module.startswith("."):
        return None
    if source.language == "python":
        name = module.lstrip(".")
        module = "../" * (len(module) - len(name) - 1) + name.replace(".", "/")
    return posixpath.normpath(posixpath.join(posixpath.dirname(source.path), module))


def _python(statement: SgNode) -> Iterator[Import]:
    origin = statement.field("module_name")
    base = origin.text() if origin else ""
    prefix = f"{base}." if base.strip(".") else base
    names = [(each.field("name") or each).text() for each in statement.field_children("name")]
    for module in [prefix + name for name in names] or [base]:
        yield Import(start_of(statement), module)
