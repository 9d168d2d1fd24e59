"""A package's manifests. Each field that Gatewright reads has its type checked here, so no reader has to."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypedDict

import msgspec

from gatewright.core.errors import UsageError
from gatewright.core.files import read_json, read_toml

_Table = dict[str, Any]
# npm takes null and an empty list for an empty table.
_Strings = dict[str, str] | Annotated[list[str], msgspec.Meta(max_length=0)] | None


class _PublishConfig(TypedDict, total=False):
    directory: str | None


class _PackageJson(TypedDict, total=False):
    name: str | None
    version: str | None
    scripts: _Table | None
    publishConfig: _PublishConfig | None
    dependencies: _Strings
    devDependencies: _Strings
    peerDependencies: _Strings
    optionalDependencies: _Strings


class _Profile(TypedDict, total=False):
    src: str
    test: str
    script: str
    out: str
    cache_path: str
    libs: list[str]
    remappings: list[str]
    rpc_endpoints: _Table


class _FoundryToml(TypedDict, total=False):
    profile: dict[str, _Profile]
    rpc_endpoints: _Table


class _PytestOptions(TypedDict, total=False):
    python_files: str | list[str]
    testpaths: str | list[str]


class _Pytest(_PytestOptions, total=False):
    ini_options: _PytestOptions


class _UvWorkspace(TypedDict, total=False):
    members: list[str]
    exclude: list[str]


class _Uv(TypedDict, total=False):
    workspace: _UvWorkspace
    sources: _Table


class _PoetrySource(TypedDict, total=False):
    version: str
    path: str
    extras: list[str]


_PoetryTable = dict[str, str | _PoetrySource | list[_PoetrySource]]


class _PoetryGroup(TypedDict, total=False):
    dependencies: _PoetryTable


_Poetry = TypedDict(
    "_Poetry",
    {"name": str, "dependencies": _PoetryTable, "dev-dependencies": _PoetryTable, "group": dict[str, _PoetryGroup]},
    total=False,
)


class _Tools(TypedDict, total=False):
    mypy: _Table
    poetry: _Poetry
    pytest: _Pytest
    uv: _Uv


_Project = TypedDict(
    "_Project",
    {
        "name": str,
        "version": str,
        "requires-python": str,
        "classifiers": list[str],
        "dependencies": list[str],
        "optional-dependencies": dict[str, list[str]],
    },
    total=False,
)
_Pyproject = TypedDict(
    "_Pyproject",
    {"project": _Project, "build-system": _Table, "dependency-groups": dict[str, list[str | _Table]], "tool": _Tools},
    total=False,
)


def package_json(folder: Path) -> _Table:
    path = folder / "package.json"
    return _checked(read_json(path, _Table), _PackageJson, path)


def foundry_toml(folder: Path) -> _Table:
    path = folder / "foundry.toml"
    return _checked(read_toml(path), _FoundryToml, path)


def pyproject(folder: Path) -> _Table:
    path = folder / "pyproject.toml"
    return _checked(read_toml(path), _Pyproject, path)


def leaves(field: Any) -> Iterator[str]:
    """Every string in a field that may nest, such as `exports` in package.json."""
    if isinstance(field, str):
        yield field
    elif isinstance(field, dict | list):
        for inner in field.values() if isinstance(field, dict) else field:
            yield from leaves(inner)


def npm_name(specifier: str) -> str:
    """The package that an import names: `@scope/name` of `@scope/name/file`."""
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def _checked(manifest: _Table, shape: Any, path: Path) -> _Table:
    try:
        msgspec.convert(manifest, shape)
    except msgspec.ValidationError as error:
        problem = str(error).replace(" | null", "").replace("`$.", "`")
        remedy = "Correct it. If the folder is no package, add it to `ignore` in [tool.gatewright]."
        raise UsageError(f"{path} has a field of the wrong type: {problem}.", remedy) from None
    return manifest
