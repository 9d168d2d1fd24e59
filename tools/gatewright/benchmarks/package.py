"""The package gate against a consumer made by hand, and against the two usual linters.

All get the same tarball and warm caches, and each command starts from nothing, as in CI.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from itertools import product
from pathlib import Path

from gatewright.core.run import Run
from gatewright.core.toolchain import node
from gatewright.gates.package import archive, publishable, releases
from gatewright.gates.package.npm import pack
from gatewright.gates.package.npm.tarball import Tarball

from benchmarks.harness import Row, side_by_side

CHECKOUT = Path(__file__).parents[3]
RIVALS = ("typescript@5.9.3", "@arethetypeswrong/cli@0.18.5", "publint@0.3.25")
NPM_INSTALL = ("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund")


def rows(folder: Path) -> Iterator[Row]:
    with Run(CHECKOUT) as run:
        runtime = node.runtime(run)
        [example] = [each for each in publishable.selected(run) if each.registry == "npm"]
        tarballs = {
            "the example's SDK": releases.of_source(run, example).archives()[0].path,
            "ethers 6.13.4": pack.from_registry(run, "ethers", "6.13.4"),
        }
        bench = Bench(folder, node.path_with(os.environ, runtime), runtime.version)
        for name, path in tarballs.items():
            contenders = [partial(work, path) for work in (bench.gate, bench.by_hand, bench.linters)]
            side_by_side(*contenders, rounds=1)  # fills the caches
            ours, by_hand, linters = side_by_side(*contenders)
            work = f"package gate, warm, build excluded: {name}"
            yield Row(work, "npm install + four tsc 5 runs", ours, by_hand, goal=10)
            yield Row(work, "attw + publint", ours, linters, goal=1)


class Bench:
    def __init__(self, folder: Path, env: dict[str, str], node_version: str) -> None:
        self.folder, self.env = folder, env
        self.repository, rivals = folder / "repository", folder / "rivals"
        self.repository.mkdir()
        shutil.copy(CHECKOUT / "tasks.py", self.repository)
        (self.repository / "pyproject.toml").write_text(f'[tool.gatewright]\ntoolchain.node = "{node_version}"\n')
        self.call(self.repository, "git", "init", "-q")
        self.call(folder, *NPM_INSTALL, f"--prefix={rivals}", *RIVALS)
        self.bin = rivals / "node_modules/.bin"

    def call(self, cwd: Path, *argv: str | Path, codes: tuple[int, ...] = (0,)) -> None:
        done = subprocess.run(argv, cwd=cwd, env=self.env, capture_output=True, text=True)
        if done.returncode not in codes:
            raise RuntimeError(f"{argv[0]} exited with {done.returncode}:\n{done.stdout}{done.stderr}")

    def gate(self, tarball: Path) -> None:
        self.call(self.repository, Path(sys.executable).with_name("invoke"), "package.gate", "--artifact", tarball)

    def by_hand(self, tarball: Path) -> None:
        """One install serves all four runs, and nothing is loaded: the least that a careful person does."""
        consumer = Path(tempfile.mkdtemp(dir=self.folder))
        self.call(consumer, *NPM_INSTALL, f"--prefix={consumer}", tarball)
        for kind, (module, resolution) in product(
            ("commonjs", "module"), (("node16", "node16"), ("esnext", "bundler"))
        ):
            project = consumer / f"{kind}-{resolution}"
            options = {"module": module, "moduleResolution": resolution, "target": "es2022", "types": []}
            strictness = {"strict": True, "skipLibCheck": True, "noEmit": True}
            project.mkdir()
            (project / "package.json").write_text(json.dumps({"type": kind}))
            (project / "tsconfig.json").write_text(json.dumps({"compilerOptions": options | strictness}))
            (project / "probe.ts").write_text(probe(tarball))
            self.call(project, self.bin / "tsc")

    def linters(self, tarball: Path) -> None:
        # 1 is a finding: attw also asks for the obsolete node10 resolution.
        self.call(self.folder, self.bin / "attw", tarball, codes=(0, 1))
        self.call(self.folder, self.bin / "publint", "run", tarball, codes=(0, 1))


@cache
def probe(tarball: Path) -> str:
    entries = [each for each in Tarball.of(archive.read(tarball)).entries if each.kind == "code"]
    return "".join(f'export * as m{n} from "{entry.specifier}";\n' for n, entry in enumerate(entries))
