"""Turns a job into forge's filters. forge can only intersect them, so one tier may take two passes."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from gatewright.core.errors import UsageError
from gatewright.core.run import Run
from gatewright.engines.catalogue import catalogue
from gatewright.engines.runners.job import Job
from gatewright.engines.tier_rules import TierRules

# The keys of foundry.toml that filter tests.
IN_CONFIG = [f"{sense}_{what}" for sense in ("match", "no_match") for what in ("test", "contract", "path")]
_FLAGS = {
    "--match-test": "match_test",
    "--mt": "match_test",
    "--no-match-test": "no_match_test",
    "--nmt": "no_match_test",
    "--match-path": "match_path",
    "--mp": "match_path",
    "--no-match-path": "no_match_path",
    "--nmp": "no_match_path",
}


class Filter(NamedTuple):
    """Regular expressions for tests and globs for paths; an empty one is not passed."""

    match_test: str = ""
    no_match_test: str = ""
    match_path: str = ""
    no_match_path: str = ""

    def args(self) -> list[str]:
        return [f"--{name.replace('_', '-')}={value}" for name, value in self._asdict().items() if value]

    def under(self, theirs: "Filter") -> "Filter":
        """Exclusions add up. Two inclusions cannot, so the user's wins and the results are filtered."""
        return Filter(
            theirs.match_test or self.match_test,
            "|".join(filter(None, [self.no_match_test, theirs.no_match_test])),
            theirs.match_path or self.match_path,
            _any_of(filter(None, [self.no_match_path, theirs.no_match_path])),
        )


def users_filter(config: dict[str, Any], arguments: Sequence[str]) -> tuple[Filter, list[str]]:
    """The filter that foundry.toml and the user's arguments ask for, and the other arguments."""
    values = {name: config.get(name) or "" for name in Filter._fields}
    others, words = [], iter(arguments)
    for word in words:
        flag, equals, value = word.partition("=")
        if flag not in _FLAGS:
            others.append(word)
        elif value := value if equals else next(words, ""):
            values[_FLAGS[flag]] = value
        else:
            raise UsageError(f"`{flag}` has no value.", "Put a pattern after it.")
    return Filter(**values), others


def passes(run: Run, job: Job) -> list[Filter]:
    """One filter for the files that the tier owns whole, and one for its tests in other files."""
    rules, known = TierRules(run.config, job.package), catalogue(run, job.package)
    owners = {file.path: rules.of_path("forge", file.path) for file in known.of("forge")}
    whole = [path for path in job.files if owners[path] == job.tier]
    shared = [path for path in job.files if owners[path] is None]
    found = [Filter(no_match_test=rules.excluded_names, match_path=_paths(whole))] if whole else []
    if shared:
        # Names of tiers that the package lacks stay in: a test inherited from a library must run somewhere.
        present = {tier for file in known.of("forge") if not owners[file.path] for tier in file.tiers}
        stronger = [*rules.names][: [*rules.names, "unit"].index(job.tier)]
        unwanted = [rules.excluded_names, *(rules.names[tier] for tier in stronger if tier in present)]
        names = Filter(rules.names.get(job.tier, ""), "|".join(filter(None, unwanted)))
        others = sorted(path for path in {*owners, *known.set_aside} - {*shared} if path.endswith(".sol"))
        by_path = {"no_match_path": _paths(others)} if job.strays else {"match_path": _paths(shared)}
        found.append(names._replace(**by_path))
    return found


def of_files(paths: Iterable[str]) -> Filter:
    return Filter(match_path=_paths(paths))


def _paths(paths: Iterable[str]) -> str:
    return _any_of(re.sub(r"([*?\[\]{},\\])", r"\\\1", path) for path in paths)


def _any_of(globs: Iterable[str]) -> str:
    found = list(globs)
    return "{" + ",".join(found) + "}" if len(found) > 1 else "".join(found)
