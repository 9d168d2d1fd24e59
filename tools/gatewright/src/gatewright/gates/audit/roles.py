"""What a file is for, which decides the rules that it is held to."""

import posixpath
from typing import Literal

from gatewright.core.files import matcher
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.testcode import TESTS

Role = Literal["shipped", "test", "tooling", "generated"]

_TESTS = (
    *TESTS,
    *("e2e/", "mock/", "mocks/", "__mocks__/", "fixtures/", "__fixtures__/"),
    *("testing/", "testdata/", "test-utils/", "certora/", "echidna/", "medusa/"),
)
# Anchored ones count at the top of the repository and of each package: `src/docs/` is somebody's module.
_TOOLING = (
    *("/script/", "/scripts/", "/tools/", "/tasks/", "/deploy/", "/ignition/", "/migrations/", "/hardhat/"),
    *("/docs/", "/example/", "/examples/", "/bench/", "/benchmarks/", "/.*"),
    *("*.s.sol", "*.config.*", "*.stories.*", "/noxfile.py", "/tasks.py", "/setup.py"),
)
_GENERATED = ("*.min.js", ".yarn/", ".pnp.*", "/dist/", "/vendor/", "/third_party/", "typechain-types/")

is_test_path = matcher(_TESTS)


def role_of(run: Run, path: str) -> Role:
    settings, package = run.config.audit, run.workspace.owner_of(path)
    configured: dict[Role, tuple[str, ...]] = {
        "shipped": settings.shipped,
        "test": settings.tests,
        "tooling": settings.tooling,
    }
    if role := next((role for role, patterns in configured.items() if matcher(patterns)(path)), None):
        return role
    inner = path.removeprefix(f"{package.folder}/")
    if is_test_path(path) or _in_forge_folder(package, "test", inner):
        return "test"
    if any(map(matcher(_GENERATED), {path, inner})):
        return "generated"
    if any(map(matcher(_TOOLING), {path, inner})) or _in_forge_folder(package, "script", inner):
        return "tooling"
    return "shipped"


def _in_forge_folder(package: Package, key: str, file: str) -> bool:
    """Some projects keep tests beside sources, in one folder; there only the names tell them apart."""
    folder, sources = (posixpath.normpath(package.default_profile.get(name, name)) for name in (key, "src"))
    return folder != sources and file.startswith(f"{folder}/")
