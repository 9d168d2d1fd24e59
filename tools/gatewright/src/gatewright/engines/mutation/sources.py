"""Which files are mutated: each package's shipped code, not its tests or scripts."""

import posixpath
import re
from collections.abc import Callable, Iterator

from gatewright.core import files
from gatewright.core.config.mutation import Defect
from gatewright.core.run import Run
from gatewright.core.workspace import SCRIPTS, Kind, Package
from gatewright.engines.mutation.mutant import Source
from gatewright.engines.testcode import TESTS
from gatewright.engines.tier_rules import Runner

_LANGUAGES: dict[str, tuple[Kind, Runner]] = {
    ".sol": ("forge", "forge"),
    ".py": ("python", "pytest"),
    **dict.fromkeys(SCRIPTS, ("node", "vitest")),
}
_TEST_CODE = (*TESTS, "__mocks__/", "mock/", "mocks/", "*.s.sol")
_NOT_SHIPPED = {"docs", "examples", "scripts", "benchmarks"}


def of(run: Run, package: Package) -> Iterator[str]:
    """The files to mutate, relative to the package."""
    included, excluded = files.matcher(run.config.mutation.include), files.matcher(run.config.mutation.exclude)
    shipped = _shipped(package)
    return (
        file
        for file in package.files
        if runner_of(package, file)
        and (shipped(file) or included(package.from_root(file)))
        and not (excluded(package.from_root(file)) or (package.path / file).is_symlink())
    )


def defects_of(run: Run, package: Package) -> dict[str, Defect]:
    """The project's own mutants in a package, by id."""
    defects = run.config.mutation.defects
    return {id: defect for id, defect in defects.items() if run.workspace.owner_of(defect.file) is package}


def read(package: Package, file: str) -> Source:
    runner = runner_of(package, file)
    assert runner
    return Source(package, file, runner, files.read_text(package.path / file))


def runner_of(package: Package, file: str) -> Runner | None:
    """What tests a file's language, if the package is of that kind."""
    kind, runner = _LANGUAGES.get(posixpath.splitext(file)[1], (None, None))
    return runner if kind in package.kinds else None


def is_test_code(file: str) -> bool:
    return files.matcher(_TEST_CODE)(file)


def python_roots(package: Package) -> list[str]:
    """The folders, relative to the package, from which its modules are imported."""
    marked = {file.rpartition("/")[0] for file in package.files if file.endswith("/__init__.py")}
    tops = {posixpath.dirname(each) for each in marked if posixpath.dirname(each) not in marked}
    in_src = any(file.startswith("src/") and file.endswith(".py") for file in package.files)
    if in_src and "src" not in marked:
        return ["src"]
    return sorted(top for top in tops if not is_test_code(f"{top}/") and top not in _NOT_SHIPPED) or [""]


def _shipped(package: Package) -> Callable[[str], bool]:
    has_src = any(file.startswith("src/") for file in package.files)
    contracts = posixpath.normpath(package.default_profile.get("src", "src" if has_src else "contracts"))
    imported = {file.removesuffix("__init__.py") for file in package.files if re.fullmatch(r"\w+/__init__\.py", file)}
    folders = {
        "forge": ("" if contracts == "." else f"{contracts}/",),
        "vitest": ("src/",),
        "pytest": ("src/", *(folder for folder in imported if folder[:-1] not in _NOT_SHIPPED)),
    }
    return lambda file: (
        file.startswith(folders[runner_of(package, file) or "forge"])
        and not (is_test_code(file) or re.search(r"\.d\.[cm]?ts$", file))
    )
