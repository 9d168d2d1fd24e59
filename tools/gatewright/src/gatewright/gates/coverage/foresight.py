"""What the plan can tell about the coverage stage without running anything."""

from gatewright.core import git
from gatewright.core.run import Run
from gatewright.gates import jobs, selection
from gatewright.gates.verdict import Skip

BASELINE = "baselines/coverage.json"


def skip(run: Run) -> Skip | None:
    chosen = selection.of(run)
    if not any(any(jobs.packages_with(run, tier)) for tier in run.config.coverage.tiers):
        return chosen.nothing("test to measure coverage with", exists=False)
    if narrowing := filters(run):
        return Skip(not_judged(narrowing), absent=True)
    if chosen.impact and not chosen.packages:
        return chosen.nothing("package", exists=True)
    if not _has_floors(run):
        return Skip("There are no coverage floors yet: run `invoke coverage.update` and commit them.", absent=True)
    return None


def filters(run: Run) -> list[str]:
    """The flags that leave tests out for good. Shards are merged later, and `--changed` measures everything."""
    given = selection.recorded(run).keys() - {"shard", "changed"}
    return ["the runner's own arguments" if name == "extra" else f"--{name}" for name in sorted(given)]


def not_judged(narrowing: list[str]) -> str:
    return f"Coverage is judged only on a whole run, and this one is filtered by {', '.join(narrowing)}."


def baselines_at_base(run: Run) -> list[str]:
    found = selection.required_base(run)
    paths = git.files_at(run.root, found.commit, "") if found else []
    return [path for path in paths if f"/{path}".endswith(f"/{BASELINE}")]


def _has_floors(run: Run) -> bool:
    """The base counts too, or deleting every baseline would switch the gate off."""
    settings, expected = run.config.coverage, {package.from_root(BASELINE) for package in run.workspace.packages}
    if settings.paths or settings.contracts or any((run.root / path).exists() for path in expected):
        return True
    vendored = tuple(f"{folder}/" for folder in run.workspace.vendored)
    return any(not path.startswith(vendored) for path in baselines_at_base(run))
