"""A real module in each language with its authors' tests, unpacked from the registries. None of it is committed."""

import shutil

from compat import projects
from gatewright.core.toolchain import npm, uv
from support import Repo

ZOD_MODULE, TOOLZ_MODULE = "src/helpers/parseUtil.ts", "toolz/dicttoolz.py"


def only(module):
    """Settings that mutate one file."""
    return f'[tool.gatewright.mutation]\nexclude = ["*.*", "!**/{module}"]\n'


def solmate(root):
    projects.unpack("solmate", root)
    _keep_only(root / "src/test", "*.t.sol", {"ERC4626.t.sol"})
    return Repo.create(root).configure(only("ERC4626.sol") + projects.SOLMATE_SETTINGS)


def zod(root):
    """It still needs a vitest."""
    repo = Repo.create(root)
    with repo.run() as run:
        package = npm.install(run, "zod", "4.1.12") / "node_modules/zod"
    shutil.copytree(package / "src/v3", root / "src", ignore=shutil.ignore_patterns("benchmarks"))
    _keep_only(root / "src", "*.test.ts", {f"{name}.test.ts" for name in ("error", "object", "parseUtil", "array")})
    alias = 'export default { resolve: { alias: { "zod/v3": import.meta.dirname + "/src/index.ts" } } };'
    return repo.write({"vitest.config.js": alias}).configure(only(ZOD_MODULE))


def toolz(root):
    repo = Repo.create(root)
    with repo.run() as run:
        site = run.scratch("toolz")
        uv.call(run, ["pip", "install", "--target", site, "toolz==1.0.0"], site).require("uv")
        shutil.copytree(site / "toolz", root / "toolz", ignore=shutil.ignore_patterns("tests"))
        repo.write({"tests/test_dicttoolz.py": (site / "toolz/tests/test_dicttoolz.py").read_bytes()})
    return repo.configure(only(TOOLZ_MODULE))


def _keep_only(folder, pattern, names):
    for path in folder.rglob(pattern):
        if path.name not in names:
            path.unlink()
