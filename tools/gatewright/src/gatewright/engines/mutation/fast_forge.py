"""Solidity's fast engine: every mutant is compiled at once, and each forge call switches one on."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from gatewright.core import files
from gatewright.core.errors import GatewrightError
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.engines.declared import COMMENT_OR_STRING
from gatewright.engines.forge import Forge
from gatewright.engines.loan import Loan
from gatewright.engines.mutation import plain
from gatewright.engines.mutation.fast import Unsure
from gatewright.engines.mutation.mutant import Mutant, Source
from gatewright.engines.mutation.sandbox import Sandbox
from gatewright.engines.mutation.schemata import WASTEFUL, Schemata
from gatewright.engines.runners import forge as runner
from gatewright.engines.runners.job import Extras, Job

_NONE_ON = WASTEFUL - 1
_MOST_BUILDS = 6
# Below this, compiling each mutant costs no more than compiling the switches.
_FEWEST_MUTANTS = 3
_USES_COINBASE = re.compile(r"\.\s*coinbase\b|\bcoinbase\s*\(\s*\)")


class _Location(msgspec.Struct):
    file: str = ""
    start: int = -1


class _Error(msgspec.Struct, rename="camel"):
    severity: str
    message: str = ""
    source_location: _Location = msgspec.field(default_factory=_Location)


class _Output(msgspec.Struct):
    errors: list[_Error] = []


class _Build(NamedTuple):
    """A sandbox with the switches compiled under `env`. Only a `trusted` test's failure counts."""

    sandbox: Sandbox
    env: Mapping[str, str]
    numbers: Mapping[Mutant, int]
    trusted: set[str]


class Engine:
    def __init__(self, run: Run, _: Sandbox, job: Job, baseline: plain.Trial, mutants: Sequence[Mutant]) -> None:
        self._build = build = run.once(("switches", job), lambda: _prepare(run, job, baseline, mutants))
        if build:  # a copy for each worker, because forge calls on one project take turns
            self._tests = _Tests(Sandbox(run, build.sandbox), job, build.env, baseline.limit(run))

    def takes(self, mutant: Mutant) -> bool:
        return bool(self._build and mutant in self._build.numbers)

    def killer(self, mutant: Mutant, test: str | None) -> str | None:
        assert self._build
        if test and test not in self._build.trusted:
            return None
        results = self._tests.run(self._build.numbers[mutant], test)
        # The switches cost gas, so running out of it may be their doing.
        failed = {
            id for id, each in results.items() if each.status == "Failure" and "OutOfGas" not in (each.reason or "")
        }
        return min(failed & self._build.trusted, default=None)

    def close(self) -> None:
        if self._build:
            self._tests.close()


class _Tests:
    def __init__(self, sandbox: Sandbox, job: Job, env: Mapping[str, str], limit: float) -> None:
        self._run, self._job = sandbox.run_for(job, env)
        self._env, self._limit = plain.forgetful(self._run, self._job), limit

    def run(self, number: int, test: str | None = None) -> dict[str, runner.TestResult]:
        run = plain.limited(self._run, self._limit)
        if test:
            _, contract, signature = test.rsplit(":", 2)
            name = [] if signature == "setUp()" else [f"--match-test=^{re.escape(signature)}$"]
            run.options = run.options._replace(extra=(f"--match-contract=^{re.escape(contract)}$", *name))
        extras = Extras(env={**self._env, "FOUNDRY_BLOCK_COINBASE": f"0x{number:040x}", "FOUNDRY_FUZZ_RUNS": "1"})
        try:
            results: runner.Results = runner.run_job(run, self._job, Loan(), lambda _: extras).raw
        except GatewrightError:
            raise Unsure from None
        return {f"{suite}:{name}": result for suite, tests in results.items() for name, result in tests.items()}

    def close(self) -> None:
        self._run.cleanup.close()


def _prepare(run: Run, job: Job, baseline: plain.Trial, mutants: Sequence[Mutant]) -> _Build | None:
    package = job.package
    if len(mutants) < _FEWEST_MUTANTS:
        return None
    paths = {file: package.path / file for file in package.files if file.endswith(".sol")}
    texts = {
        file: re.sub(COMMENT_OR_STRING, " ", files.read_text(path), flags=re.DOTALL) for file, path in paths.items()
    }
    if user := next((file for file, text in texts.items() if _USES_COINBASE.search(text)), None):
        log.info("%s: %s uses the coinbase, so the plain engine takes over", package.name, user)
        return None
    log.info("%s: compiling %d mutants at once", package.name, len(mutants))
    sandbox = Sandbox(run)
    if not (compiled := _compile(sandbox, job, mutants, texts)):
        log.info("%s: the mutants do not compile together, so the plain engine takes over", package.name)
        return None
    env, numbers = compiled
    return _Build(sandbox, env, numbers, _trusted(_Tests(sandbox, job, env, 3 * baseline.limit(run)), baseline))


