"""The `contents` row of a Python release: what its files hold and lack, and what its metadata promises."""

from collections.abc import Collection, Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from gatewright.core.config.package import Shipping
from gatewright.core.files import matcher
from gatewright.engines.testcode import TESTS
from gatewright.gates.package import contents
from gatewright.gates.package.python.distribution import Distribution
from gatewright.gates.package.rows import Problem, some

_ALWAYS = ("/*.dist-info/",)
_USUAL = (
    *("*.py", "*.pyi", "py.typed", "*.so", "*.so.*", "*.dylib", "*.pyd", "*.json", "*.toml", "*.yaml", "*.yml"),
    *("*.txt", "*.md", "*.rst", "*.csv", "*.sol", "*.vy", "*.abi", "*.bin", "LICEN[CS]E*", "/*.data/"),
)
# What lies beside sources without being needed at run time.
_NOT_SHIPPED = (
    *(".*", "__pycache__/", "node_modules/", "*.pyc", "*.so", "*.md", "*.rst", "*.log", "*~", "*.orig", "*.swp"),
    *("*.c", "*.cpp", "*.h", "*.rs", "*.pyx", "*.pxd", "*.egg-info/"),
    *TESTS,
)


def problems(release: Distribution, checkout: Path | None, shipping: Shipping) -> Iterator[Problem]:
    for archive in filter(None, (release.wheel, release.sdist)):
        yield from contents.leaks(archive, shipping)
    if checkout:
        yield from _left_out(release, checkout, shipping)
    # An sdist may hold its tests: those who repackage it run them.
    yield from contents.tests(release.wheel, shipping)
    yield from contents.strays(release.wheel, shipping, _USUAL, _ALWAYS)
    if not release.requires_python:
        yield Problem("requires-python", "It claims to run on every Python ever released: set `requires-python`.")


def uninstallable(release: Distribution, private: Collection[str]) -> Iterator[Problem]:
    """Dependencies that only the workspace can satisfy. An index is never asked for those names."""
    for requirement in release.requirements:
        local = requirement.url and not requirement.url.startswith(("https:", "git+https:"))
        if canonicalize_name(requirement.name) in private or local:
            yield Problem(
                "private-dependency",
                f"{release.name} depends on `{requirement.name}`, which only this workspace has. "
                "Publish it and give a version range, or move it to a dependency group.",
            )


def top_level(release: Distribution) -> set[str]:
    tops = {name.partition("/")[0] for name in release.wheel.files}
    return {top.removesuffix(".py") for top in tops if not top.endswith((".dist-info", ".data"))}


def _left_out(release: Distribution, checkout: Path, shipping: Shipping) -> Iterator[Problem]:
    """Files beside the sources that the wheel lacks, ignored by git or not: local tests can read them."""
    unneeded = matcher([*_NOT_SHIPPED, *shipping.omit])
    found = {
        path.relative_to(parent).as_posix()
        for top in top_level(release)
        for parent in (checkout, *(checkout / name for name in ("src", "python", "lib")))
        for path in (parent / top).rglob("*")
        if path.is_file()
    }
    if missing := [name for name in found - release.wheel.files.keys() if not unneeded(name)]:
        yield Problem(
            "missing-file",
            f"The checkout has {some(missing)}, and the wheel does not. Check that git does not ignore it "
            "and that the build includes it, or list it under `omit`.",
        )
