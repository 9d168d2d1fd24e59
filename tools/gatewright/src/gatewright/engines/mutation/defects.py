"""The project's own mutants: past defects, put back. An anchor that may have moved is refused."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path

from gatewright.core import files
from gatewright.core.config.mutation import Defect
from gatewright.core.errors import GateFailed, UsageError, suggest
from gatewright.core.run import Run
from gatewright.engines.mutation import sites, sources
from gatewright.engines.mutation.mutant import Edit, Mutant, Source
from gatewright.engines.mutation.sites.tree import Site, Span
from gatewright.engines.report import Check

_PREAMBLE = re.compile(r"\s*(//|/\*|\*|#|@)")


def mutant(run: Run, id: str, defect: Defect) -> Mutant:
    source = _source(run, id, defect)
    tree = sites.parse(source)
    known = sites.scopes(source, tree)
    if defect.scope not in known:
        raise GateFailed(f"{defect.file} has no scope `{defect.scope}`.", suggest(defect.scope, filter(None, known)))
    spans = known[defect.scope]
    edit = Edit(*_only_match(source, spans, defect), defect.replace)
    current = sites.digest(word for where in spans for word in tree.essence(*where))
    if defect.fingerprint != current:
        state = "has changed since the entry was written" if defect.fingerprint else "needs a fingerprint"
        raise GateFailed(
            f"`{defect.scope or defect.file}` {state}.",
            f'Check that the entry still puts the defect back, then set `fingerprint = "{current}"`.',
        )
    line, change = (
        source.text.count("\n", 0, edit.start) + 1,
        sites.describe(source.text, Site("defect", edit, edit[:2])),
    )
    return Mutant(id, source, line, defect.scope, "defect", change, edit)


def citation(id: str) -> re.Pattern[str]:
    """Finds `VLT-12` also as `test_vlt_12`, but not in `VLT-123`."""
    words = "[-._]".join(map(re.escape, re.split(r"[-._]", id)))
    return re.compile(rf"(?<![a-z0-9]){words}(?![a-z0-9])", re.IGNORECASE)


def citing(root: Path, id: str, tests: Sequence[Check]) -> set[str]:
    """The ids of the tests that name a defect: in their names, their bodies, or the comments just above them."""
    pattern = citation(id)
    found = {test.id for test in tests if pattern.search(test.id[test.id.find(" > ") + 1 :].rpartition("/")[2])}
    for file in {test.file for test in tests if test.file and test.line}:
        starts = sorted({test.line for test in tests if test.file == file and test.line})
        lines = files.read_text(root / file).split("\n")
        owners = {_owner(lines, starts, number) for number, text in enumerate(lines, 1) if pattern.search(text)}
        found |= {test.id for test in tests if test.file == file and test.line and test.line in owners}
    return found


def _owner(lines: Sequence[str], starts: Sequence[int], number: int) -> int | None:
    """The first line of the test that a line belongs to."""
    below = number
    while below not in starts and below < len(lines) and _PREAMBLE.match(lines[below - 1]):
        below += 1
    if below in starts:
        return below
    above = bisect_right(starts, number)
    return starts[above - 1] if above else None


def _source(run: Run, id: str, defect: Defect) -> Source:
    package = run.workspace.owner_of(defect.file)
    file = posixpath.relpath(defect.file, package.folder or ".")
    if file not in package.files or (package.path / file).is_symlink():
        raise GateFailed(f"{defect.file} is not a file of the repository.", "Give its path from the root.")
    if not sources.runner_of(package, file):
        raise UsageError(f"The defect {id} is in {defect.file}, which no runner tests.", "Name a source file.")
    return sources.read(package, file)


def _only_match(source: Source, spans: Sequence[Span], defect: Defect) -> Span:
    if not defect.find.split() or defect.find.split() == defect.replace.split():
        raise GateFailed("The entry changes nothing.", "Give `find` the code as it is, and `replace` the faulty code.")
    # Any white space matches any other, so that wrapping a line moves no anchor.
    pattern = re.compile("(?=({}))".format(r"\s+".join(map(re.escape, defect.find.split()))))
    found = {match.span(1) for where in spans for match in pattern.finditer(source.text, *where)}
    if len(found) != 1:
        raise GateFailed(
            f"`{defect.find}` occurs {len(found)} times in `{defect.scope or defect.file}`.",
            "Make `find` a piece of code that occurs there exactly once.",
        )
    return found.pop()
