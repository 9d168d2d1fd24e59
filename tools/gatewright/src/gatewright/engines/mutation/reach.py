"""Which vitest files run the code around each mutant. Each file has its own worker, so the others cannot notice it."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ast_grep_py import SgNode

from gatewright.core import files
from gatewright.engines.mutation import sites
from gatewright.engines.mutation.mutant import Mutant, Source
from gatewright.engines.mutation.sites.tree import Span, operands, span

# A declaration, so that it is there before the module's first line. Outside a worker, it names no test file.
_RECORDER = """
;function __gatewright(probe) {
  const fs = (__gatewright.fs ??= globalThis.process.getBuiltinModule("fs"));
  if (!__gatewright[probe]) fs.appendFileSync(HITS, `${probe} ${globalThis.__vitest_worker__?.filepath ?? ""}\\n`);
  __gatewright[probe] = true;
}
"""
_ANY_FILE = ""


class Reach(NamedTuple):
    """`probes` gives each mutant the probe of its block and that of its module; `hits` the files that met each."""

    probes: Mapping[Mutant, tuple[int, int]]
    hits: Mapping[int, set[str]]
    readers: Collection[str]

    def files_for(self, mutant: Mutant) -> list[str]:
        """Empty if any file may notice it. One that loads the module is enough to show that the mutant compiles."""
        running, loading = (self.hits.get(probe, set()) for probe in self.probes[mutant])
        if not loading or _ANY_FILE in loading:
            return []
        return sorted({*(running or [min(loading)]), *self.readers})


class Probes:
    """`edits` are the sources with a call at the start of each block that holds a mutant. Each adds to `log`."""

    def __init__(self, mutants: Sequence[Mutant], log: Path) -> None:
        self._log = log
        self._probes: dict[Mutant, tuple[int, int]] = {}
        self._count = 0
        by_source: dict[Source, list[Mutant]] = defaultdict(list)
        for mutant in mutants:
            by_source[mutant.source].append(mutant)
        self.edits = {source: self._probed(source, own) for source, own in by_source.items()}

    def read(self, folder: Path, readers: Collection[str]) -> Reach:
        """`folder` is the package's. `readers` may look at a source without running it."""
        hits: dict[int, set[str]] = defaultdict(set)
        for line in files.read_text(self._log).split("\n")[:-1] if self._log.exists() else ():
            probe, _, file = line.partition(" ")
            hits[int(probe)].add(os.path.relpath(file, folder) if file else _ANY_FILE)
        return Reach(self._probes, hits, readers)

    def _probed(self, source: Source, mutants: Sequence[Mutant]) -> str:
        root = sites.parse(source).root
        module, self._count = self._count, self._count + 1
        blocks = {span(root): (module, root)}
        for mutant, block in _blocks_around(root, mutants):
            self._probes[mutant] = blocks.setdefault(span(block), (self._count, block))[0], module
            self._count += 1
        insertions = sorted(each for probe, block in blocks.values() for each in _insertions(block, probe))
        starts = [0, *(at for at, _ in insertions)]
        pieces = (source.text[start:at] + text for start, (at, text) in zip(starts, insertions, strict=False))
        return "".join([*pieces, source.text[starts[-1] :], _RECORDER.replace("HITS", json.dumps(str(self._log)))])


def _blocks_around(root: SgNode, mutants: Sequence[Mutant]) -> Iterator[tuple[Mutant, SgNode]]:
    """The innermost block or arrow function's body that holds each edit, in one pass over both."""
    arrows = (arrow.field("body") for arrow in root.find_all(kind="arrow_function"))
    found = {span(block): block for block in (*root.find_all(kind="statement_block"), *filter(None, arrows))}
    waiting = sorted(found, key=lambda where: (-where[0], where[1]))
    entered: list[Span] = []
    for mutant in sorted(mutants, key=lambda each: each.edit.start):
        while waiting and waiting[-1][0] <= mutant.edit.start:
            entered.append(waiting.pop())
        while entered and entered[-1][1] < mutant.edit.end:
            entered.pop()
        yield mutant, found[entered[-1]] if entered else root


def _insertions(block: SgNode, probe: int) -> list[tuple[int, str]]:
    if block.kind() not in ("statement_block", "program"):
        return [(span(block)[0], f"(__gatewright({probe}), "), (span(block)[1], ")")]
    first = next(statement for statement in operands(block) if not _must_come_first(statement))
    return [(span(first)[0], f";__gatewright({probe});")]


def _must_come_first(statement: SgNode) -> bool:
    is_directive = statement.kind() == "expression_statement" and operands(statement)[0].kind() == "string"
    return is_directive or statement.kind() == "hash_bang_line"
