"""Which packages and files the flags choose. Values of one flag are alternatives; flags intersect."""

from __future__ import annotations

import os
from collections.abc import Iterable
from operator import attrgetter, call
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gatewright.core import git, process
from gatewright.core.errors import UsageError, suggest
from gatewright.core.run import Run
from gatewright.core.workspace import Kind, Package
from gatewright.engines.report import NotRun
from gatewright.gates.verdict import Skip

if TYPE_CHECKING:
    from gatewright.gates.changes import Impact

FILTERS = ("package", "path", "owner", "area", "changed", "shard", "node", "python", "extra")
_deciding = attrgetter(*FILTERS, "base")


def of(run: Run) -> Selection:
    return run.once(("selection", _deciding(run.options)), lambda: Selection(run))


def recorded(run: Run) -> dict[str, Any]:
    """The flags that narrowed a run, as its receipt lists them."""
    given = {name: value for name in FILTERS if (value := getattr(run.options, name))}
    return {**given, "shard": str(run.options.shard)} if run.options.shard else given


def base_used(run: Run) -> dict[str, Any]:
    """Which ref and commit `--changed` compared with; None if there was none, and everything ran."""
    if not run.options.changed:
        return {}
    base = merge_base(run)
    return {"base": base._asdict() if base else None}


def merge_base(run: Run) -> git.Base | None:
    return run.once(("base", run.options.base), lambda: git.base(run.root, run.options.base))


def required_base(run: Run) -> git.Base | None:
    """The merge base, where having none can be an error."""
    return merge_base(run) or git.required_base(run.root, run.options.base)


def changed_files(run: Run) -> list[str] | None:
    """What differs from the merge base: edited, new, deleted, and both names of a rename. None without a base."""

    def edited() -> list[str] | None:
        return git.edited(run.root, base.commit) if (base := merge_base(run)) else None

    def both() -> list[str] | None:
        # Each has git look at every file.
        tracked, _ = process.side_by_side(call, [edited, lambda: run.workspace.listing.new], 2)
        return None if tracked is None else sorted({*tracked, *run.workspace.listing.new})

    return run.once(("changed files", run.options.base), both)


class Selection:
    """`packages` passed every filter but the shard, which splits test files or whole packages."""

    def __init__(self, run: Run) -> None:
        self._run, options = run, run.options
        self.paths = [_in_repository(run, path) for path in options.path]
        self.impact: Impact | None = None
        if options.changed:
            from gatewright.gates import changes

            self.impact = changes.impact(run)
        self._named = {run.workspace.named(name, "--package") for name in options.package}
        self._path_owners = {run.workspace.owner_of(path) for path in self.paths}
        for flag in ("owner", "area"):
            _require_known(run, flag)
        reasons = {package: self._why_not(package) for package in run.workspace.packages}
        self.packages = [package for package, reason in reasons.items() if not reason]
        self._left_out = {package: reason for package, reason in reasons.items() if reason}

    @property
    def narrowed(self) -> bool:
        return bool(recorded(self._run))

    def whole(self, kind: Kind | None = None) -> list[Package]:
        """For stages that work package by package: the selected ones of this shard."""
        return [each for each in self.packages if (not kind or kind in each.kinds) and self.in_shard(each.name)]

    def left_out(self, relevant: Iterable[Package]) -> list[NotRun]:
        """Those of `relevant` that a filter kept from running."""
        return [NotRun(each.name, self._left_out[each]) for each in relevant if each in self._left_out]

    def in_shard(self, key: str) -> bool:
        return not self._run.options.shard or self._run.options.shard.holds(key)

    def in_paths(self, path: str) -> bool:
        """Whether `--path` lets a path in the repository through."""
        return not self.paths or any(_is_within(path, chosen) for chosen in self.paths)

    def wants_test(self, package: Package, file: str) -> bool:
        path = package.from_root(file)
        return self.in_paths(path) and (not self.impact or self.impact.reaches_test(package, path))

    def nothing(self, what: str, *, exists: bool) -> Skip:
        """The skip for a stage that found none of `what`; `exists` says whether the repository has any."""
        options = self._run.options
        if not exists:
            return Skip(f"The repository has no {what}.", absent=True)
        if self.impact:
            return Skip(f"No change affects any {what}." if self.impact.files else "Nothing has changed.")
        if options.shard and not recorded(self._run).keys() - {"shard", "node", "python"}:
            return Skip(f"Shard {options.shard} has no {what}.")
        return Skip(f"The selection has no {what}.", absent=True)

    def _why_not(self, package: Package) -> str | None:
        options, settings = self._run.options, package.settings
        runtimes = {"node": options.node, "python": options.python}
        chosen = (
            not self._named or package in self._named,
            package in self._path_owners or self.in_paths(package.folder),
            not options.owner or settings.owner in options.owner,
            not options.area or settings.area in options.area,
            not options.runtime or any(runtimes.get(kind) for kind in package.kinds),
        )
        if not all(chosen):
            return "not selected"
        return "not affected by the changes" if self.impact and package not in self.impact.why else None


def _is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def _in_repository(run: Run, given: str) -> str:
    path = Path(os.path.normpath(run.root / given))
    if not path.exists() or not path.is_relative_to(run.root):
        raise UsageError(f"--path names `{given}`, which is not in the repository.", "Give a path from its root.")
    return "/".join(path.relative_to(run.root).parts)


def _require_known(run: Run, flag: str) -> None:
    tables = (*run.config.packages.values(), *run.config.suites.values())
    known = {value for table in tables if (value := getattr(table, flag))}
    for value in getattr(run.options, flag):
        if value not in known:
            raise UsageError(f"No package or suite has the {flag} `{value}`.", suggest(value, known))
