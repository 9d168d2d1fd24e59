"""What a set of changed files affects. When unsure it selects more, and says why."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from gatewright.core.files import matcher
from gatewright.core.log import log
from gatewright.core.run import Run
from gatewright.core.workspace import LIBRARY, Package
from gatewright.engines import imports
from gatewright.engines.catalogue import catalogue
from gatewright.gates import graph, selection

_FOR_ALL = ("/pyproject.toml", "/noxfile.py", "/tasks.py", f"/{LIBRARY}", "/.github/workflows", "/.gitmodules")
_FOR_NODE = (
    *("pnpm-lock.yaml", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "bun.lock", "bun.lockb"),
    *("package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc.yml", ".node-version", ".nvmrc"),
    *("tsconfig*.json", "biome.json*", "eslint.config.*", "vitest.*"),
)
_FOR_PYTHON = ("uv.lock", ".python-version", "ruff.toml", "mypy.ini")
_PROSE = ("*.md", "LICENSE*", "/docs/**/*.png", "/docs/**/*.svg")
_CHAIN_FREE = {"unit", "invariant"}


def impact(run: Run) -> "Impact":
    def measure() -> Impact:
        if (files := selection.changed_files(run)) is None:
            return Impact(run, run.workspace.all_files, f"{run.options.base or 'the base'} cannot be resolved")
        return Impact(run, files)

    return run.once("impact", measure)


def assume(run: Run, files: Iterable[str]) -> None:
    """Make `--changed` mean these files for the rest of the run."""
    run.once("impact", lambda: Impact(run, sorted(files)))


class Impact:
    """`files` have changed; `why` holds the affected packages, each with its reason."""

    def __init__(self, run: Run, files: list[str], unsure: str = "") -> None:
        self._run, self.files = run, files
        self.why: dict[Package, str] = {}
        self._whole: set[Package] = set()  # every test of these runs
        self._own: dict[Package, list[str]] = defaultdict(list)
        if unsure := unsure or next(filter(None, map(self._why_all, files)), ""):
            log.info("--changed selects everything, because %s", unsure)
            self._select(run.workspace.packages, f"everything runs, because {unsure}")
            return
        for file in files:
            self._take(file)
        if self.why:
            self._follow_graph()

    def reaches_test(self, package: Package, path: str) -> bool:
        if package in self._whole:
            return True
        tests = self._run.once((self, package), lambda: self._narrowed(package))
        return tests is None or path in tests

    def _why_all(self, file: str) -> str:
        owner = self._run.workspace.owner_of(file)
        if matcher(_FOR_ALL)(file):
            return f"{file} is shared"
        if owner.folder:
            return ""
        explained = matcher(
            (*_FOR_NODE, *_FOR_PYTHON, *_PROSE, "/tests", "*.sol" if "forge" in owner.kinds else "/tests")
        )
        return "" if explained(file) else f"{file} belongs to no package, so any may use it"

    def _take(self, file: str) -> None:
        workspace, folder = self._run.workspace, posixpath.dirname(file)
        owner = workspace.owner_of(file)
        for patterns, uses in ((_FOR_NODE, _uses_node), (_FOR_PYTHON, _uses_python)):
            if folder == owner.folder and matcher(patterns)(file):
                self._select(filter(uses, [owner, *workspace.below(owner)]), f"{file} changed")
                if not owner.folder:
                    return
        self.why.setdefault(owner, f"{file} changed")
        self._own[owner].append(file[len(owner.from_root("")) :])

    def _follow_graph(self) -> None:
        root = self._run.workspace.owner_of("")
        # Prose breaks no dependent, and neither do the root's own tests.
        inert = {package: matcher((*_PROSE, "/tests") if package is root else _PROSE) for package in self._own}
        waiting = [package for package, files in self._own.items() if not all(map(inert[package], files))]
        dependents, seen = graph.dependents(self._run), set(waiting)
        for used in self._own.keys() - seen - {root}:  # unless a test reads that prose
            readers = [user for user, how in dependents.get(used, {}).items() if how == graph.READS]
            self._select(readers, f"it {graph.READS} {used.name}")
        while waiting:
            used = waiting.pop()
            for user, how in (*dependents.get(used, {}).items(), *self._deployers_users(used)):
                self._select([user], f"it {how} {used.name}")
                if user not in seen and (user is not root or "forge" in root.kinds):
                    seen.add(user)
                    waiting.append(user)
        if (seen | self._whole) - {root} and catalogue(self._run, root).of("pytest"):
            self._select([root], "its tests cross packages")

    def _deployers_users(self, used: Package) -> Iterator[tuple[Package, str]]:
        """Chain tests run against what the hooks deploy."""
        config, workspace = self._run.config, self._run.workspace
        hooks = [hook for hook in (config.chain.deploy, *(chain.origin for chain in config.fork.values())) if hook]
        # A command's inputs are not known, so any contract may be one.
        if any(workspace.owner_of(hook.script) is used if hook.script else "forge" in used.kinds for hook in hooks):
            yield from ((each, "tests against the deployment of") for each in self._on_chains if each is not used)

    @cached_property
    def _on_chains(self) -> list[Package]:
        packages = self._run.workspace.packages
        return [each for each in packages if any(f.tiers - _CHAIN_FREE for f in catalogue(self._run, each).files)]

    def _select(self, packages: Iterable[Package], reason: str) -> None:
        for package in packages:
            self.why.setdefault(package, reason)
            self._whole.add(package)

    def _narrowed(self, package: Package) -> set[str] | None:
        files, changed = catalogue(self._run, package).files, self._own[package]
        if not package.folder and all(map(matcher(_PROSE), changed)):
            return set()
        tests = {file.path for file in files}
        if (reached := imports.tests_reaching(package, changed, tests)) is None:
            return None
        # What a chain test meets on its chain is not in its imports.
        if any(file not in tests and not matcher(_PROSE)(file) for file in changed):
            reached |= {file.path for file in files if file.tiers - _CHAIN_FREE}
        return {package.from_root(path) for path in reached}


def _uses_node(package: Package) -> bool:
    if "forge" not in package.kinds:
        return "node" in package.kinds
    remappings = package.path / "remappings.txt"
    mentions = str(package.foundry_toml) + (remappings.read_text(errors="replace") if remappings.is_file() else "")
    # forge finds a project's own node_modules without being told.
    finds_it = "node" in package.kinds and any(package.package_json.get(f) for f in ("dependencies", "devDependencies"))
    return "node_modules" in mentions or finds_it


def _uses_python(package: Package) -> bool:
    return "python" in package.kinds
