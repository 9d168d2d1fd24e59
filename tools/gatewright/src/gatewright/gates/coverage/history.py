"""What the merge base says: its baselines, the files that counted there, and the lines changed since."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from gatewright.core import git
from gatewright.core.files import matcher
from gatewright.core.run import Run
from gatewright.core.workspace import MANIFESTS, Package
from gatewright.gates import selection
from gatewright.gates.coverage import baseline, foresight
from gatewright.gates.coverage.baseline import Baseline
from gatewright.gates.coverage.foresight import BASELINE
from gatewright.gates.coverage.scope import GENERATED, Scope, language_of
from gatewright.gates.tree import Tree

_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class History:
    """Follows renames, so moving a package does not reset its floors, nor does moving a file to mocks/ hide it.

    `escaped` gives, by package, the files that counted at the base, still exist, and no longer count.
    """

    def __init__(self, run: Run, scope: Scope) -> None:
        self._run, self._scope = run, scope
        self._present = set(run.workspace.all_files)
        self.base = selection.required_base(run)
        self._commit = self.base.commit if self.base else run.git.commit
        self.baselines: dict[Package, Baseline] = {}
        self.escaped: dict[Package, set[str]] = defaultdict(set)
        for path in foresight.baselines_at_base(run):
            self._read(path)
        for path in self._newly_left_out() if self.base else ():
            if (package := run.workspace.owner_of(path)) in self.baselines:
                self.escaped[package].add(path)

    def no_longer_counted(self, folder: str, recorded: Baseline) -> set[str]:
        """Those of a baseline's files that exist outside the scope. `folder` is empty or ends in a slash."""
        paths = (self._renames.get(folder + file, folder + file) for file in recorded.scope.files)
        return {path for path in paths if path in self._present and path not in self._scope.sources}

    def among_changed(self, path: str, lines: set[int]) -> set[int]:
        """Those of a file's `lines` that differ from the base; without a base, from the last commit."""
        if not self._commit or not lines or path not in self.changed:
            return set()
        sides = [f":(literal){name}" for name in (path, self._origins.get(path, path))]
        flags = ("-U0", "-M", "--inter-hunk-context=0", "--no-color", "--no-ext-diff", "--ignore-cr-at-eol", "--text")
        hunks = _HUNK.findall(git.call(self._run.root, "diff", *flags, self._commit, "--", *sides).stdout)
        if not hunks and self._old_text(path) is None:  # git does not track it yet
            return lines
        return lines & {at for start, size in hunks for at in range(int(start), int(start) + int(size or 1))}

    @cached_property
    def changed(self) -> set[str]:
        return set(git.changed(self._run.root, self._commit)) if self._commit else set()

    @cached_property
    def _renames(self) -> dict[str, str]:
        if not self._commit:
            return {}
        # Without `-l0`, git gives up on a large change, and a file that was moved to mocks/ passes for deleted.
        flags = ("-z", "-M", "-l0", "--name-status", "--diff-filter=R", "--relative")
        words = git.call(self._run.root, "diff", *flags, self._commit, "--").require("git diff").stdout.split("\0")
        return dict(zip(words[1::3], words[2::3], strict=True))

    @cached_property
    def _origins(self) -> dict[str, str]:
        return {new: old for old, new in self._renames.items()}

    def _old_text(self, path: str) -> str | None:
        return self._at_base(self._origins.get(path, path))

    def _at_base(self, path: str) -> str | None:
        return git.show(self._run.root, self._commit, path) if self._commit else None

    def _read(self, path: str) -> None:
        folder = path.removesuffix(BASELINE)
        package = self._successor(folder)
        if not package and not self._was_a_package(folder):
            return
        # One git process for each of thousands of packages would take longer than the judging.
        unchanged = path in self._present and path not in self.changed
        recorded = baseline.read(Tree(self._run.root, None if unchanged else self._commit), path)
        assert recorded
        if package:
            self.baselines[package] = recorded
        # A package that is now ignored has no baseline to hold a reason, so the one above it answers for it.
        self.escaped[package or self._run.workspace.owner_of(folder)] |= self.no_longer_counted(folder, recorded)

    def _successor(self, folder: str) -> Package | None:
        """The package that was in `folder`, wherever its baseline or its manifest has gone."""
        moved = ((self._renames.get(folder + name, ""), name) for name in (BASELINE, *MANIFESTS))
        for prefix in (folder, *(new.removesuffix(name) for new, name in moved if new.endswith(name))):
            if (package := self._run.workspace.owner_of(prefix)).from_root("") == prefix:
                return package
        return None

    def _was_a_package(self, folder: str) -> bool:
        if folder.startswith(tuple(f"{each}/" for each in self._run.workspace.vendored)):
            return False
        ignored: Iterable[str] = self._run.config.ignore
        with suppress(tomllib.TOMLDecodeError):
            manifest = tomllib.loads(self._old_text("pyproject.toml") or "")
            ignored = manifest.get("tool", {}).get("gatewright", {}).get("ignore", ())
        manifests = (folder + name for name in MANIFESTS if not matcher(ignored)(folder + name))
        return any(self._at_base(path) is not None for path in manifests)

    def _newly_left_out(self) -> Iterator[str]:
        """Files that were renamed or marked as generated. No baseline lists those added after its last update."""
        for path in sorted(self.changed & self._scope.left_out.keys()):
            if path in self._origins or self._scope.left_out[path] == GENERATED:
                old = self._origins.get(path, path)
                package = self._run.workspace.owner_of(old)
                file, text = old.removeprefix(package.from_root("")), self._old_text(path)
                same = package is self._run.workspace.owner_of(path) and self._scope.left_out[path] != "tests"
                if same and text and language_of(package, file) and not self._scope.why_out(package, file, text):
                    yield path
