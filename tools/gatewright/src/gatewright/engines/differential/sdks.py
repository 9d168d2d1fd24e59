"""From the configuration to SDKs that are ready to be driven."""

from pathlib import Path

from gatewright.core.errors import UsageError, suggest
from gatewright.core.run import Run
from gatewright.core.workspace import Kind, Package, launcher
from gatewright.engines.differential.records import Sdk

TABLE = "[tool.gatewright.differential]"
_KINDS: dict[str, Kind] = {".py": "python", ".mjs": "node", ".js": "node", ".mts": "node", ".ts": "node"}


def package_of(run: Run, name: str) -> Package | None:
    """None for a package that is gone, where the table allows that."""
    settings = run.config.differential
    if not settings.required and all(package.name != name for package in run.workspace.packages):
        return None
    if name not in settings.sdks:
        raise UsageError(f"{TABLE} has no SDK `{name}`.", suggest(name, settings.sdks))
    return run.workspace.named(name, f"`sdks` in {TABLE}")


def kind_of(run: Run, package: Package) -> Kind:
    adapter = run.config.differential.sdks[package.name]
    kind = _KINDS.get(Path(adapter).suffix)
    if not kind or kind not in package.kinds:
        raise UsageError(
            f"{adapter} cannot drive {package.name}.", "Give a Python package a .py adapter, and a Node package a .mjs."
        )
    return kind


def prepared(run: Run, name: str) -> Sdk | None:
    """Builds a Node package first, so that what is tested is what ships."""
    if not (package := package_of(run, name)):
        return None
    settings = run.config.differential
    return Sdk(
        name=name,
        folder=str(package.path),
        adapter=_file(run, settings.sdks[name]),
        operations=_file(run, settings.operations),
        node=_built(run, package) if kind_of(run, package) == "node" else "",
        weights={band: getattr(settings.weights, band) for band in ("boundary", "extreme", "middle")},
        max_skipped_percent=settings.max_skipped_percent,
        timeout=settings.timeout,
        launcher=launcher(run.root),
        configured=list(settings.sdks),
    )


def _file(run: Run, path: str) -> str:
    if not (run.root / path).is_file():
        raise UsageError(f"{TABLE} needs {path}, which is no file.", "Write it, or correct the path from the root.")
    return str((run.root / path).resolve())


def _built(run: Run, package: Package) -> str:
    from gatewright.core.toolchain import node
    from gatewright.engines import build

    tools = node.environment(run, package)
    build.node_package(run, package)
    return str(tools.node.path)
