"""Linters and format checks for all three languages. A warning is a failure, and only `fmt` changes files."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from gatewright.core.run import Run
from gatewright.core.workspace import Kind, Package
from gatewright.engines.report import Check, NotRun
from gatewright.gates import static
from gatewright.gates.contracts import links
from gatewright.gates.static import foresee as foresee
from gatewright.gates.verdict import Verdict, listing


class _Linter(NamedTuple):
    """Called directly where it is configured, since a `lint` script may fix files or tolerate warnings."""

    name: str
    configs: tuple[str, ...]
    args: tuple[str, ...]
    fix: str = ""


_PRETTIER = _Linter("prettier", (".prettierrc*", "prettier.config.*"), ("--check",), "--write")
_SOLHINT = _Linter("solhint", (".solhint.json",), ("--max-warnings=0", "--disc"))
_NODE_LINTERS = (
    _Linter("biome", ("biome.json*",), ("check", "--error-on-warnings", "--no-errors-on-unmatched"), "--write"),
    _Linter("eslint", ("eslint.config.*",), ("--max-warnings=0", "--no-warn-ignored"), "--fix"),
    _Linter("oxlint", (".oxlintrc.json",), ("--deny-warnings",), "--fix"),
    _PRETTIER,
)
_FIXABLE = "`invoke fmt` corrects layout and some findings; the rest need an edit."
_WRITES = re.compile(r"--(write|fix|apply)|(?<!\S)-w\b|\bforge fmt(?! --check)")


def check(run: Run) -> Verdict:
    return static.inspect(run, INSPECTORS, lambda path: is_real(run, path))


def is_real(run: Run, path: str) -> bool:
    """Prettier refuses a symbolic link, and another tool would write through it."""
    return not (run.root / path).is_symlink()


def prettier_formats_solidity(run: Run, package: Package) -> bool:
    return _is_dependency(run, package, "prettier-plugin-solidity") and bool(_configured_in(package, _PRETTIER))


def _is_dependency(run: Run, package: Package, name: str) -> bool:
    manifests = (package.package_json, run.workspace.owner_of("").package_json)
    return any(name in (manifest.get("devDependencies") or ()) for manifest in manifests)


def _solidity(run: Run, package: Package, files: list[str], *, fix: bool = False) -> Iterator[Check | NotRun]:
    from gatewright.engines.forge import Forge

    if "forge" in package.kinds and prettier_formats_solidity(run, package):
        yield _directly(run, package, _PRETTIER, files, "prettier (Solidity)", fix=fix)
    else:
        yield forge_fmt(run, package, files, *([] if fix else ["--check"]))
    if fix or "forge" not in package.kinds:
        return
    forge = Forge(run, package)
    if _is_dependency(run, package, "solhint") and _configured_in(package, _SOLHINT):
        yield _directly(run, package, _SOLHINT, [file for file in files if file.startswith(f"{forge.config['src']}/")])
    yield static.judged(package, "forge lint", forge.call("lint", "--deny=warnings", env=forge.own_build("lint")))


def forge_fmt(run: Run, package: Package, files: list[str], *args: str, show_diff: bool = False) -> Check | NotRun:
    from gatewright.engines.forge import Forge

    if "forge" not in package.kinds:
        return NotRun(package.name, "Solidity outside a Foundry project")
    forge, paths = Forge(run, package), []
    if len(files) < sum(file.endswith(".sol") for file in package.files):
        own = [package.path / forge.config[key] for key in ("src", "test", "script")]  # all that it formats unasked
        given = (package.path / file for file in files)
        paths = [path for path in given if any(path.is_relative_to(folder) for folder in own)]
        if not paths:
            return NotRun(package.name, "Solidity outside its source, test and script folders")
    result = forge.call("fmt", *args, *map(str, paths))
    named = re.findall(r"^Diff in (.+):$", result.stdout, re.MULTILINE)
    remedy = f"Not formatted: {listing(named)}. Run `invoke fmt`." if named else ""
    shown = result._replace(stdout="") if named and not show_diff else result
    return static.judged(package, "forge fmt", shown, remedy)


def _javascript(run: Run, package: Package, files: list[str], *, fix: bool = False) -> Iterator[Check | NotRun]:
    generated = {str(link.path.relative_to(package.path)) for link in links.of(run, package)}
    if bindings := generated.intersection(files):
        yield from (NotRun(package.from_root(file), "a generated ABI binding") for file in sorted(bindings))
        files = [file for file in files if file not in bindings]
    configured = [linter for linter in _NODE_LINTERS if _configured_in(package, linter)]
    if files:  # given none, a linter would take every file, or wait for its input
        yield from (_directly(run, package, linter, files, fix=fix) for linter in configured)
    if fix and not configured:
        yield NotRun(package.name, "no Biome, ESLint, oxlint or Prettier configuration; `fmt` runs no script")
    elif not fix and configured in ([], [_PRETTIER]):
        yield from _by_script(run, package, formatted=bool(configured))


def _directly(
    run: Run, package: Package, linter: _Linter, files: list[str], id: str = "", *, fix: bool = False
) -> Check:
    from gatewright.core.toolchain import node

    tools, home = node.environment(run, package), _configured_in(package, linter) or package.path
    if not (command := tools.command(linter.name)):
        return Check(package.name, linter.name, "error", f"{linter.name} is configured, but is no dependency. Add it.")
    paths = [(package.path / file).relative_to(home) for file in files]
    result = static.call(run, [*command, *linter.args, *([linter.fix] if fix else []), *paths], home, tools.env)
    return static.judged(package, id or linter.name, result, _FIXABLE if linter.fix and not fix else "")


def _by_script(run: Run, package: Package, *, formatted: bool) -> Iterator[Check | NotRun]:
    from gatewright.core.toolchain import node
    from gatewright.engines import build

    scripts = package.package_json.get("scripts") or {}
    name = next((each for each in ("lint:check", "lint:ci", "lint") if each in scripts), None)
    if name and _writes(name, scripts):
        yield NotRun(package.name, f"its `{name}` script changes files; add a `lint:check` script that does not")
    elif name:
        tools = node.environment(run, package)
        with build.tracked_files_kept(run, package, f"The `{name}` script"):
            result = static.call(run, tools.script(name), package.path, tools.env)
        yield static.judged(package, "lint script", result)
    elif not formatted:
        yield NotRun(package.name, "no Biome, ESLint, oxlint or Prettier configuration, and no `lint` script")


def _writes(name: str, scripts: Mapping[str, str]) -> bool:
    """Whether a script, or one that it calls, has a flag that changes files."""
    others = {other: text for other, text in scripts.items() if other != name}
    called = re.findall(r"\b(?:pnpm|yarn|run) (?:run )?([\w:.-]+)", scripts[name])
    return bool(_WRITES.search(scripts[name])) or any(_writes(each, others) for each in called if each in others)


def _configured_in(package: Package, linter: _Linter) -> Path | None:
    return package.nearest(*linter.configs)


def _python(run: Run, package: Package, files: list[str], *, fix: bool = False) -> Iterator[Check]:
    from gatewright.core.toolchain import python

    venv = python.nearest_environment(run, package)
    for command, *args in (["check", "--fix"], ["format"]) if fix else (["check", "--no-fix"], ["format", "--check"]):
        argv = [*venv.command("ruff"), command, *args, "--force-exclude", "--", *files]
        result = static.call(run, argv, package.path, venv.env)
        yield static.judged(package, f"ruff {command}", result, "" if fix else _FIXABLE)


# With `fix=True`, only the tools that can correct a file run, and do so.
INSPECTORS: Mapping[Kind, Callable[..., Iterator[Check | NotRun]]] = {
    "forge": _solidity,
    "node": _javascript,
    "python": _python,
}
