"""A copy of the repository, outside it. Mutants are planted only here, so no crash can leave one behind."""

import glob
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from gatewright.core import files
from gatewright.core.run import Run
from gatewright.core.workspace import Package
from gatewright.engines.mutation import sources
from gatewright.engines.mutation.mutant import Source
from gatewright.engines.runners.job import Job
from gatewright.engines.tier_rules import as_tier

_LEFT_OUT = {".git", ".gatewright", ".nox", ".tox", ".hypothesis", ".next", ".turbo", "__pycache__"}
_CACHES_IN_NODE_MODULES = {".cache", ".vite", ".vite-temp"}
_SETTINGS = {
    # A mutant often leaves a variable unused.
    "FOUNDRY_DENY": "never",
    "FOUNDRY_INVARIANT_SHRINK_RUN_LIMIT": "0",
}


class Sandbox:
    """Installed dependencies are linked, not copied; so install them first. `like` is another sandbox to copy."""

    def __init__(self, run: Run, like: "Sandbox | None" = None) -> None:
        self._origin = run
        self.root = run.scratch("mutation", outside=True) / "tree"
        _Copier(like.root if like else run.root, self.root, run.config.mutation.leave_out).folder(Path())
        if (deployments := run.state / "chain").is_dir():  # a copy, or a mutant's would displace the user's
            shutil.copytree(deployments, self.root / ".gatewright/chain")

    @contextmanager
    def edited(self, texts: Mapping[Source, str]) -> Iterator[None]:
        try:
            for source, text in texts.items():
                self.write(source, text)
            yield
        finally:
            for source in texts:
                self.write(source, source.text)

    def write(self, source: Source, text: str) -> None:
        path = self.root / source.path
        files.write(path, text)
        # Python trusts bytecode whose source has the same size and the same second of modification.
        for bytecode in path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.*"):
            bytecode.unlink()

    def run_for(self, job: Job, env: Mapping[str, str] | None = None) -> tuple[Run, Job]:
        """A job as it is in the copy, and a new run for it, which remembers nothing of another mutant's."""
        origin = self._origin
        profile = origin.options.forge_profile or origin.settings.forge_profile
        # One thread for each runner: mutants run side by side, and forge's fuzzing varies with its threads.
        run = Run(self.root, origin.options._replace(jobs=1, forge_profile=profile), origin)
        run.tools = origin.tools
        added = {**origin.config.env, **_SETTINGS, "PYTHONPATH": self._python_path(), **(env or {})}
        run.config = replace(origin.config, env=added)
        package = run.workspace.owner_of(job.package.folder)
        return as_tier(run, job.tier), job._replace(package=package)

    def _python_path(self) -> str:
        """Comes before the editable installs, which point at the real tree."""
        run = self._origin

        def roots() -> list[str]:
            mutated = [each for each in run.workspace.of_kind("python") if _has_python(run, each)]
            return [each.from_root(root) for each in mutated for root in sources.python_roots(each)]

        ours = [str(self.root / root) for root in run.once("python roots", roots)]
        return os.pathsep.join(filter(None, [*ours, run.config.env.get("PYTHONPATH")]))


def _has_python(run: Run, package: Package) -> bool:
    mutated = chain(sources.of(run, package), (each.file for each in sources.defects_of(run, package).values()))
    return any(file.endswith(".py") for file in mutated)


class _Copier:
    """Takes ignored files too, since tests need generated code, Foundry's libraries and its warm build."""

    def __init__(self, source: Path, target: Path, leave_out: Iterable[str]) -> None:
        self.source, self.target, self._is_left_out = source, target, files.matcher(leave_out)

    def folder(self, path: Path) -> None:
        (self.target / path).mkdir()
        for entry in list(os.scandir(self.source / path)):
            name = f"{path / entry.name}{'/' if entry.is_dir() else ''}"
            # The temporary folder, with the other copies, may be in the tree.
            if not (
                entry.name in _LEFT_OUT or entry.name.startswith("gatewright-mutation-") or self._is_left_out(name)
            ):
                # Another program's scratch file or volume. If tests need it, they fail unmutated.
                with suppress(FileNotFoundError, PermissionError):
                    self._entry(entry, path / entry.name)

    def _entry(self, entry: os.DirEntry[str], path: Path) -> None:
        if entry.name == "node_modules" and entry.is_dir():
            self._dependencies(path)
        # A copy of `.env` would leave its secrets behind after `kill -9`.
        elif entry.is_symlink() or entry.name == ".env" or Path(entry, "pyvenv.cfg").is_file():
            self._link(path)
        elif entry.is_dir() and not Path(entry, "CACHEDIR.TAG").exists():
            self.folder(path)
        elif entry.is_file():
            shutil.copy2(entry, self.target / path)

    def _dependencies(self, path: Path) -> None:
        (self.target / path).mkdir()
        for entry in list(os.scandir(self.source / path)):
            if entry.name.startswith("@") and entry.is_dir():
                self._dependencies(path / entry.name)
            elif entry.is_file(follow_symlinks=False):
                shutil.copy2(entry, self.target / path / entry.name)
            elif entry.name not in _CACHES_IN_NODE_MODULES:
                self._link(path / entry.name)

    def _link(self, path: Path) -> None:
        """A link to the project's own code, as a workspace dependency is, leads to that code in the copy."""
        real = Path(os.path.realpath(self.source / path))
        inside = real.is_relative_to(self.source) and real != self.source / path
        if inside and "node_modules" not in (own := real.relative_to(self.source)).parts:
            real = self.target / own
        (self.target / path).symlink_to(real)
