"""The `require` and `import` rows: Node really loads every entry point."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec

from gatewright.core import environment
from gatewright.core.run import Run
from gatewright.core.toolchain import node
from gatewright.gates.package.npm.tarball import Entry, Manifest
from gatewright.gates.package.rows import START_SECONDS, Problem, child, crashed, some, together

Mode = Literal["require", "import"]

# A process for each entry, so that none can lean on one loaded before it. Past this many, entries share.
_MOST_PROCESSES = 32
_MISSING = (
    "A file or dependency that it needs was not shipped: check `files`, `main` and `exports`, "
    "and that it imports nothing from `devDependencies`."
)
_CAUSES = {
    "MODULE_NOT_FOUND": _MISSING,
    "ERR_MODULE_NOT_FOUND": f"{_MISSING} In ESM, a relative import needs its extension.",
    "ENOENT": "It reads a file that was not shipped: add it to `files`.",
    "ERR_REQUIRE_ESM": "It is ESM: ship a CommonJS build under `require`, or set `esm-only = true`.",
    "ERR_PACKAGE_PATH_NOT_EXPORTED": (
        "An exports map has no target for this kind of consumer: add one, or set `esm-only = true`."
    ),
    "ERR_INVALID_PACKAGE_TARGET": "Targets in `exports` must start with `./`.",
    "ERR_UNSUPPORTED_DIR_IMPORT": "ESM cannot import a folder: name its index.js.",
    "ERR_UNKNOWN_FILE_EXTENSION": "It points at sources: point `exports` or `publishConfig` at the build.",
    "ERR_UNSUPPORTED_NODE_MODULES_TYPE_STRIPPING": (
        "It points at TypeScript sources: point `exports` or `publishConfig` at the build."
    ),
    "SyntaxError": ("The file is not in the format that its extension and `type` say, or imports a missing name."),
    "ReferenceError": ("It uses a global that Node lacks in this format, such as `require` in ESM or `window`."),
    "exit": "It ends or blocks the process while loading: move that work into a function.",
}


class Loaded(msgspec.Struct):
    """What one entry exported; or `code` and `message`, if it did not load."""

    names: list[str] = []
    unset: list[str] = []
    default: bool = False
    callable: bool = False
    whole: bool = False
    code: str = ""
    message: str = ""


Loads = Mapping[Mode, Mapping[str, Loaded]]


def measure(run: Run, consumer: Path, entries: Sequence[Entry], modes: Sequence[Mode]) -> Loads:
    shutil.copy(Path(__file__).with_name("load.mjs"), consumer)
    wanted = [entry for entry in entries if entry.kind != "types"]
    code = [entry for entry in wanted if entry.kind == "code"]
    groups = [code[start::_MOST_PROCESSES] for start in range(min(len(code), _MOST_PROCESSES))] or [[]]
    groups[-1] += [entry for entry in wanted if entry.kind == "asset"]
    jobs = [(mode, number, group) for mode in modes for number, group in enumerate(groups) if group]
    loads: dict[Mode, dict[str, Loaded]] = {mode: {} for mode in modes}
    results = together(*(partial(_load, run, consumer, *job) for job in jobs))
    for (mode, _, _), result in zip(jobs, results, strict=True):
        loads[mode].update(result)
    return loads


def configuration(run: Run, mode: Mode) -> str:
    return f"Node {node.runtime(run).version}" + (", without require(esm)" if mode == "require" else "")


def failures(mode: Mode, loads: Loads) -> Iterator[Problem]:
    for specifier, loaded in loads[mode].items():
        if loaded.code:
            cause = _CAUSES.get(loaded.code, "It throws while loading; the output has the error.")
            named = re.search(r"Cannot find (?:module|package) '([^'/][^']*)'", loaded.message)
            what = f"{loaded.code} for `{named[1]}`" if named else loaded.code
            yield Problem(loaded.code, f"`{mode}` of `{specifier}` fails with {what}. {cause}", loaded.message)


def missing_names(mode: Mode, loads: Loads, ignored: Sequence[str]) -> Iterator[Problem]:
    """Names that only the other way of loading an entry gives."""
    other: Mode = "import" if mode == "require" else "require"
    for specifier, ours in loads[mode].items():
        theirs = loads.get(other, {}).get(specifier)
        if theirs is None or ours.code or theirs.code or ours.whole or (ours.callable and not ours.names):
            continue
        if lacking := set(theirs.names).difference(theirs.unset, ours.names, ignored):
            yield Problem(
                "names-differ",
                f"`{mode}` of `{specifier}` lacks {some(lacking)}, which `{other}` gives. "
                "Build both formats from one source.",
            )


def commands(run: Run, consumer: Path, manifest: Manifest) -> Iterator[Problem]:
    env = node.path_with(environment.for_tests(run), node.runtime(run))
    for name in [manifest.name] if isinstance(manifest.bin, str) else manifest.bin:
        program = consumer / "node_modules/.bin" / name.rpartition("/")[2]
        result = child(run, [program, "--help"], consumer, env, timeout=START_SECONDS) if program.exists() else None
        if not result or crashed(result, "\nNode.js v"):
            yield Problem(
                "command",
                f"`{program.name} --help` crashes: ship its file, and declare what it imports.",
                result.output if result else "",
            )


def _load(run: Run, consumer: Path, mode: Mode, number: int, entries: list[Entry]) -> dict[str, Loaded]:
    runtime = node.runtime(run)
    report = consumer / f"{mode}-{number}.json"
    wanted = json.dumps([(entry.specifier, entry.kind) for entry in entries])
    argv = [runtime.path, *_flags(runtime.version, mode), "load.mjs", mode, report, wanted]
    result = child(run, argv, consumer, environment.for_tests(run), timeout=120)
    if result.ok and report.exists():
        return msgspec.json.decode(report.read_bytes(), type=dict[str, Loaded])
    ended = Loaded(code="exit", message=f"Node {result.ending}.\n{result.output}")
    return {entry.specifier: ended for entry in entries}


def _flags(version: str, mode: Mode) -> list[str]:
    """Newer Nodes forgive what older ones cannot: `require` of ESM, and ESM that `type` does not declare."""
    major, minor = map(int, version.split(".")[:2])
    forgiving = major >= 22 or (major == 20 and minor >= 17)
    strictly = ["--no-experimental-detect-module"] if forgiving else []
    if forgiving and mode == "require":
        strictly.append("--no-experimental-require-module")
    return ["--no-global-search-paths", *strictly]
