"""solc, tsc and mypy, each under the package's own settings."""

import re
from collections.abc import Iterator

from gatewright.core.files import matcher
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines import testcode
from gatewright.engines.report import Check, NotRun
from gatewright.gates import static
from gatewright.gates.static import foresee as foresee
from gatewright.gates.verdict import Verdict


def check(run: Run) -> Verdict:
    return static.inspect(run, {"forge": solidity, "node": _typescript, "python": _python})


def solidity(run: Run, package: Package, _: list[str]) -> Iterator[Check | NotRun]:
    from gatewright.engines.forge import Forge

    if "forge" not in package.kinds:
        yield NotRun(package.name, "Solidity outside a Foundry project")
        return
    Forge(run, package).build()
    yield Check(package.name, "solc", "passed")


def _typescript(run: Run, package: Package, _: list[str]) -> Iterator[Check | NotRun]:
    from gatewright.core.toolchain import node
    from gatewright.engines import build
    from gatewright.engines.chain import helper
    from gatewright.gates import built

    scripted = "typecheck" in (package.package_json.get("scripts") or ())
    if not scripted and "tsconfig.json" not in package.files:
        yield NotRun(package.name, "no tsconfig.json and no `typecheck` script")
        return
    tools = node.environment(run, package)
    built.contracts_for(run, package)
    build.node_siblings(run, package)
    helper.link(run.root)
    if scripted:
        yield static.judged(package, "tsc", static.call(run, tools.script("typecheck"), package.path, tools.env))
    elif tsc := tools.command("tsc"):
        result = static.call(run, [*tsc, "--noEmit", "--extendedDiagnostics"], package.path, tools.env)
        if result.ok and re.search(r"^Files: +0$", result.stdout, re.MULTILINE):
            reason = "tsconfig.json holds no file. If it only has references, add a `typecheck` script with `tsc -b`."
            yield Check(package.name, "tsc", "failed", reason)
        else:
            yield static.judged(package, "tsc", result._replace(stdout=result.stdout.partition("\nFiles: ")[0]))
    else:
        yield Check(package.name, "tsc", "error", "It has a tsconfig.json, but no typescript. Add that dependency.")


def _python(run: Run, package: Package, files: list[str]) -> Iterator[Check]:
    from gatewright.core.toolchain import python

    is_test = matcher(testcode.TESTS)
    if not (sources := [file for file in files if not is_test(file)]):
        return
    venv = python.nearest_environment(run, package)
    cache = run.state / "mypy" / package.name
    chooses_files = {"files", "packages", "modules"} & package.pyproject.get("tool", {}).get("mypy", {}).keys()
    argv = [*venv.command("mypy"), f"--cache-dir={cache}", *([] if chooses_files else ["--", *sources])]
    yield static.judged(package, "mypy", static.call(run, argv, package.path, venv.env))
