"""The four TypeScript consumers: CommonJS and ESM, each under `node16` and `bundler` resolution."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gatewright.core import environment, files
from gatewright.core.errors import CouldNotRun
from gatewright.core.process import Argv
from gatewright.core.run import Run
from gatewright.core.toolchain import node
from gatewright.gates.package.children import child, together
from gatewright.gates.package.npm import diagnostics, probe
from gatewright.gates.package.npm.declarations import Declarations
from gatewright.gates.package.npm.diagnostics import Diagnostic
from gatewright.gates.package.npm.load import Loads, Mode
from gatewright.gates.package.npm.tarball import Entry
from gatewright.gates.package.rows import Promise, Row

_MODULE = {"node16": "node16", "bundler": "esnext"}
_TYPE = {"cjs": "commonjs", "esm": "module"}
# The native tsc frees little before it ends, and would spend a third of its time on trying.
_LAZY_COLLECTOR = {"GOGC": "400"}


class Subject(NamedTuple):
    """An installed package, with what is known of its exports."""

    consumer: Path
    entries: Sequence[Entry]
    declarations: Declarations
    loads: Loads
    promise: Promise


def rows(run: Run, subject: Subject, ids: Sequence[str]) -> list[Row]:
    probes = {file: lines for id in ids for file, lines in _write_consumer(subject, id).items()}
    # One program for each resolution holds both formats' folders, and gives what two would.
    programs = [[id for id in ids if id.endswith(resolution)] for resolution in _MODULE]
    jobs = [(program, skip) for skip in (True, False)[: 1 + subject.promise.strict] for program in programs]
    return [row for found in together(*(partial(_rows, run, subject, probes, *job) for job in jobs)) for row in found]


def _write_consumer(subject: Subject, id: str) -> dict[str, diagnostics.Probe]:
    folder = subject.consumer / id
    folder.mkdir()
    (folder / "package.json").write_text(json.dumps({"type": _TYPE[id[:3]]}))
    for number, given in enumerate(subject.promise.probes):
        (folder / f"given{number}-{given.stem}.ts").write_text(files.read_text(given) + "\nexport {};\n")
    probes = {
        f"{id}/entry{number}.ts": diagnostics.Probe(entry.specifier, _probe(subject, entry, id))
        for number, entry in enumerate(subject.entries)
    }
    for file, (_, lines) in probes.items():
        (subject.consumer / file).write_text("".join(f"{line.text}\n" for line in lines))
    return probes


def _probe(subject: Subject, entry: Entry, id: str) -> list[probe.Line]:
    in_node = id.endswith("node16")
    mode: Mode = "require" if id == "cjs-node16" else "import"
    loaded = subject.loads.get(mode, {}).get(entry.specifier)
    # A bundler passes over the `node` condition, so what Node loaded says nothing of what it gets.
    if loaded and (loaded.code or (not in_node and "'node'" in repr(entry.target))):
        loaded = None
    ignored = subject.promise.shipping.ignore_exports
    declared = subject.declarations.of(entry, (mode, "node") if in_node else (mode,))
    return probe.write(entry.specifier, loaded, declared, ignored, in_node)


def _rows(
    run: Run, subject: Subject, probes: Mapping[str, diagnostics.Probe], ids: list[str], skip_lib_check: bool
) -> list[Row]:
    found = _compile(run, subject, ids, skip_lib_check)
    if len(ids) > 1 and any(each.folder not in ids for each in found):
        # An error in a library belongs to whichever folder reached it, and may have stopped tsc early.
        return [row for id in ids for row in _rows(run, subject, probes, [id], skip_lib_check)]
    return [
        Row.of(
            id if skip_lib_check else f"{id}-strict",
            _configuration(run, id, skip_lib_check),
            diagnostics.judge([each for each in found if each.folder == id or each.folder not in ids], probes),
        )._replace(gated=skip_lib_check)
        for id in ids
    ]


def _configuration(run: Run, id: str, skip_lib_check: bool) -> str:
    return (
        f"tsc {run.config.package.typescript}, type {_TYPE[id[:3]]}, module {_MODULE[id[4:]]}, "
        f"resolution {id[4:]}, strict, {'' if skip_lib_check else 'no '}skipLibCheck"
    )


def _compile(run: Run, subject: Subject, ids: list[str], skip_lib_check: bool) -> list[Diagnostic]:
    extras = subject.promise.shipping.consumer_dependencies
    options = {
        "target": "es2022",
        "module": _MODULE[ids[0][4:]],
        "moduleResolution": ids[0][4:],
        "strict": True,
        "esModuleInterop": True,
        "skipLibCheck": skip_lib_check,
        "skipDefaultLibCheck": True,
        "noEmit": True,
        "types": [name.removeprefix("@types/") for name in extras if name.startswith("@types/")],
    }
    project = subject.consumer / f"tsconfig.{'.'.join(ids)}.{skip_lib_check}.json"
    project.write_text(json.dumps({"compilerOptions": options, "include": ids}))
    argv: Argv = [*compiler(run), "--project", project, "--pretty", "false"]
    result = child(run, argv, subject.consumer, {**_LAZY_COLLECTOR, **environment.for_tests(run)})
    found = list(_parse(result.stdout))
    if not result.ok and (result.timed_out or result.code < 0 or not found):
        raise CouldNotRun(f"tsc {result.ending} without a verdict.", "Run again.", output=result.output)
    return found


def compiler(run: Run) -> list[Path]:
    version = run.config.package.typescript
    package = (node.tool(run, "typescript", version) / "node_modules" / "typescript").resolve()
    # From version 7 the script only starts a native binary.
    native = next(package.parent.glob("@typescript/typescript-*/lib/tsc"), None)
    return [native] if native else [node.runtime(run).path, package / "bin" / "tsc"]


def _parse(output: str) -> Iterator[Diagnostic]:
    for match in re.finditer(r"^(?:(\S.*?)\((\d+),\d+\): )?error (TS\d+): (.*(?:\n  .*)*)", output, re.M):
        yield Diagnostic(match[1] or "", int(match[2] or 0), match[3], match[4])
