"""Start-up of the two front ends, and `plan --changed` against nx, at three sizes."""

import json
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from support import Repo

from benchmarks.harness import Row, side_by_side

NX = "24.2.1"
SIZES = (5, 200, 2000)
_NO_DAEMON = {"NX_DAEMON": "false", "NX_NO_CLOUD": "true"}


def rows(folder: Path) -> Iterator[Row]:
    empty = Repo.create(folder / "empty").write({"tasks.py": "", "noxfile.py": ""})
    subprocess.run(
        ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder / "nx", f"nx@{NX}"], check=True
    )
    for size in SIZES:
        repo = _monorepo(folder / str(size), size)
        for listing in (["invoke", "--list"], ["nox", "-l"]):
            # Invoke exits with 1 on the empty file, having found no task to list.
            ours, theirs = side_by_side(_command(repo, *listing), partial(empty.call, *listing), rounds=9)
            yield Row(f"`{' '.join(listing)}`, {size:,} packages", "an empty file", ours, theirs, goal=1 / 1.5)
        (repo.root / "node_modules").symlink_to(folder / "nx/node_modules")
        plan = _command(repo, "invoke", "plan", "--changed", "--base", "HEAD", "--json")
        nx = _command(
            repo, str(repo.root / "node_modules/.bin/nx"), "show", "projects", "--affected", "--base=HEAD", "--json"
        )
        chosen = {package["name"] for package in json.loads(plan())["packages"]}
        assert chosen == set(json.loads(nx())), "the two selected different packages"
        ours, theirs = side_by_side(plan, nx, rounds=5)
        yield Row(
            f"`plan --changed`, {size:,} packages", "nx, no daemon", ours, theirs, goal=3 if size == 200 else None
        )
    example = Repo.example(folder / "example")
    unit = _command(example, "nox", "-s", "unit")
    unit()
    yield Row("`nox -s unit` on the example, warm", "the limit", side_by_side(unit)[0], 5, goal=1)


def _command(repo: Repo, *argv: str) -> Callable[[], str]:
    def call() -> str:
        result = repo.call(*argv, env=_NO_DAEMON)
        assert result.returncode == 0, result.stdout
        return result.stdout

    return call


def _monorepo(root: Path, size: int) -> Repo:
    """Packages of five modules and two tests in a binary tree of dependencies, with one near the top edited."""
    files = {"package.json": {"name": "workspace", "private": True, "workspaces": ["packages/*"]}, "nx.json": {}}
    for number in range(size):
        parent = f"p{(number - 1) // 2}"
        folder, uses = f"packages/p{number}", {parent: "*"} if number else {}
        files[f"{folder}/package.json"] = {
            "name": f"p{number}",
            "version": "1.0.0",
            "dependencies": uses,
            "scripts": {"test": "vitest"},
        }
        files |= {f"{folder}/src/m{each}.ts": f'import "{parent}";\nexport const m = {each};\n' for each in range(5)}
        files |= {f"{folder}/test/m{each}.test.ts": f'import "../src/m{each}.js";\n' for each in range(2)}
    repo = Repo.create(root).write({**files, ".git/info/exclude": ".nx\n"}).commit()
    return repo.write({"packages/p3/src/m0.ts": "export const m = -1;\n"})
