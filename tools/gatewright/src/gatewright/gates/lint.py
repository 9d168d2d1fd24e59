"""Linters and format checks for all three languages. A warning is a failure, and no file is changed."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.report import Check, NotRun
from gatewright.gates import static
from gatewright.gates.static import foresee as foresee
from gatewright.gates.verdict import Verdict


class _Linter(NamedTuple):
    """Called directly where it is configured, since a `lint` script may fix files or tolerate warnings."""

    name: str
    configs: tuple[str, ...]
    args: tuple[str, ...]


_NODE_LINTERS = (
    _Linter("biome", ("biome.json*",), ("check", "--error-on-warnings", "--no-errors-on-unmatched")),
    _Linter("eslint", ("eslint.config.*",), ("--max-warnings=0", "--no-warn-ignored")),
    _Linter("oxlint", (".oxlintrc.json",), ("--deny-warnings",)),
    _Linter("prettier", (".prettierrc*", "prettier.config.*"), ("--check",)),
)


def check(run: Run) -> Verdict:
    return static.inspect(run, {"forge": _solidity, "node": _javascript, "python": _python})


def _solidity(run: Run, package: Package, _: list[str]) -> Iterator[Check | NotRun]:
    from gatewright.engines.forge import Forge

    if "forge" not in package.kinds:
        yield NotRun(package.name, "Solidity outside a Foundry project")
        return
    forge = Forge(run, package)
    yield static.judged(package, "forge fmt", forge.call("fmt", "--check"), "Run `invoke forge.fmt`.")
    yield static.judged(package, "forge lint", forge.call("lint", "--deny=warnings", env=forge.own_build("lint")))


def _javascript(run: Run, package: Package, files: list[str]) -> Iterator[Check | NotRun]:
    from gatewright.core.toolchain import node

    above = [folder for folder in (package.path, *package.path.parents) if folder.is_relative_to(run.root)]
    homes = {linter: home for linter in _NODE_LINTERS if (home := _configured_in(above, linter))}
    scripted = "lint" in (package.package_json.get("scripts") or ())
    if not (homes or scripted):
        yield NotRun(package.name, "no Biome, ESLint, oxlint or Prettier configuration, and no `lint` script")
        return
    tools = node.environment(run, package)
    for linter, home in homes.items():
        if command := tools.command(linter.name):
            result = static.call(run, [*command, *linter.args, *(package.path / f for f in files)], home, tools.env)
            yield static.judged(package, linter.name, result)
        else:
            yield Check(
                package.name, linter.name, "error", f"{linter.name} is configured, but is no dependency. Add it."
            )
    if scripted and all(linter.name == "prettier" for linter in homes):
        yield static.judged(package, "lint script", static.call(run, tools.script("lint"), package.path, tools.env))


def _configured_in(folders: list[Path], linter: _Linter) -> Path | None:
    return next((folder for folder in folders if any(any(folder.glob(name)) for name in linter.configs)), None)


def _python(run: Run, package: Package, files: list[str]) -> Iterator[Check]:
    from gatewright.core.toolchain import python

    venv = python.environment(run, package if "python" in package.kinds else run.workspace.owner_of(""))
    for tool, args in {"ruff check": ["check", "--no-fix"], "ruff format": ["format", "--check"]}.items():
        argv = [*venv.command("ruff"), *args, "--force-exclude", "--", *files]
        yield static.judged(package, tool, static.call(run, argv, package.path, venv.env))
