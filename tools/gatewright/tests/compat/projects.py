"""Two real Foundry projects, unpacked from the npm package that ships both. None of it is committed.

Their cold builds take minutes. Set GATEWRIGHT_COMPAT_DIR to keep the repositories between runs.
"""

import os
import shutil
import tempfile
from pathlib import Path

from gatewright.core.toolchain import npm
from support import Repo

PACKAGE, VERSION = "@uniswap/v4-core", "1.0.2"

SOLMATE_SETTINGS = """
    [tool.gatewright.env]
    FOUNDRY_FUZZ_RUNS = "8"
    FOUNDRY_INVARIANT_RUNS = "2"
    FOUNDRY_INVARIANT_DEPTH = "8"

    [tool.gatewright.packages.root]
    exclude-tests = ["testFail*"]
"""
# The whole suite takes far longer to compile through the IR, and needs `ffi` scripts.
V4_SETTINGS = """
    [tool.gatewright.env]
    FOUNDRY_FUZZ_RUNS = "8"

    [tool.gatewright.packages.root]
    isolate = true
    exclude-paths = ["*.sol", "*.spec.ts", "!BitMath.t.sol", "!SwapMath.t.sol", "!TickBitmap.t.sol"]
"""


def unpack(name, folder):
    """Copy `solmate` or `v4-core` to `folder` as its authors ship it, without git or Gatewright."""
    with tempfile.TemporaryDirectory() as scratch, Repo(Path(scratch)).run() as run:
        package = npm.install(run, PACKAGE, VERSION) / "node_modules" / PACKAGE
    source = {"solmate": package / "lib/solmate", "v4-core": package}[name]
    shutil.copytree(source, folder, ignore=lambda parent, _: ["out"] if Path(parent) == source else [])
    return folder


def solmate(parent):
    """solc 0.8.15, with a `.gas-snapshot` and `testFail*` functions."""
    return _adopted("solmate", parent, SOLMATE_SETTINGS)


def v4_core(parent):
    """solc 0.8.26 through the IR, with `snapshots/`. Three of its test files run."""
    return _adopted("v4-core", parent, V4_SETTINGS)


def _adopted(name, parent, settings):
    """A committed repository with Gatewright's files. One that was kept is put back to that commit."""
    root = Path(os.environ.get("GATEWRIGHT_COMPAT_DIR", parent)) / name
    if not root.exists():
        return Repo.create(unpack(name, root)).configure(settings).commit()
    repo = Repo(root)
    repo.git("reset", "-q", "--hard")
    repo.git("clean", "-q", "-d", "--force")
    return repo.configure(settings).commit()
