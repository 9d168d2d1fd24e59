"""`fmt` and `forge.fmt`: has the tools of `lint` rewrite the files that the flags name, and no others."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from gatewright.core import files
from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.report import Check, NotRun
from gatewright.gates import lint, selection, static
from gatewright.gates.verdict import Skip, Verdict, listing


def foresee(run: Run) -> Skip | None:
    return static.foresee(run, _named(run))


def foresee_solidity(run: Run) -> Skip | None:
    return static.foresee(run, _named(run, ".sol"))


def everything(run: Run) -> Verdict:
    return _rewrite(run, {kind: partial(each, fix=True) for kind, each in lint.INSPECTORS.items()}, _named(run))


def solidity(run: Run, *args: str) -> Verdict:
    def one(run: Run, package: Package, names: list[str]) -> Iterator[Check | NotRun]:
        yield lint.forge_fmt(run, package, names, *args, *run.options.extra, show_diff=True)

    for package in selection.of(run).whole("forge"):
        if lint.prettier_formats_solidity(run, package):
            remedy = "Run `invoke fmt` to format it, or `nox -s lint` to check it."
            raise UsageError(f"Prettier formats the Solidity of {package.name}.", remedy)
    return _rewrite(run, {"forge": one}, _named(run, ".sol"))


def _named(run: Run, suffix: str = "") -> static.Wanted:
    chosen, changed = selection.of(run), selection.changed_files(run) if run.options.changed else None
    edited = None if changed is None else set(changed)

    def wanted(path: str) -> bool:
        named = chosen.in_paths(path) and (edited is None or path in edited)
        return named and path.endswith(suffix) and lint.is_real(run, path)

    return wanted


def _rewrite(run: Run, inspectors: static.Inspectors, wanted: static.Wanted) -> Verdict:
    paths = (each.from_root(name) for each, _, names in static.work(run, wanted) for name in names)
    before = {path: files.digest(run.root, [path]) for path in paths}
    verdict = static.inspect(run, inspectors, wanted)
    rewritten = [path for path, digest in before.items() if digest != files.digest(run.root, [path])]
    note = f"Rewrote {listing(rewritten)}." if rewritten else "Rewrote no file."
    return replace(verdict, notes=[*verdict.notes, note], details={"rewritten": rewritten})
