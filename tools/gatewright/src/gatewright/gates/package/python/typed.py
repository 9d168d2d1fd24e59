"""The `typed` row: a consumer under `mypy --strict` uses every public name."""

import keyword
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Literal, NamedTuple

from gatewright.core import files, process
from gatewright.core.errors import CouldNotRun
from gatewright.gates.package.python import consumer as consumers
from gatewright.gates.package.python.consumer import Consumer
from gatewright.gates.package.rows import Problem, Promise

_PROBE = "generated_probe.py"
_MESSAGE = re.compile(r"^(.+?):(\d+): (error|note): (.*?)(?:  \[([\w-]+)\])?$", re.M)
_CAUSES = {
    "import-untyped": "has no `py.typed`, so checkers ignore its types: add that empty file and ship it.",
    "import-not-found": "cannot be found by a type checker: ship its source or a stub.",
    "attr-defined": "is not exported to type checkers: list it in `__all__`, or add it to the stub.",
    "no-untyped-call": "has no annotations, so strict consumers cannot call it: annotate it.",
    "any": "silently becomes `Any`: annotate it, declare the stubs that it needs, or list it in `ignore-exports`.",
}


class Line(NamedTuple):
    text: str
    purpose: Literal["use", "call"]
    subject: str


def configuration(consumer: Consumer) -> str:
    consumer.run.used("mypy", version("mypy"))
    return f"mypy {version('mypy')} --strict, Python {consumer.version}"


def problems(consumer: Consumer, exports: Mapping[str, Sequence[str]], promise: Promise, oldest: str) -> list[Problem]:
    lines = write(exports, promise.shipping.ignore_exports)
    sources = {_PROBE: "".join(f"{line.text}\n" for line in lines)}
    sources |= {f"probe_{number}.py": files.read_text(probe) for number, probe in enumerate(promise.probes)}
    files.write_all({consumer.folder / name: text for name, text in {**sources, "mypy.ini": "[mypy]\n"}.items()})
    result = _mypy(consumer, list(sources), oldest)
    if result.code not in (0, 1, 2) or result.timed_out or not (result.ok or _MESSAGE.search(result.stdout)):
        raise CouldNotRun(f"mypy {result.ending} without a verdict.", "Run again.", output=result.output)
    return list(judge(result.stdout, lines))


def write(exports: Mapping[str, Sequence[str]], ignored: Sequence[str]) -> list[Line]:
    lines = [Line("from typing_extensions import reveal_type", "use", "")]
    for number, (module, names) in enumerate(exports.items()):
        if not any(part.startswith("_") or keyword.iskeyword(part) for part in module.split(".")):
            lines.append(Line(f"import {module} as m{number}", "use", module))
            usable = (name for name in names if name.isidentifier() and not keyword.iskeyword(name))
            for name in sorted(set(usable).difference(ignored)):
                lines.append(Line(f"reveal_type(m{number}.{name})", "use", f"{module}.{name}"))
                lines.append(Line(f"def call{len(lines)}() -> None: m{number}.{name}()", "call", f"{module}.{name}"))
    return lines


def judge(output: str, lines: Sequence[Line]) -> Iterator[Problem]:
    # Errors first: a module that cannot be imported makes each of its names `Any`.
    messages = sorted(_MESSAGE.finditer(output), key=lambda match: match[3] == "note")
    faulty: set[str] = set()
    for match in messages:
        file, number, severity, text, code = match.groups()
        code = "any" if text == 'Revealed type is "Any"' else code or "syntax"
        if severity == "note" and (code != "any" or file != _PROBE):
            continue
        if file != _PROBE:
            where = f"Line {number} of the probe" if file.startswith("probe_") else f"{Path(file).name}:{number}"
            yield Problem(code, f"{where} fails under mypy --strict with [{code}]: correct it or the types.", match[0])
            continue
        line = lines[int(number) - 1]
        # The probe calls without arguments, so only the lack of annotations is the package's fault.
        wanted = line.purpose == "use" or code == "no-untyped-call"
        with_its_modules = {line.subject, line.subject.rpartition(".")[0], line.subject.partition(".")[0]}
        if wanted and not faulty & with_its_modules:
            faulty |= {line.subject} if code.startswith(("import", "attr")) else set()
            cause = _CAUSES.get(code, "is rejected by mypy --strict; the output has the error.")
            yield Problem(code, f"`{line.subject}` {cause}", match[0])


def _mypy(consumer: Consumer, sources: list[str], oldest: str) -> process.Result:
    arguments = [
        *("--strict", "--config-file=mypy.ini", "--no-error-summary", "--no-color-output"),
        *(f"--python-executable={consumer.python}", f"--cache-dir={consumer.home / 'mypy'}"),
        *(f"--python-version={consumer.version.rpartition('.')[0]}", *sources),
    ]
    if int(oldest.partition(".")[2]) <= sys.version_info.minor:
        return consumer.start([sys.executable, "-I", "-m", "mypy", *arguments])
    # mypy parses with the Python that runs it, and ours may be too old for the package's syntax.
    tool = ["tool", "run", "--python", str(consumer.python.resolve()), f"mypy=={version('mypy')}"]
    return consumers.call_uv(consumer.run, [*tool, *arguments], consumer.folder)