def _trusted(tests: _Tests, baseline: plain.Trial) -> set[str]:
    """Tests that pass with no mutant on, at any cost in gas. Not fuzz tests: their inputs depend on the bytecode."""
    trusted = {check.id for check in baseline.checks if check.outcome == "passed"}
    try:
        for results in (tests.run(_NONE_ON), tests.run(WASTEFUL)):
            trusted &= {id for id, each in results.items() if each.status == "Success" and "Fuzz" not in each.kind}
    except Unsure:
        return set()
    finally:
        tests.close()
    return trusted | {f"{id.rpartition(':')[0]}:setUp()" for id in trusted}


def _compile(
    sandbox: Sandbox, job: Job, mutants: Sequence[Mutant], texts: Mapping[str, str]
) -> tuple[dict[str, str], dict[Mutant, int]] | None:
    """Leaves out each mutant that the compiler objects to, and tries again."""
    numbers = {mutant: number for number, mutant in enumerate(mutants, 1)}
    sources = {mutant.source for mutant in mutants}
    # The optimiser takes most of the time, and changes only gas. The IR pipeline rarely compiles without it.
    run, copied = sandbox.run_for(job)
    env = {} if Forge(run, copied.package).config["via_ir"] else {"FOUNDRY_OPTIMIZER": "false"}
    for _ in range(_MOST_BUILDS):
        switched = _switched(sources, numbers, texts)
        for source, schemata in switched.items():
            sandbox.write(source, schemata.text)
        numbers = {each: number for each, number in numbers.items() if each in switched[each.source].included}
        if not (errors := _errors(sandbox, job, env)):
            return env, numbers
        if env and any("too deep" in error.message for error in errors):
            env = {}
        elif blamed := {number for error in errors for number in _blamed(error, switched, numbers)}:
            numbers = {each: number for each, number in numbers.items() if number not in blamed}
        else:
            break
    return None


def _switched(sources: set[Source], numbers: Mapping[Mutant, int], texts: Mapping[str, str]) -> dict[Source, Schemata]:
    by_source: dict[Source, dict[Mutant, int]] = defaultdict(dict)
    for mutant, number in numbers.items():
        by_source[mutant.source][mutant] = number

    def switched(source: Source) -> Schemata:
        def read_elsewhere(name: str) -> bool:
            word = re.escape(name)
            reads, member = re.compile(rf"\b{word}\b(?!\s*\()"), re.compile(rf"\.{word}\b(?!\s*\()")
            declares = re.compile(rf"\bconstant\b[\w\s]*\b{word}\s*=")
            others = (text for file, text in texts.items() if file != source.file and name in text)
            return any(member.search(text) or (reads.search(text) and not declares.search(text)) for text in others)

        return Schemata(source, by_source[source], read_elsewhere)

    return {source: switched(source) for source in sources}


def _errors(sandbox: Sandbox, job: Job, env: Mapping[str, str]) -> list[_Error]:
    run, job = sandbox.run_for(job, env)
    with run:
        result = Forge(run, job.package).call("build", "--json")
    try:
        reported = msgspec.json.decode(result.stdout, type=_Output).errors
    except msgspec.DecodeError:
        return [] if result.ok else [_Error("error", result.output)]
    return [error for error in reported if error.severity == "error"]


def _blamed(error: _Error, switched: Mapping[Source, Schemata], numbers: Mapping[Mutant, int]) -> set[int]:
    """Outside any switch, the cause is a declaration that was rewritten; failing that, the whole file goes."""
    where = error.source_location
    source = next((each for each in switched if each.file == where.file), None)
    if source and (blamed := switched[source].blamed(where.start)):
        return blamed
    near = {mutant: number for mutant, number in numbers.items() if source in (None, mutant.source)}
    declarations = {number for mutant, number in near.items() if mutant.kind in ("constant", "modifier")}
    return declarations or set(near.values() if source else ())
