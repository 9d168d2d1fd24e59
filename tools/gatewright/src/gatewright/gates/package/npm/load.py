"""The `require` and `import` rows: Node really loads every entry point."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from gatewright.core import environment, files
from gatewright.core.process import Result
from gatewright.core.run import Run
from gatewright.core.toolchain import node
from gatewright.gates.package.children import START_SECONDS, child, crashed, together
from gatewright.gates.package.npm.tarball import Entry, Manifest
from gatewright.gates.package.rows import Problem, some

T = TypeVar("T")
Mode = Literal["require", "import"]

# Each entry is loaded apart, so that none can lean on one loaded before it. Past this many, entries share.
_MOST_GROUPS = 64
# For code that runs once, optimising it and collecting its garbage early cost a fifth of the time.
_BRIEF = ("--no-opt", "--min-semi-space-size=16")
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
    "SyntaxError": "The file is not in the format that its extension and `type` say, or imports a missing name.",
    "ReferenceError": "It uses a global that Node lacks in this format, such as `require` in ESM or `window`.",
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
    groups = _deal(code, _MOST_GROUPS) or [[]]
    groups[0] += [entry for entry in wanted if entry.kind == "asset"]
    jobs = [(mode, share) for mode in modes for share in _deal(groups, max(1, run.jobs // len(modes))) if wanted]
    loads: dict[Mode, dict[str, Loaded]] = {mode: {} for mode in modes}
    for (mode, _), result in zip(jobs, together(*(partial(_load, run, consumer, *job) for job in jobs)), strict=True):
        loads[mode].update(result)
    return {mode: dict(sorted(found.items())) for mode, found in loads.items()}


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


def _deal(items: list[T], hands: int) -> list[list[T]]:
    return [items[start::hands] for start in range(min(len(items), hands))]


def _load(run: Run, consumer: Path, mode: Mode, groups: list[list[Entry]]) -> dict[str, Loaded]:
    """A failure counts only from a process of its own, since some code cannot run in a thread."""
    result, loaded = _start(run, consumer, mode, groups)
    if len(groups) == 1:
        ended = Loaded(code="exit", message=f"Node {result.ending}.\n{result.output}")
        return {entry.specifier: loaded.get(entry.specifier, ended) for entry in groups[0]}
    fine = {specifier for specifier, each in loaded.items() if not each.code}
    for group in groups:
        if any(entry.specifier not in fine for entry in group):
            loaded |= _load(run, consumer, mode, [group])
    return loaded


def _start(run: Run, consumer: Path, mode: Mode, groups: list[list[Entry]]) -> tuple[Result, dict[str, Loaded]]:
    runtime = node.runtime(run)
    request = consumer / f"{mode}-{os.urandom(4).hex()}"
    request.write_text(json.dumps([[(entry.specifier, entry.kind) for entry in group] for group in groups]))
    argv = [str(runtime.path), *_flags(runtime.version, mode), "load.mjs", mode, request.name]
    result = child(run, argv, consumer, environment.for_tests(run), timeout=60 + 2 * len(groups))
    report = request.with_suffix(".report")
    return result, files.read_json(report, dict[str, Loaded]) if result.ok and report.exists() else {}


def _flags(version: str, mode: Mode) -> list[str]:
    """Newer Nodes forgive what older ones cannot: `require` of ESM, and ESM that `type` does not declare."""
    major, minor = map(int, version.split(".")[:2])
    forgiving = major >= 22 or (major == 20 and minor >= 17)
    strictly = ["--no-experimental-detect-module"] if forgiving else []
    if forgiving and mode == "require":
        strictly.append("--no-experimental-require-module")
    return ["--no-global-search-paths", *strictly, *_BRIEF]
