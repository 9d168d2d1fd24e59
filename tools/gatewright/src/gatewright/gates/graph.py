"""Which package depends on which. Where the signs are unclear, there is an edge."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

from gatewright.core import git, process
from gatewright.core.run import Run
from gatewright.core.toolchain.python_project import canonical
from gatewright.core.workspace import Package
from gatewright.gates.contracts import links

_ABI = re.compile(r"(^|[/._-])abis?([/._-]|$)|typechain", re.IGNORECASE)
_UPWARD_PATH = r"(\.\./)+[A-Za-z0-9_@.][A-Za-z0-9_@./-]*"
_CLIMBING = r"""\.parents\[|\.parent\.parent|dirname\(.*dirname\(|["']\.\.["']|rootpath|pardir"""

# Past this many new files, git is quicker to find them again than to match each name.
_MOST_NAMED = 200

READS = "reads files of"
Edges = Iterator[tuple[Package, Package, str]]


def dependents(run: Run) -> dict[Package, dict[Package, str]]:
    """For each package, those that use it, and how: `sdk` `imports` it."""
    return run.once("dependents", lambda: _dependents(run))


def _dependents(run: Run) -> dict[Package, dict[Package, str]]:
    found: dict[Package, dict[Package, str]] = defaultdict(dict)
    # The manifests are read while git searches.
    kinds = [_by_path(run), chain(_declared(run), _by_name(run), _by_abi(run))]
    for user, used, how in chain(*process.side_by_side(list, kinds, 2)):
        if user is not used:
            found[used].setdefault(user, how)
    return found


def _declared(run: Run) -> Edges:
    for package in run.workspace.packages:
        for name in package.settings.depends_on:
            yield package, run.workspace.named(name, f"`depends-on` of {package.name}"), "depends on"
        if (outer := run.workspace.owner_of(posixpath.dirname(package.folder))).folder:  # such as a test's fixture
            yield outer, package, "contains"


def _by_name(run: Run) -> Edges:
    packages = run.workspace.packages
    npm = {each.package_json.get("name"): each for each in packages if "node" in each.kinds}
    pypi = {_normal(name): each for each in packages if (name := each.pyproject.get("project", {}).get("name"))}
    for package in packages:
        yield from ((package, npm[name], "depends on") for name in package.node_dependencies if name in npm)
        requirements = map(_normal, _requirements(package.pyproject))
        yield from ((package, pypi[name], "depends on") for name in requirements if name in pypi)


def _requirements(pyproject: dict[str, Any]) -> list[str]:
    project = pyproject.get("project", {})
    groups = [*project.get("optional-dependencies", {}).values(), *pyproject.get("dependency-groups", {}).values()]
    return [each for group in (project.get("dependencies", []), *groups) for each in group if isinstance(each, str)]


def _normal(requirement: str) -> str:
    return canonical(re.split(r"[^\w.-]", requirement.strip())[0])


def _by_path(run: Run) -> Edges:
    """Relative paths that leave a package: imports, remappings, tsconfig paths, artifacts read from disk."""
    climbers = set()
    for file, path in search(run, f"{_UPWARD_PATH}|{_CLIMBING}"):
        user = run.workspace.owner_of(file)
        if not path.startswith("../"):
            climbers.add(file)
            continue
        for start in {posixpath.dirname(file), user.folder}:
            target = posixpath.normpath(posixpath.join(start, path))
            if (used := run.workspace.owner_of(target)).folder or (run.root / target).exists():
                yield user, used, READS
    yield from _by_segments(run, climbers)


def _by_segments(run: Run, files: set[str]) -> Edges:
    """Paths built piece by piece, as in `parents[2] / "contracts"`: any folder's name in a string counts."""
    by_name = defaultdict(list)
    for package in run.workspace.packages:
        by_name[posixpath.basename(package.folder)].append(package)
    for file in files:
        words = set(re.findall(r"""["'`/]([\w.@ -]+)(?=["'`/])""", (run.root / file).read_text(errors="replace")))
        yield from ((run.workspace.owner_of(file), used, READS) for word in words for used in by_name.get(word, ()))


def search(run: Run, pattern: str) -> set[tuple[str, str]]:
    """Each file and each text in it that an extended regular expression matches."""
    # `--untracked` alone would walk the whole tree again, and pass over a tracked file that .gitignore matches.
    new = run.workspace.listing.new
    places = [f":(literal){file}" for file in new] if len(new) <= _MOST_NAMED else ["."]
    return _grep(run, pattern, ["."]) | (_grep(run, pattern, places, "--untracked") if new else set())


def _grep(run: Run, pattern: str, places: list[str], *flags: str) -> set[tuple[str, str]]:
    skipped = (":!*.md", ":!*.lock", ":!*-lock.*", ":!tools/gatewright")
    plain = ("--no-color", "--no-recurse-submodules", "--no-full-name")  # whatever the user's git settings are
    found = git.call(run.root, "grep", *flags, *plain, "-IzoE", pattern, "--", *places, *skipped)
    if found.code != 1:  # no match
        found.require("git grep")
    return {(fields[0], fields[-1]) for line in found.stdout.splitlines() if (fields := line.split("\0"))}


def _by_abi(run: Run) -> Edges:
    """An SDK uses the contracts that its bindings are generated from; with none declared, it may use any."""
    declared = [(user, used) for user in run.workspace.packages for used in links.sources(run, user)]
    yield from ((user, used, "uses the ABIs of") for user, used in declared)
    contracts, bound = run.workspace.of_kind("forge"), {user for user, _ in declared}
    for package in run.workspace.packages if contracts else ():
        if package not in bound and "forge" not in package.kinds and any(map(_ABI.search, package.files)):
            yield from ((package, each, "may use the ABIs of") for each in contracts)
